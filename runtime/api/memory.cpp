#include "base/host_copy.hpp"
#include "device/capture.hpp"
#include "device/current.hpp"
#include "device/foreign_capture.hpp"
#include "device/memory/memory_pool.hpp"
#include "device/stream_state.hpp"
#include "residency/tracked/tracker.hpp"

#include <kernelc/error.hpp>
#include <kernelc/memory.hpp>

namespace kernelc {
namespace {

using namespace detail;

void free_raw(void* address, stream_state* only_user) {
  if (address == nullptr || is_forked())
    return;
  allocation* block = memory_pool::instance().take_raw(address);
  if (block == nullptr)
    throw error(
        "mem_free: the pointer does not come from mem_alloc or buffer::release, or was already freed");
  memory_pool::instance().release(block, only_user);
}

/// What `bytes` at `address` are. Throws if they do not all lie in one live allocation, as far as that is
/// known.
pointer_info locate(const char* operation, const char* role, const void* address, std::size_t bytes) {
  const auto refuse = [&](const std::string& cause) { throw error(operation + (": the " + (role + cause))); };
  if (address == nullptr)
    refuse(" is null");
  const pointer_info info = classify(address);
  if (info.kind == memory_kind::host)
    return info;
  if (info.is_freed)
    refuse(" has been freed");
  const auto offset = static_cast<std::size_t>(static_cast<const std::byte*>(address) - info.base);
  if (offset > info.size || bytes > info.size - offset)
    refuse(" is too small: " + std::to_string(bytes) + " bytes at offset " + std::to_string(offset) +
           " overrun an allocation of " + std::to_string(info.size));
  return info;
}

class copy_job {
public:
  copy_job(void* destination, const void* source, std::size_t bytes)
      : to(locate("mem_copy", "destination", destination, bytes)),
        from(locate("mem_copy", "source", source, bytes)), destination_(destination), source_(source),
        bytes_(bytes) {}

  direction way() const {
    if ((to.kind == memory_kind::device) == (from.kind == memory_kind::device))
      return direction::within;
    return to.kind == memory_kind::device ? direction::to_device : direction::from_device;
  }

  void enqueue(stream_state& on) const {
    if (to.kind != memory_kind::host && from.kind != memory_kind::host) {
      copy_between_allocations(on);
    } else if (way() == direction::to_device) {
      on.upload(destination_, source_, bytes_);
    } else if (way() == direction::from_device) {
      on.download(destination_, source_, bytes_);
    } else {
      on.wait();
      parallel_copy(destination_, source_, bytes_);
    }
  }

  const pointer_info to;
  const pointer_info from;

private:
  void copy_between_allocations(stream_state& on) const {
    const auto* first = static_cast<const std::byte*>(source_);
    const auto* second = static_cast<const std::byte*>(destination_);
    if (first >= second + bytes_ || second >= first + bytes_) {
      on.copy(destination_, source_, bytes_, way());
    } else if (first != second) { // CUDA leaves overlapping copies undefined.
      const memory_handle between = on.scratch(bytes_);
      on.copy(between.data(), source_, bytes_, direction::within);
      on.copy(destination_, between.data(), bytes_, direction::within);
    }
  }

  void* destination_;
  const void* source_;
  std::size_t bytes_;
};

/// The stream for work on `memory` that is complete on return: the current one, or if the memory is on
/// another device, this thread's default stream there once `previous` has been waited for.
stream_state& stream_for(const pointer_info& memory, stream_state& previous) {
  if (memory.device == nullptr || memory.device == &previous.device)
    return previous;
  previous.wait();
  stream_state& current = detail::state_of(current_stream());
  return memory.device == &current.device ? current : detail::state_of(default_stream_on(*memory.device));
}

pointer_info locate_for_fill(void* address, std::size_t bytes) {
  const pointer_info info = locate("mem_set", "destination", address, bytes);
  if (info.kind == memory_kind::host)
    throw error("mem_set: the destination is neither device memory nor pinned");
  return info;
}

} // namespace

void* mem_alloc(std::size_t bytes) {
  return to_raw(allocate(detail::state_of(current_device()), memory_kind::device, bytes));
}
void* mem_alloc_pinned(std::size_t bytes) {
  return to_raw(allocate(detail::state_of(current_device()), memory_kind::pinned, bytes));
}
void* mem_alloc_async(std::size_t bytes, const stream& on) {
  const foreign_capture_scope captured(detail::state_of(on));
  return to_raw(detail::state_of(on).scratch(bytes));
}
void mem_free(void* address) { free_raw(address, nullptr); }
void mem_free_async(void* address, const stream& on) { free_raw(address, &detail::state_of(on)); }

std::size_t mem_trim() {
  evict_parked_blocks();
  return memory_pool::instance().trim();
}

void to_host(const void* address, std::size_t bytes) { return_to_host(address, bytes); }

void mem_copy(void* destination, const void* source, std::size_t bytes) {
  if (bytes == 0)
    return;
  check_not_capturing("a copy that is complete on return (unlike mem_copy_async)");
  const copy_job job(destination, source, bytes);
  stream_state& on = stream_for(job.to, stream_for(job.from, detail::state_of(current_stream())));
  const stream_turn turn(on);
  // What a failed kernel left behind must not pass for a result.
  if (job.way() == direction::from_device)
    on.synchronize();
  job.enqueue(on);
  on.wait();
}

void mem_copy_async(void* destination, const void* source, std::size_t bytes, const stream& on) {
  if (bytes == 0)
    return;
  const foreign_capture_scope captured(detail::state_of(on));
  copy_job(destination, source, bytes).enqueue(detail::state_of(on));
}

void mem_set(void* address, int byte, std::size_t bytes) {
  if (bytes == 0)
    return;
  check_not_capturing("a fill that is complete on return (unlike mem_set_async)");
  stream_state& on = stream_for(locate_for_fill(address, bytes), detail::state_of(current_stream()));
  const stream_turn turn(on);
  on.fill(address, static_cast<unsigned char>(byte), bytes);
  on.wait();
}

void mem_set_async(void* address, int byte, std::size_t bytes, const stream& on) {
  if (bytes == 0)
    return;
  const device_state* owner = locate_for_fill(address, bytes).device;
  if (owner != nullptr && owner != &detail::state_of(on).device)
    throw error("mem_set_async: the memory is on " + owner->label() + ", but the stream on " +
                detail::state_of(on).device.label());
  const foreign_capture_scope captured(detail::state_of(on));
  detail::state_of(on).fill(address, static_cast<unsigned char>(byte), bytes);
}

} // namespace kernelc
