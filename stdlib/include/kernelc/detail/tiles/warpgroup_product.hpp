// The product with `wgmma`, on sm_90a. Four warps multiply together, and read shared memory directly.
//
// The instructions are asynchronous, but a product waits for its own. The tensor cores stay busy all the
// same, since a block's warpgroups drift apart and take turns.
#pragma once

#include <kernelc/detail/tiles/factors.hpp>

namespace kernelc::detail::tiles {

inline constexpr int warpgroup_warps = 4;

/// `wgmma` takes whole warpgroups, and does not assemble unless a band's sums are all in registers at once.
template <class Layout>
consteval bool fits_warpgroups() {
  constexpr int threads = Layout::warps * warp_size;
  constexpr int thread_registers = threads <= 384 ? 168 : threads <= 512 ? 128 : 64; // At least.
  constexpr int spare_registers = 32;
  return Layout::warps % warpgroup_warps == 0 && Layout::in_band + spare_registers <= thread_registers;
}

/// `wgmma` can transpose only elements of 16 bits.
template <class Factor>
consteval bool suits_warpgroups() {
  if constexpr (Factor::is_shared)
    return Factor::is_along_depth || sizeof(typename Factor::value_type) == 2;
  else
    return true;
}

/// The descriptor that tells `wgmma` where a step of a factor is, from an outer position on.
template <class Factor>
[[gnu::always_inline]] inline std::uint64_t describe(Factor factor, unsigned position, int step) {
  using layout = typename Factor::layout;
  constexpr std::uint64_t unit = 16;
  constexpr std::uint64_t to_next_panel = Factor::is_along_depth ? 1 : layout::panel_bytes / unit;
  constexpr std::uint64_t to_next_eight_rows = 8 * layout::panel_width / unit;
  constexpr std::uint64_t permutation = layout::panel_width == 128 ? 1 : layout::panel_width == 64 ? 2 : 3;
  constexpr unsigned address_bits = 0x3ffff;

  const unsigned k = step * step_bytes / sizeof(typename Factor::value_type);
  const unsigned outer_offset =
      Factor::is_along_depth ? layout::plain_offset(position, 0) : layout::plain_offset(0, position);
  const unsigned depth_offset =
      Factor::is_along_depth ? layout::plain_offset(0, k) : layout::plain_offset(k, 0);
  const unsigned start = ((shared_address(factor.storage) + outer_offset) & address_bits) / unit;
  const unsigned low = start + static_cast<unsigned>(depth_offset / unit + (to_next_panel << 16));
  return low | to_next_eight_rows << 32 | permutation << 62;
}

/// Its operands are the sums, the two factors, the number of columns, and whether each factor is transposed.
template <arithmetic Kind, bool IsLeftShared>
consteval const char* warpgroup_instruction() {
#define KERNELC_DETAIL_WGMMA(depth_and_types, options)                                                       \
  "wgmma.mma_async.sync.aligned.m64n%3k" depth_and_types " %0, %1, %2, 1" options ";"
  switch (Kind) {
  case arithmetic::f16:
    return IsLeftShared ? KERNELC_DETAIL_WGMMA("16.f32.f16.f16", ", 1, 1, %4, %5")
                        : KERNELC_DETAIL_WGMMA("16.f32.f16.f16", ", 1, 1, %5");
  case arithmetic::bf16:
    return IsLeftShared ? KERNELC_DETAIL_WGMMA("16.f32.bf16.bf16", ", 1, 1, %4, %5")
                        : KERNELC_DETAIL_WGMMA("16.f32.bf16.bf16", ", 1, 1, %5");
  case arithmetic::tf32:
    return KERNELC_DETAIL_WGMMA("8.f32.tf32.tf32", ", 1, 1");
  default:
    return KERNELC_DETAIL_WGMMA("32.s32.s8.s8", "");
  }
#undef KERNELC_DETAIL_WGMMA
}

template <arithmetic Kind, class Layout, class Sums, class Left, class Right>
[[gnu::always_inline]] inline void add_warpgroup_product(Sums& sums, Left left, Right right) {
  constexpr const char* instruction = warpgroup_instruction<Kind, Left::is_shared>();
  constexpr int count = steps_of<Left> * Layout::bands;
  // Statements keep their order, so naming a register in one keeps the code that computes it ahead of the
  // fence, and the code that uses it behind the wait.
  const auto pin_sums = [&]() __attribute__((always_inline)) {
    KERNELC_DETAIL_UNROLL
    for (auto& band : sums)
      ptx("", in_out(band));
  };

  std::array<std::conditional_t<Left::is_shared, std::uint64_t, fragment>, count> rows;
  KERNELC_DETAIL_UNROLL
  for (int i = 0; i < count; ++i) {
    const int band = i % Layout::bands;
    if constexpr (Left::is_shared) {
      constexpr unsigned group_rows = warpgroup_warps * band_rows;
      rows[i] = describe(left, Layout::first_row(band) / group_rows * group_rows, i / Layout::bands);
    } else {
      rows[i] = left.fragment_at(band, i / Layout::bands);
      ptx("", in_out(rows[i]));
    }
  }
  pin_sums();
  ptx("wgmma.fence.sync.aligned;");
  KERNELC_DETAIL_UNROLL
  for (int i = 0; i < count; ++i) {
    bool is_left_transposed = false;
    if constexpr (Left::is_shared)
      is_left_transposed = !Left::is_along_depth;
    ptx(instruction, in_out(sums[i % Layout::bands]), rows[i], describe(right, 0, i / Layout::bands),
        immediate(Layout::columns), immediate(is_left_transposed), immediate(!Right::is_along_depth));
  }
  ptx("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;");
  pin_sums();
}

} // namespace kernelc::detail::tiles
