#include "marshal/device_view.hpp"

#include <kernelc/detail/abi.hpp>

#include <algorithm>
#include <numeric>

namespace kernelc::detail {

aligned_bytes allocate_aligned(std::size_t size) {
  return aligned_bytes(static_cast<std::byte*>(::operator new(size, std::align_val_t{allocation_alignment})));
}

void device_view::add(address_range range) {
  if (range.begin != range.end && !holds(range.begin, range.end - range.begin))
    regions_.push_back({range, nullptr, range.end - range.begin, {}});
}

void device_view::add(address_range range, std::byte* copy, std::size_t copied) {
  regions_.push_back({range, copy, copied, {}});
}

bool device_view::add_heap(const memory_handle& control) {
  heap_control heap;
  stream_.download(&heap, control.data(), sizeof heap);
  if (std::accumulate(std::begin(heap.live), std::end(heap.live), std::int64_t{0}) == 0)
    return false;
  const address blocks = address_of(control.data()) + heap_control_bytes;
  add({blocks, blocks + std::min(heap.top, heap.capacity)});
  return true;
}

bool device_view::holds(address start, std::size_t size) const {
  return std::ranges::any_of(regions_, [&](const region& one) { return one.holds(start, size); });
}

std::byte* device_view::read(address start, std::size_t size) {
  for (region& one : regions_) {
    if (!one.holds(start, size) || start - one.range.begin + size > one.copied)
      continue;
    if (one.copy == nullptr) {
      one.fetched = allocate_aligned(one.copied);
      stream_.download(one.fetched.get(), pointer_to(one.range.begin), one.copied);
      one.copy = one.fetched.get();
    }
    return one.copy + (start - one.range.begin);
  }
  return nullptr;
}

} // namespace kernelc::detail
