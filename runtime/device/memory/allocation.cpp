#include "device/memory/allocation.hpp"

#include "device/memory/memory_pool.hpp"
#include "device/stream_state.hpp"

#include <kernelc/memory.hpp>

#include <memory>

namespace kernelc::detail {

memory_handle::memory_handle(allocation* owner, stream_state* only_user) noexcept
    : owner_(owner), only_user_(only_user) {
  if (owner != nullptr) {
    data_ = owner->base;
    size_ = owner->size;
  }
}

memory_handle::~memory_handle() {
  if (owner_ != nullptr)
    memory_pool::instance().release(owner_, only_user_);
}

void memory_handle::set_tag(void* tag) const noexcept {
  if (owner_ == nullptr)
    return;
  owner_->tag = tag;
  ++memory_pool::epoch;
}

memory_handle memory_handle::share() const noexcept {
  if (owner_ != nullptr) {
    owner_->was_shared = true;
    ++owner_->shares;
  }
  return memory_handle(owner_);
}

memory_handle allocate(device_state& device, memory_kind kind, std::size_t bytes) {
  if (bytes == 0)
    return {};
  const memory_use use = kind == memory_kind::device ? memory_use::device : memory_use::pinned;
  return memory_handle(memory_pool::instance().allocate(device, {use, bytes}));
}

pointer_info classify(const void* address) {
  check_not_forked();
  if (address == nullptr)
    return {};
  const std::optional<pointer_info> known = memory_pool::instance().describe(address);
  // The driver packs allocations, so the end of one of ours may be the start of another library's.
  if (known && address != known->base + known->size)
    return *known;
  device_state& current = state_of(current_stream()).device;
  const std::optional<foreign_memory> foreign = current.native().find_foreign(address);
  if (known && (!foreign || foreign->base != address || memory_pool::instance().starts_block(address)))
    return *known;
  if (!foreign)
    return {};
  pointer_info result{foreign->kind, foreign->base, foreign->size};
  if (foreign->device_index >= 0)
    result.device = foreign->device_index == current.index ? &current : &device_at(foreign->device_index);
  return result;
}

std::uint64_t device_memory_epoch() noexcept { return memory_pool::epoch.load(std::memory_order_acquire); }

memory_handle share_allocation(const void* address) {
  return memory_handle(memory_pool::instance().share(address));
}

void* to_raw(memory_handle memory) {
  std::byte* const address = memory.data();
  if (allocation* block = memory.release())
    memory_pool::instance().make_raw(block);
  return address;
}

void* pinned_allocate(std::size_t bytes, std::size_t align) {
  const std::size_t slack = align > allocation_alignment ? align : 0;
  std::size_t room = bytes > ~slack ? bytes : bytes + slack;
  void* address = to_raw(allocate(state_of(current_device()), memory_kind::pinned, room));
  return slack == 0 ? address : std::align(align, bytes, address, room);
}

void pinned_free(void* address) noexcept {
  if (address == nullptr || is_forked())
    return;
  if (allocation* block = memory_pool::instance().take_raw(address, true))
    memory_pool::instance().release(block, nullptr);
}

} // namespace kernelc::detail
