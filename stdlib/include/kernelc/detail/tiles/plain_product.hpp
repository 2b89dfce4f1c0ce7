// The product without tensor cores: of floats everywhere, and of all types on older cards and the CPU device.
#pragma once

#include <kernelc/detail/tiles/factors.hpp>

namespace kernelc::detail::tiles {

template <arithmetic Kind, class Sum, class T>
[[gnu::always_inline]] inline Sum widen(T value) {
  constexpr unsigned tf32_bits = 0xffffe000; // The tensor cores ignore the others.
  if constexpr (Kind == arithmetic::tf32)
    return std::bit_cast<float>(std::bit_cast<unsigned>(value) & tf32_bits);
  else
    return static_cast<Sum>(value); // NOLINT(bugprone-signed-char-misuse): they are numbers.
}

/// `Positions` neighbouring outer positions by `Depth`, in as few loads as the factor's layout allows.
template <arithmetic Kind, class Sum, int Positions, int Depth, class Factor>
[[gnu::always_inline]] inline auto load_patch(Factor factor, unsigned position, unsigned k) {
  constexpr bool along = Factor::is_along_depth;
  std::array<std::array<Sum, Depth>, Positions> patch;
  KERNELC_DETAIL_UNROLL
  for (int line = 0; line < (along ? Positions : Depth); ++line) {
    constexpr int length = along ? Depth : Positions;
    const auto values = factor.template load<length>(position + (along ? line : 0), k + (along ? 0 : line));
    KERNELC_DETAIL_UNROLL
    for (int i = 0; i < length; ++i)
      patch[along ? line : i][along ? i : line] = widen<Kind, Sum>(values[i]);
  }
  return patch;
}

template <arithmetic Kind, class Layout, class Sums, class Left, class Right>
[[gnu::always_inline]] inline void add_plain_product(Sums& sums, Left left, Right right) {
  using sum = typename Sums::value_type::value_type;
  // The other types come here only where speed is not expected, and short code compiles sooner.
  constexpr int depth = Kind == arithmetic::f32 ? 4 : 1;
  KERNELC_DETAIL_NO_UNROLL
  for (unsigned k = 0; k < Left::depth; k += depth) {
    std::array<std::array<sum, depth>, 2 * Layout::bands> rows;
    KERNELC_DETAIL_UNROLL
    for (int r = 0; r < 2 * Layout::bands; ++r)
      rows[r] = load_patch<Kind, sum, 1, depth>(left, Layout::row(r / 2, r % 2 * 2), k)[0];
    KERNELC_DETAIL_UNROLL
    for (int block = 0; block < Layout::in_band; block += 4) {
      const auto columns = load_patch<Kind, sum, 2, depth>(right, Layout::column(block), k);
      KERNELC_DETAIL_UNROLL
      for (int d = 0; d < depth; ++d) {
        KERNELC_DETAIL_UNROLL
        for (int i = 0; i < 4 * Layout::bands; ++i)
          sums[i / 4][block + i % 4] += rows[i / 2][d] * columns[i % 2][d];
      }
    }
  }
}

} // namespace kernelc::detail::tiles
