// Strides, broadcasting and axes.
#include "builtin.hpp"

namespace kernelc::detail::builtin {

index_map::index_map(const shape& extents, const shape& strides) {
  for (std::size_t axis = extents.size(); axis-- > 0;) {
    if (extents[axis] == 1)
      continue;
    if (rank_ == 0 || strides[axis] != axes_[rank_ - 1].stride * axes_[rank_ - 1].extent)
      slowest_stride_ = axes_[rank_++].stride = strides[axis];
    strided_axis& merged = axes_[rank_ - 1];
    merged.extent *= extents[axis];
    merged.by_extent = divider(merged.extent);
  }
}

shape dense_strides(const shape& extents) {
  shape strides(extents.size(), 1);
  for (std::size_t axis = extents.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * extents[axis];
  return strides;
}

shape broadcast_shape(const shape& a, const shape& b) {
  shape result = a.size() >= b.size() ? a : b;
  const shape& shorter = a.size() >= b.size() ? b : a;
  for (std::size_t axis = 0; axis < shorter.size(); ++axis) {
    std::size_t& extent = result[result.size() - shorter.size() + axis];
    if (extent == 1)
      extent = shorter[axis];
    else if (shorter[axis] != 1 && shorter[axis] != extent)
      throw plan_error("extents " + std::to_string(extent) + " and " + std::to_string(shorter[axis]) +
                       " do not broadcast");
  }
  return result;
}

index_map broadcast_map(const shape& from, const shape& to) {
  const shape own = dense_strides(from);
  shape strides(to.size(), 0);
  for (std::size_t axis = 0; axis < from.size(); ++axis)
    if (from[axis] != 1)
      strides[to.size() - from.size() + axis] = own[axis];
  return {to, strides};
}

std::size_t resolve_axis(int axis, std::size_t rank) {
  const int count = static_cast<int>(rank);
  if (axis < -count || axis >= count)
    throw plan_error("there is no axis " + std::to_string(axis));
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

} // namespace kernelc::detail::builtin
