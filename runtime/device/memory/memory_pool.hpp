// Every allocation of the runtime, by address, and the freed ones that wait to be reused.
#pragma once

#include "base/limits.hpp"
#include "device/fence.hpp"
#include "device/memory/allocation.hpp"

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>

namespace kernelc::detail {

/// What memory is for. Each has its own pool and limit.
enum class memory_use { device, pinned, staging };

struct allocation {
  enum class origin { pooled, unpooled, adopted, borrowed };

  memory_kind kind() const noexcept {
    return use == memory_use::device ? memory_kind::device : memory_kind::pinned;
  }

  device_state& device;
  const memory_use use;
  const origin source;
  std::byte* const base;
  const std::size_t capacity;
  std::size_t size = 0; ///< As asked for.
  std::atomic<std::size_t> shares = 1;
  std::atomic<void*> tag = nullptr;
  std::atomic<bool> was_shared = false; ///< Then it may have been used on any stream.

  // The pool's lock guards the rest.
  std::size_t raw_shares = 0; ///< Those of `shares` that a plain pointer holds, and `mem_free` gives up.
  bool is_freed = false;
  std::uint64_t last_stream = 0; ///< If not zero, all of `fences` are on this stream.
  fence_list fences{};
  allocation* next = nullptr;
};

struct memory_request {
  memory_use use;
  std::size_t bytes;
  /// The id of a stream whose work alone will use the memory, and so may follow earlier work in it; or zero.
  std::uint64_t stream = 0;
  bool is_always_pooled = false; ///< For memory whose bounds no sanitizer needs to see.
};

class memory_pool {
public:
  static memory_pool& instance();
  /// See `device_memory_epoch`.
  static inline constinit std::atomic<std::uint64_t> epoch = 1;

  /// With one share. Throws `out_of_memory`.
  allocation* allocate(device_state& device, const memory_request& request);
  /// Gives up a share; see `memory_handle`.
  void release(allocation* block, stream_state* only_user) noexcept;
  /// Waits for the work that still uses freed memory, and frees that and the stacks for good. Returns the
  /// bytes.
  std::size_t trim();
  /// Frees about `bytes` of the device's memory that is in use but can be spared. Returns false if it has
  /// none.
  using room_maker = bool (*)(const device_state& device, std::size_t bytes);
  void set_room_maker(room_maker maker) noexcept { room_maker_ = maker; }
  /// Asks the room maker, and then trims. Returns whether anything was freed.
  bool make_room(const device_state& device, std::size_t bytes);
  void measure(const device_state& device, memory_info& result);

  /// Registers memory of another allocator, with one share.
  allocation* add_foreign(device_state& device, allocation::origin source, void* base, std::size_t bytes);
  /// Turns a share into one that a plain pointer holds; foreign memory is forgotten instead.
  void make_raw(allocation* block);
  /// The reverse, for the allocation that starts at `address` (or holds it, if `is_interior`); or null.
  allocation* take_raw(const void* address, bool is_interior = false);

  std::optional<pointer_info> describe(const void* address);
  /// Whether a block, live or freed, starts exactly there.
  bool starts_block(const void* address);
  /// With a share for the caller, or null.
  allocation* share(const void* address);

private:
  /// Freed blocks of one capacity: those that are ready first, then the others in the order of their freeing.
  struct bin {
    allocation* first = nullptr;
    allocation* last = nullptr;

    void unlink(allocation* block, allocation* previous) noexcept;
  };
  struct pool {
    std::map<std::size_t, bin> bins;
    std::size_t used = 0;
    std::size_t cached = 0;
  };

  pool& pool_of(const device_state& device, memory_use use) noexcept {
    return pools_[device.table_position][static_cast<std::size_t>(use)];
  }
  allocation* find(const void* address);
  allocation* reuse(pool& from, std::size_t capacity, const memory_request& request);
  allocation* make(device_state& device, const memory_request& request, std::size_t capacity, bool is_pooled);
  std::size_t evict(pool& from, std::size_t keep, bool may_wait) noexcept;
  void forget(allocation* block) noexcept;

  std::atomic<room_maker> room_maker_ = nullptr;
  std::mutex mutex_;
  std::map<const std::byte*, allocation*> by_address_;
  std::vector<allocation*> borrowed_; ///< Apart, since these may overlap.
  std::array<std::array<pool, 3>, max_devices> pools_;
};

/// Has a plain pointer hold the share, until `mem_free` or `pinned_free` gives it up.
void* to_raw(memory_handle memory);

} // namespace kernelc::detail
