// The product without tensor cores: of floats everywhere, and of all types on older cards and the CPU device.
#pragma once

#include <kernelc/detail/tiles/factors.hpp>

#include <numeric>

namespace kernelc::detail::tiles {

template <arithmetic Kind, class Sum, class T>
[[gnu::always_inline]] inline Sum widen(T value) {
  constexpr unsigned tf32_bits = 0xffffe000; // The tensor cores ignore the others.
  if constexpr (Kind == arithmetic::tf32)
    return std::bit_cast<float>(std::bit_cast<unsigned>(value) & tf32_bits);
  else
    return static_cast<Sum>(value); // NOLINT(bugprone-signed-char-misuse): they are numbers.
}

/// `Positions` neighbouring outer positions by `Depth`, in as few loads as the factor's layout allows. `k` is
/// a multiple of `Depth`. The first position is `further + own`, where `own` is its remainder by 8.
///
/// An addition for each load would take a tenth of the product's time. So each address is one of a few values
/// that depend on `own` and `k`, plus a constant.
template <arithmetic Kind, class Sum, int Positions, int Depth, class Factor>
[[gnu::always_inline]] inline auto load_patch(Factor factor, unsigned further, unsigned own, unsigned k) {
  using layout = typename Factor::layout;
  constexpr bool along = Factor::is_along_depth;
  constexpr int length = along ? Depth : Positions;
  std::array<std::array<Sum, Depth>, Positions> patch;
  KERNELC_DETAIL_UNROLL
  for (unsigned line = 0; line < (along ? Positions : Depth); ++line) {
    const std::byte* place = factor.storage;
    if constexpr (along) {
      place = place + factor.offset(own + line, k) + further * layout::panel_width;
    } else {
      // The two offsets combine by exclusive or, which is a sum outside the bits that both may have.
      constexpr unsigned both = layout::offset(8 - Depth, 0) % layout::panel_width | 31;
      const unsigned fixed = layout::offset(line, further);
      place = place + (factor.offset(own, k) ^ (fixed & both)) + (fixed & ~both);
    }
    const auto values = load_together<typename Factor::value_type, length>(place);
    KERNELC_DETAIL_UNROLL
    for (int i = 0; i < length; ++i)
      patch[along ? line : i][along ? i : line] = widen<Kind, Sum>(values[i]);
  }
  return patch;
}

/// Sums over `Depth` positions from `k` on, in `Blocks` of the layout's blocks from `first` on.
template <arithmetic Kind, class Layout, int Blocks, int Depth, class Sums, class Left, class Right>
[[gnu::always_inline]] inline void add_plain_step(Sums& sums, Left left, Right right, int first, unsigned k) {
  using sum = typename Sums::value_type::value_type;
  std::array<std::array<std::array<sum, Depth>, 2>, Blocks> columns;
  KERNELC_DETAIL_UNROLL
  for (int block = 0; block < Blocks; ++block)
    columns[block] = load_patch<Kind, sum, 2, Depth>(right, 8 * (first + block), Layout::column(0), k);
  std::array<std::array<sum, Depth>, 2 * Layout::bands> rows;
  KERNELC_DETAIL_UNROLL
  for (int r = 0; r < 2 * Layout::bands; ++r)
    rows[r] =
        load_patch<Kind, sum, 1, Depth>(left, Layout::first_row(r / 2) + r % 2 * 8, this_lane() / 4, k)[0];

  // In this order, a run of multiplications shares its left element, which the GPU then reads only once.
  KERNELC_DETAIL_UNROLL
  for (int d = 0; d < Depth; ++d) {
    KERNELC_DETAIL_UNROLL
    for (int r = 0; r < 2 * Layout::bands; ++r) {
      KERNELC_DETAIL_UNROLL
      for (int c = 0; c < 2 * Blocks; ++c)
        sums[r / 2][4 * (first + c / 2) + r % 2 * 2 + c % 2] += rows[r][d] * columns[c / 2][c % 2][d];
    }
  }
}

template <arithmetic Kind, class Layout, class Sums, class Left, class Right>
[[gnu::always_inline]] inline void add_plain_product(Sums& sums, Left left, Right right) {
  // The other types come here only where speed is not expected, and short code compiles sooner.
  constexpr int depth = Kind == arithmetic::f32 ? 4 : 1;
  constexpr int blocks = Layout::columns / 8;
  constexpr int at_once = std::gcd(blocks, 8); // More would not fit in the registers.
  KERNELC_DETAIL_NO_UNROLL
  for (unsigned k = 0; k < Left::depth; k += depth) {
    KERNELC_DETAIL_UNROLL
    for (int first = 0; first < blocks; first += at_once)
      add_plain_step<Kind, Layout, at_once, depth>(sums, left, right, first, k);
  }
}

} // namespace kernelc::detail::tiles
