#include "launch/lasting_heap.hpp"

#include "base/hand_over.hpp"
#include "base/limits.hpp"
#include "device/capture.hpp"
#include "format/marks.hpp"
#include "residency/resident_memory.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>
#include <set>

namespace kernelc::detail {
namespace {

bool can_own_memory(const type_table* type, std::set<const type_table*>& seen) {
  using enum format::type_kind;
  if (type == nullptr || !seen.insert(type).second)
    return false;
  switch (type->kind) {
  case bytes:
  case pointer:
  case function:
  case member_function:
  case vtable:
  case host_only:
  case string_view:
  case buffer:
  case refused:
    return false;
  case array:
  case reference:
  case span:
    return can_own_memory(type->held, seen);
  case record:
  case choice:
    return type->trait != 0 || std::ranges::any_of(type->members, [&](const member& part) {
             return can_own_memory(part.type, seen);
           });
  default:
    return true;
  }
}

struct lasting_heaps {
  std::mutex mutex;
  /// As a resident's memory, so that pointers into them pass to the host and back as they are.
  std::array<std::shared_ptr<resident_memory>, max_devices> of_device;
};

} // namespace

bool uses_lasting_heap(const prepared_kernel& kernel) {
  std::set<const type_table*> seen;
  return kernel.registered.module.address_of(format::cuda_kernel_mark(kernel.info.function)) != nullptr &&
         !can_own_memory(&kernel.argument_block, seen);
}

std::byte* lasting_heap(stream_state& stream) {
  lasting_heaps& all = immortal([] { return new lasting_heaps; });
  const std::scoped_lock lock(all.mutex);
  std::shared_ptr<resident_memory>& heap = all.of_device[stream.device.table_position];
  if (!heap) {
    check_not_capturing("the first launch of a __global__ function that allocates, which makes their heap,");
    auto made = std::make_shared<resident_memory>(stream.new_heap().share());
    stream.wait(); // Other streams must find it cleared.
    heap = std::move(made);
  }
  return heap->data();
}

} // namespace kernelc::detail
