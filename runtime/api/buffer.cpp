#include "device/memory/memory_pool.hpp"
#include "device/stream_state.hpp"

#include <kernelc/buffer.hpp>
#include <kernelc/error.hpp>

#include <memory>

namespace kernelc::detail {
namespace {

std::size_t byte_size(std::size_t count, std::size_t element_size, std::size_t slack = 0) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, element_size, &bytes) || __builtin_add_overflow(bytes, slack, &bytes))
    throw out_of_memory("out of memory: the size of " + std::to_string(count) + " elements of " +
                        std::to_string(element_size) + " bytes overflows");
  return bytes;
}

void check_holds(const char* operation, const pointer_info& info, const void* data, std::size_t bytes) {
  if (info.kind != memory_kind::device || info.is_freed)
    throw error(std::string(operation) + ": the pointer is not to live device memory");
  const auto offset = static_cast<std::size_t>(static_cast<const std::byte*>(data) - info.base);
  if (offset > info.size || bytes > info.size - offset)
    throw error(std::string(operation) + ": " + std::to_string(bytes) + " bytes overrun the allocation");
}

} // namespace

buffer_storage buffer_allocate(std::size_t count, std::size_t element_size, std::size_t align) {
  if (count == 0)
    return {};
  const std::size_t slack = align > allocation_alignment ? align : 0;
  std::size_t room = byte_size(count, element_size, slack);
  memory_handle memory = allocate(state_of(current_device()), memory_kind::device, room);
  void* data = memory.data();
  return {std::align(align, room - slack, data, room), memory.release()};
}

allocation* buffer_adopt(void* data, std::size_t count, std::size_t element_size) {
  if (data == nullptr && count == 0)
    return nullptr;
  const pointer_info info = classify(data);
  check_holds("buffer::adopt", info, data, byte_size(count, element_size));
  memory_pool& pool = memory_pool::instance();
  if (allocation* own = pool.take_raw(data))
    return own;
  if (info.base != data || pool.starts_block(data) || (info.device != nullptr && info.device->is_cpu))
    throw error("buffer::adopt: the pointer is not the start of an allocation, or something else owns it");
  device_state& owner = info.device != nullptr ? *info.device : state_of(current_device());
  return pool.add_foreign(owner, allocation::origin::adopted, data, info.size);
}

allocation* buffer_borrow(void* data, std::size_t count, std::size_t element_size) {
  if (count == 0)
    return nullptr;
  const std::size_t bytes = byte_size(count, element_size);
  device_state& device = state_of(current_device());
  const pointer_info info = classify(data);
  // The CPU device can use any memory, but must remember which of it counts as its own.
  if (device.is_cpu && data != nullptr) {
    allocation* known = memory_pool::instance().share(data);
    const memory_handle share(known);
    if (info.kind == memory_kind::host || (known != nullptr && known->source == allocation::origin::borrowed))
      return memory_pool::instance().add_foreign(device, allocation::origin::borrowed, data, bytes);
  }
  check_holds("buffer::borrow", info, data, bytes);
  return nullptr;
}

void buffer_release(allocation* owner, const void* data) {
  check_not_forked();
  if (owner == nullptr || owner->source == allocation::origin::borrowed)
    return release(owner);
  if (owner->base != data)
    throw error("buffer::release: the buffer does not start where its allocation does");
  memory_pool::instance().make_raw(owner);
}

void buffer_check_slice(std::size_t offset, std::size_t count, std::size_t size) {
  if (offset > size || count > size - offset)
    throw error("buffer::slice: " + std::to_string(count) + " elements from " + std::to_string(offset) +
                " do not fit a buffer of size " + std::to_string(size));
}

void buffer_check_size(const char* operation, std::size_t buffer_size, std::size_t range_size) {
  if (buffer_size != range_size)
    throw error(std::string("buffer::") + operation + ": size mismatch: the buffer has " +
                std::to_string(buffer_size) + " elements and the range " + std::to_string(range_size));
}

void buffer_check_subscript() {
  throw error(
      "host code subscripts a buffer, whose elements are in device memory; use to_vector(), copy_to() "
      "or copy_from(), or data() + i for an address");
}

void retain(allocation* owner) noexcept {
  if (owner != nullptr)
    ++owner->shares;
}

void release(allocation* owner) noexcept {
  if (owner != nullptr)
    memory_pool::instance().release(owner, nullptr);
}

} // namespace kernelc::detail
