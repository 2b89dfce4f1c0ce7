// A large heap block's twin in device memory, and for each chunk, which of the two holds its contents:
//
//   state       the host's pages   a kernel reads   a kernel writes   the host reads   the host writes
//   on_host     ordinary           up, on_both      up, on_device
//   on_both     read-only                           on_device                          on_host
//   on_device   inaccessible                                          down, on_both    down, on_host
//   blank       inaccessible       on_device        on_device         on_host          on_host
//
// A chunk is blank if its block was allocated in parked pages, and has held nothing since. A loop of launches
// soon leaves each chunk in a state that its launches keep, and from then on costs nothing.
//
// `lock` guards all of it. A launch holds the lock from before its uploads until its kernel is enqueued.
#pragma once

#include "base/heap_interface.hpp"
#include "device/stream_state.hpp"
#include "residency/tracked/fetcher.hpp"

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace kernelc::detail {

enum class chunk_state : std::uint8_t { on_host, on_both, on_device, blank };

/// Chunks or bytes of one block, counted from its start.
struct block_range {
  std::size_t begin = 0;
  std::size_t end = 0;

  bool is_empty() const { return begin >= end; }
  std::size_t size() const { return end - begin; }
};

/// What a launch does with a part of a block, in bytes.
struct block_use {
  block_range needed; ///< Whose present contents matter.
  block_range written;
};

/// What all mirrors have brought back to the host.
struct fetch_totals {
  std::atomic<std::size_t> bytes = 0;
  std::atomic<std::size_t> transfers = 0;

  void add(std::size_t size) {
    bytes += size;
    ++transfers;
  }
};
inline constinit fetch_totals all_fetches;

class mirror {
public:
  explicit mirror(large_block& pages);

  large_block& block;
  block_lock lock;
  mirror* next = nullptr; ///< In the list of all.

  // For launches, in this order.

  /// Whether a launch may protect the pages now.
  bool can_stay() const { return block.pins.load() == 0 && !block.is_registered.load(); }
  bool would_protect(const block_use& use) const;
  /// Gives the block memory on the device, unless it has some. Throws `out_of_memory`.
  void place_on(device_state& device);
  std::byte* device_data() const { return memory_.data(); }
  /// Enqueues what the use needs, behind other streams' work on the block. Returns the bytes that go up.
  std::size_t send(const block_use& use, stream_state& stream, std::uint64_t launch_number);
  /// Once the kernel is enqueued.
  void note_written(block_range bytes);

  // Those two for a block that cannot be protected now. It stays the host's, which may be changing other
  // bytes of it.

  /// Returns a copy of what went up.
  std::vector<std::byte> send_unprotected(block_range bytes, stream_state& stream);
  /// Waits for the kernel, and gives the host just the bytes that differ from those.
  void merge_changes(block_range bytes, std::span<const std::byte> sent);

  // For the host.

  /// Allows the access at `offset`, and to as much around it as the last ones suggest.
  void serve_fault(std::size_t offset, host_access access);
  void expose(block_range bytes, host_access access);
  /// Makes the pages ordinary and frees the device memory. What only the device holds is lost.
  void forget() noexcept;
  /// Frees the device memory, and loses nothing.
  void evict();
  /// As `tracking_services` describes them.
  bool park() noexcept;
  void reuse(bool is_zeroed) noexcept;

  /// Goes up whenever a chunk changes its state.
  std::uint64_t changes() const { return changes_; }
  // These need no lock, but may be out of date without it.
  bool has_stale_chunks() const { return has_stale_chunks_.load(std::memory_order_relaxed); }
  const device_state* device() const { return device_.load(std::memory_order_relaxed); }
  /// The number of the last launch that used the block; zero if it is parked.
  std::uint64_t last_use() const { return last_use_.load(std::memory_order_relaxed); }
  std::size_t device_size() const { return memory_.size(); }

  /// The fetcher's idle work: fetches a little of what some thread is about to scan.
  static bool read_ahead() noexcept;

private:
  /// How the host has touched a chunk since the last launch that changed any.
  enum class touch : std::uint8_t { none, read, written };
  struct scan;

  static std::vector<scan>& scans();

  std::size_t& count(chunk_state state) { return counts_[static_cast<std::size_t>(state)]; }
  std::size_t count(chunk_state state) const { return counts_[static_cast<std::size_t>(state)]; }
  bool is_all(chunk_state state) const { return count(state) == states_.size(); }
  bool is_all(block_range chunks, chunk_state state) const;
  block_range all_chunks() const { return {0, states_.size()}; }
  block_range chunks_of(block_range bytes) const;
  block_range bytes_of(block_range chunks) const;
  template <class Use>
  void for_each_run(block_range chunks, chunk_state state, Use use);

  void start_over(chunk_state state) noexcept;
  void note_state(block_range chunks, chunk_state state) noexcept;
  void protect(block_range chunks, chunk_state state) noexcept;
  void forget_touches() noexcept;
  void order_after_others(stream_state& stream, bool writes);
  std::size_t upload(block_range chunks, stream_state& stream);
  void allow(block_range chunks, host_access access);
  void fetch(block_range chunks, chunk_state result);
  std::size_t touched_before(std::size_t chunk, touch least) const;
  std::size_t touched_after(std::size_t chunk, touch least) const;

  std::size_t size_ = 0; ///< Of the block that the states describe.
  std::vector<chunk_state> states_;
  std::array<std::size_t, 4> counts_{};
  std::uint64_t changes_ = 0;
  std::atomic<bool> has_stale_chunks_ = false;
  bool is_blank_zero_ = false;  ///< Blank chunks must read as zeros.
  bool has_host_memory_ = true; ///< Some of the host's pages may not be empty.

  std::vector<touch> touches_;
  std::size_t faults_ = 0;  ///< Those that `touches_` records.
  std::uint64_t round_ = 0; ///< Goes up when they are forgotten.

  memory_handle memory_;
  std::atomic<device_state*> device_ = nullptr;
  std::atomic<std::uint64_t> last_use_ = 0;
  std::uint64_t writer_ = 0;           ///< The stream whose work may still be writing the device's copy.
  std::vector<std::uint64_t> readers_; ///< Other streams that have been ordered behind that work.
};

} // namespace kernelc::detail
