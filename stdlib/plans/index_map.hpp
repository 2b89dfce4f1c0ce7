// From the index of an element to its place in a strided array.
#pragma once

#include <kernelc/plans/value.hpp>

#include <cstddef>
#include <cstdint>
#include <span>

namespace kernelc::detail::builtin {

/// Divides numbers below 2^63 by multiplying them with a reciprocal, since a GPU has no integer division.
class divider {
public:
  divider() = default;
  explicit divider(std::size_t divisor);

  [[nodiscard]] std::size_t quotient(std::size_t dividend) const {
    return static_cast<std::size_t>((static_cast<__uint128_t>(dividend * 2) * reciprocal_) >> 64U) >> shift_;
  }

private:
  std::uint64_t reciprocal_ = std::uint64_t{1} << 63U; ///< 2^(63 + shift) / divisor, rounded up.
  unsigned shift_ = 0;
};

struct strided_axis {
  std::size_t extent = 1;
  std::size_t stride = 0;
  divider by_extent;

  /// Takes this axis, the fastest that is left, out of `index`, and returns its part of the offset.
  std::size_t split_off(std::size_t& index) const {
    const std::size_t slower = by_extent.quotient(index);
    const std::size_t position = index - (slower * extent);
    index = slower;
    return position * stride;
  }
};

/// Turns an index into a dense array into an offset in a strided one.
class index_map {
public:
  index_map(const plans::shape& extents, const plans::shape& strides);

  [[nodiscard]] std::size_t operator()(std::size_t index) const {
    std::size_t offset = 0;
    // Unrolled and without an early exit, so that every subscript is a constant. Any other would make each
    // thread copy the axes from the kernel's parameters to its stack.
#pragma GCC unroll 8
    for (unsigned axis = 0; axis + 1 < plans::max_rank; ++axis)
      if (axis + 1 < rank_)
        offset += axes_[axis].split_off(index);
    return offset + (index * slowest_stride_);
  }

  /// The fastest first. Neighbours that continue each other are merged, and those of extent 1 are left out.
  [[nodiscard]] std::span<const strided_axis> axes() const { return {axes_, rank_}; }

private:
  strided_axis axes_[plans::max_rank] = {};
  std::size_t slowest_stride_ = 0;
  unsigned rank_ = 0;
};

} // namespace kernelc::detail::builtin
