// From the index of an element to its place in a strided array.
#pragma once

#include <kernelc/plans/value.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

namespace kernelc::detail::builtin {

/// Divides by multiplying with a reciprocal, since a GPU has no integer division. No number may use the
/// highest bit of a `Word`.
template <class Word>
class divider {
public:
  /// Zero counts as one: nothing is ever divided by the extent of an empty array.
  explicit divider(Word divisor) {
    divisor = std::max(divisor, Word{1});
    shift_ = std::bit_width(divisor - 1);
    reciprocal_ = static_cast<Word>(((wide{1} << (bits - 1 + shift_)) + divisor - 1) / divisor);
  }

  [[nodiscard]] Word quotient(Word dividend) const {
    return static_cast<Word>((wide{dividend * 2} * reciprocal_) >> bits) >> shift_;
  }

private:
  using wide = std::conditional_t<sizeof(Word) == 4, std::uint64_t, __uint128_t>;
  static constexpr unsigned bits = std::numeric_limits<Word>::digits;

  Word reciprocal_;
  unsigned shift_;
};

struct strided_axis {
  std::size_t extent = 1;
  std::size_t stride = 0;
  divider<std::size_t> by_extent{1};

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
