// Checks the factors of a product, and picks the fastest implementation that the target has for them.
#pragma once

#include <kernelc/attributes.hpp>
#include <kernelc/detail/tiles/plain_product.hpp>
#include <kernelc/detail/tiles/warp_product.hpp>
#include <kernelc/detail/tiles/warpgroup_product.hpp>

namespace kernelc::detail::tiles {

template <class Sum, class Left, class Right, bool AsksForTf32>
consteval arithmetic arithmetic_for() {
  constexpr bool is_float = std::is_same_v<Left, float>;
  constexpr bool is_floating = is_float || std::is_same_v<Left, half> || std::is_same_v<Left, bfloat16>;
  static_assert(
      std::is_same_v<Left, Right> &&
          (is_floating ? std::is_same_v<Sum, float>
                       : std::is_same_v<Left, std::int8_t> && std::is_same_v<Sum, std::int32_t>),
      "kernelc: the factors of a product must both be half, bfloat16 or float, with a sum of float, "
      "or both std::int8_t, with a sum of std::int32_t");
  static_assert(is_float || !AsksForTf32, "kernelc: tf32 is for factors of float");
  if (is_float)
    return AsksForTf32 ? arithmetic::tf32 : arithmetic::f32;
  return !is_floating ? arithmetic::s8 : std::is_same_v<Left, half> ? arithmetic::f16 : arithmetic::bf16;
}

/// The part of a right factor's depth that starts at `first`, and is one step long.
template <class Factor>
struct one_step : Factor {
  unsigned first;

  [[gnu::always_inline]] unsigned offset(unsigned position, unsigned k) const {
    return Factor::offset(position, first + k);
  }
  template <int Count>
  [[gnu::always_inline]] auto load(unsigned position, unsigned k) const {
    return Factor::template load<Count>(position, first + k);
  }
};

/// A left factor in registers goes through shared memory, a step at a time. A warp reads only the rows that
/// it wrote.
template <arithmetic Kind, class Layout, bool MayUseTensorCores, class Sums, class Left, class Right>
[[gnu::always_inline]] inline void add_staged_product(Sums& sums, Left left, Right right) {
  using T = typename Left::value_type;
  using held = typename Left::layout;
  constexpr int depth = step_bytes / sizeof(T);
  using staged = shared_factor<T, Left::outer, depth, true>;
  KERNELC_SHARED alignas(staged::layout::alignment) std::byte storage[staged::layout::bytes];

  KERNELC_DETAIL_NO_UNROLL
  for (int step = 0; step < steps_of<Left>; ++step) {
    held::template for_each<2>([&](int band, int i) __attribute__((always_inline)) {
      if (i / (depth / 2) == step)
        store_together(storage + staged::offset(held::row(band, i), held::column(i % (depth / 2))),
                       std::array{(*left.values)[band][i], (*left.values)[band][i + 1]});
    });
    sync_warp();
    const one_step<Right> part{right, static_cast<unsigned>(step * depth)};
    if (MayUseTensorCores && has_warp_products())
      add_warp_product<Kind, Layout>(sums, staged{storage}, part);
    else
      add_plain_product<Kind, Layout>(sums, staged{storage}, part);
    sync_warp();
  }
}

template <bool AsksForTf32, int Rows, int Columns, int Threads, class Sums, class Left, class Right>
[[gnu::always_inline]] inline void add_product(Sums& sums, Left left, Right right) {
  using layout = register_layout<Rows, Columns, Threads>;
  using T = typename Left::value_type;
  constexpr arithmetic kind =
      arithmetic_for<typename Sums::value_type::value_type, T, typename Right::value_type, AsksForTf32>();
  static_assert(Left::outer == Rows && Right::outer == Columns && Left::depth == Right::depth,
                "kernelc: a sum of M by N takes the product of a tile of M by K and one of K by N");
  static_assert(Columns % 16 == 0, "kernelc: the sum of a product can have 16, 32, 48, ... or 256 columns");
  static_assert(
      Left::depth * sizeof(T) % step_bytes == 0,
      "kernelc: the K of a product must be a multiple of 8 for float, of 16 for half and bfloat16, and "
      "of 32 for std::int8_t");

  if constexpr (kind != arithmetic::f32 && (Left::is_shared || sizeof(T) == 2)) {
    if constexpr (fits_warpgroups<layout>() && suits_warpgroups<Left>() && suits_warpgroups<Right>()) {
      if (has_warpgroups())
        return add_warpgroup_product<kind, layout>(sums, left, right);
    }
    if (has_warp_products())
      return add_warp_product<kind, layout>(sums, left, right);
  }
  if constexpr (Left::is_shared)
    add_plain_product<kind, layout>(sums, left, right);
  else if constexpr (sizeof(T) == 2)
    add_staged_product<kind, layout, /*MayUseTensorCores=*/false>(sums, left, right);
  else
    add_staged_product<kind, layout, kind != arithmetic::f32>(sums, left, right);
}

} // namespace kernelc::detail::tiles
