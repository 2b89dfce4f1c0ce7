// The product with `mma.sync`, on sm_80 and later. Each warp loads fragments of both factors into registers.
#pragma once

#include <kernelc/detail/tiles/factors.hpp>

namespace kernelc::detail::tiles {

template <class Factor>
[[gnu::always_inline]] inline fragment load_fragment(Factor factor, unsigned position, int step) {
  using T = typename Factor::value_type;
  constexpr unsigned half_step = step_bytes / 2 / sizeof(T);
  const unsigned k = step * 2 * half_step;
  // For `ldmatrix`, each run of eight lanes names the eight stored rows of one word.
  const unsigned word = this_lane() / 8;
  const unsigned line = this_lane() % 8;
  if constexpr (Factor::is_along_depth) {
    return ptx<fragment>("ldmatrix.sync.aligned.m8n8.x4.shared.b16 %0, [%1];",
                         shared_address(factor.storage) +
                             factor.offset(position + word % 2 * 8 + line, k + word / 2 * half_step));
  } else if constexpr (sizeof(T) == 2) {
    return ptx<fragment>("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 %0, [%1];",
                         shared_address(factor.storage) +
                             factor.offset(position + word % 2 * 8, k + word / 2 * half_step + line));
  } else { // It can transpose only elements of 16 bits.
    constexpr unsigned in_word = sizeof(unsigned) / sizeof(T);
    std::array<T, 4 * in_word> values;
    KERNELC_DETAIL_UNROLL
    for (unsigned i = 0; i < values.size(); ++i)
      values[i] = factor.template load<1>(position + i / in_word % 2 * 8 + this_lane() / 4,
                                          k + i / in_word / 2 * half_step + this_lane() % 4 * in_word +
                                              i % in_word)[0];
    return std::bit_cast<fragment>(values);
  }
}

template <arithmetic Kind, class Sum>
[[gnu::always_inline]] inline void multiply_block(Sum* sums, fragment left, std::array<unsigned, 2> right) {
#define KERNELC_DETAIL_MMA(depth, types)                                                                     \
  "mma.sync.aligned.m16n8k" depth ".row.col." types " {%0, %1, %2, %3}, %4, %5, {%0, %1, %2, %3};"
  constexpr const char* text = Kind == arithmetic::f16    ? KERNELC_DETAIL_MMA("16", "f32.f16.f16.f32")
                               : Kind == arithmetic::bf16 ? KERNELC_DETAIL_MMA("16", "f32.bf16.bf16.f32")
                               : Kind == arithmetic::tf32 ? KERNELC_DETAIL_MMA("8", "f32.tf32.tf32.f32")
                                                          : KERNELC_DETAIL_MMA("32", "s32.s8.s8.s32");
#undef KERNELC_DETAIL_MMA
  ptx(text, in_out(sums[0]), in_out(sums[1]), in_out(sums[2]), in_out(sums[3]), left, right);
}

template <arithmetic Kind, class Layout, class Sums, class Left, class Right>
[[gnu::always_inline]] inline void add_warp_step(Sums& sums, Left left, Right right, int step) {
  std::array<fragment, Layout::bands> rows;
  KERNELC_DETAIL_UNROLL
  for (int band = 0; band < Layout::bands; ++band) {
    if constexpr (Left::is_shared)
      rows[band] = load_fragment(left, Layout::first_row(band), step);
    else
      rows[band] = left.fragment_at(band, step);
  }
  KERNELC_DETAIL_UNROLL
  for (int column = 0; column < Layout::columns; column += 16) {
    const fragment columns = load_fragment(right, column, step);
    KERNELC_DETAIL_UNROLL
    for (int i = 0; i < 2 * Layout::bands; ++i)
      multiply_block<Kind>(&sums[i / 2][column / 2 + i % 2 * 4], rows[i / 2],
                           {columns[i % 2], columns[i % 2 + 2]});
  }
}

template <arithmetic Kind, class Layout, class Sums, class Left, class Right>
[[gnu::always_inline]] inline void add_warp_product(Sums& sums, Left left, Right right) {
  require_all_lanes();
  KERNELC_DETAIL_UNROLL
  for (int step = 0; step < steps_of<Left>; ++step)
    add_warp_step<Kind, Layout>(sums, left, right, step);
}

} // namespace kernelc::detail::tiles
