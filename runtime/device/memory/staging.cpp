// Copies between pageable host memory and a GPU. The bus is several times faster than one core's memcpy, so a
// large copy is cut into chunks, which several threads move through two pinned areas each: one is on the bus
// while the thread fills or empties the other.
#include "base/host_copy.hpp"
#include "base/thread_pool.hpp"
#include "base/tracked_heap.hpp"
#include "device/capture.hpp"
#include "device/fence.hpp"
#include "device/stream_state.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <exception>
#include <optional>

namespace kernelc::detail {
namespace {

constexpr std::size_t smallest_chunk = std::size_t{256} << 10;
constexpr std::size_t largest_chunk = std::size_t{2} << 20;
// Of `copy_rate::seldom`.
constexpr unsigned few_threads = 8;
constexpr std::size_t short_chunk = std::size_t{512} << 10;
constexpr std::size_t small_buffer = std::size_t{2} * few_threads * short_chunk;
/// Up to this size a buffer of the copy's own is cut from memory that the driver has pinned already.
constexpr std::size_t cheaply_pinned = std::size_t{1} << 20;
/// From here on the destination of a download would not stay in the cache anyway.
constexpr std::size_t uncached_size = std::size_t{16} << 20;

class chunked_copy {
public:
  chunked_copy(stream_state& stream, void* destination, const void* source, std::size_t bytes, copy_rate rate)
      : stream_(stream), to_(static_cast<std::byte*>(destination)),
        from_(static_cast<const std::byte*>(source)), bytes_(bytes),
        has_small_buffer_(rate == copy_rate::seldom && bytes > cheaply_pinned),
        threads_(has_small_buffer_ ? std::min(few_threads, copy_threads(bytes)) : copy_threads(bytes)),
        chunk_(std::clamp(std::bit_ceil(bytes / (std::size_t{2} * threads_)), smallest_chunk,
                          has_small_buffer_ ? short_chunk : largest_chunk)),
        pinned_(stream.staging(has_small_buffer_ ? small_buffer
                                                 : std::min(bytes, std::size_t{2} * threads_ * chunk_))) {}

  void upload() {
    run(&chunked_copy::upload_chunks);
    if (has_small_buffer_)
      stream_.wait(); // Or the next copy would need another.
  }
  void download() { run(&chunked_copy::download_chunks); }

private:
  struct transfer {
    std::size_t offset = 0;
    std::byte* area = nullptr;
    std::optional<fence> done;
  };

  void run(void (chunked_copy::*work)(unsigned)) {
    std::atomic<unsigned> next_worker = 0;
    std::atomic_flag has_failed;
    std::exception_ptr failure;
    run_together(threads_, [&] {
      try {
        (this->*work)(next_worker++);
      } catch (...) {
        next_ = bytes_;
        if (!has_failed.test_and_set())
          failure = std::current_exception();
      }
    });
    stream_.note_work();
    if (failure)
      std::rethrow_exception(failure);
  }

  /// Gives `item` the next chunk, if any. A copy that fits the areas never reuses one, and so never waits.
  bool take_chunk(transfer& item, unsigned area_index) {
    item.offset = next_.fetch_add(chunk_);
    if (item.offset >= bytes_)
      return false;
    item.area = pinned_.data() + (fits() ? item.offset : area_index * chunk_);
    return true;
  }
  bool fits() const { return pinned_.size() >= bytes_; }
  std::size_t size_of(const transfer& item) const { return std::min(chunk_, bytes_ - item.offset); }

  void upload_chunks(unsigned worker) {
    std::array<transfer, 2> pair;
    for (unsigned turn = 0; take_chunk(pair[turn], 2 * worker + turn); turn ^= 1) {
      transfer& item = pair[turn];
      if (item.done)
        item.done->wait();
      streaming_copy(item.area, from_ + item.offset, size_of(item));
      stream_.native().copy(to_ + item.offset, item.area, size_of(item));
      if (!fits())
        item.done.emplace(stream_.device, stream_.native());
    }
  }

  void download_chunks(unsigned worker) {
    std::array<transfer, 2> pair;
    const auto request = [&](unsigned turn) {
      transfer& item = pair[turn];
      item.done.reset();
      if (take_chunk(item, 2 * worker + turn)) {
        stream_.native().copy(item.area, from_ + item.offset, size_of(item));
        item.done.emplace(stream_.device, stream_.native());
      }
    };
    request(0);
    for (unsigned turn = 0; pair[turn].done; turn ^= 1) {
      request(turn ^ 1);
      transfer& item = pair[turn];
      item.done->wait();
      if (bytes_ >= uncached_size)
        streaming_copy(to_ + item.offset, item.area, size_of(item));
      else
        std::memcpy(to_ + item.offset, item.area, size_of(item));
    }
  }

  stream_state& stream_;
  std::byte* const to_;
  const std::byte* const from_;
  const std::size_t bytes_;
  const bool has_small_buffer_;
  const unsigned threads_;
  const std::size_t chunk_;
  const memory_handle pinned_;
  std::atomic<std::size_t> next_ = 0;
};

/// Whether the device can copy straight to or from host memory, and that is worth finding out.
bool is_direct(const device_state& device, const void* address, std::size_t bytes) {
  if (device.is_cpu)
    return true;
  if (bytes <= smallest_chunk)
    return false;
  const pointer_info info = classify(address);
  return info.kind == memory_kind::pinned &&
         static_cast<const std::byte*>(address) + bytes <= info.base + info.size;
}

} // namespace

void stream_state::upload(void* destination, const void* source, std::size_t bytes, copy_rate rate) {
  if (bytes == 0)
    return;
  expose_host_range(source, bytes, host_access::read);
  if (!is_capturing() && is_in_turn() && is_direct(device, source, bytes)) {
    copy(destination, source, bytes, direction::to_device);
    wait();
  } else if (bytes <= smallest_chunk || is_capturing()) {
    const memory_handle area = staging(bytes);
    std::memcpy(area.data(), source, bytes);
    copy(destination, area.data(), bytes, direction::to_device);
  } else {
    chunked_copy(*this, destination, source, bytes, rate).upload();
    count_transfer(direction::to_device, bytes);
  }
}

void stream_state::download(void* destination, const void* source, std::size_t bytes, copy_rate rate) {
  check_not_capturing("a copy to host memory that is not pinned");
  const stream_turn turn(*this);
  expose_host_range(destination, bytes, host_access::write);
  if (bytes == 0 || is_direct(device, destination, bytes)) {
    copy(destination, source, bytes, direction::from_device);
    wait();
  } else if (bytes <= smallest_chunk) {
    const memory_handle area = staging(bytes);
    copy(area.data(), source, bytes, direction::from_device);
    wait();
    std::memcpy(destination, area.data(), bytes);
  } else {
    chunked_copy chunks(*this, destination, source, bytes, rate);
    chunks.download();
    wait(); // Returns at once, and lets the areas go back without a fence.
    count_transfer(direction::from_device, bytes);
  }
}

} // namespace kernelc::detail
