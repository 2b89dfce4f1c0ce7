// The matrix product on tiles.
#pragma once

#include "product.hpp"
#include "tiling.hpp"

namespace kernelc::detail::builtin {

/// Blocks that run together cover a patch of the result that is this high, so they share operands in the
/// cache.
inline constexpr unsigned patch_rows = 2048;

template <class Tiling>
std::pair<int, int> origin_of_tile(unsigned index, unsigned tiles_down, unsigned tiles_across) {
  constexpr unsigned full_height = patch_rows / Tiling::rows;
  const unsigned top = index / tiles_across / full_height * full_height;
  const unsigned height = std::min(full_height, tiles_down - top);
  const unsigned in_patch = index - (top * tiles_across);
  return {(top + (in_patch % height)) * Tiling::rows, in_patch / height * Tiling::columns};
}

template <class T>
matrix_view<T> matrix_in(std::span<T> batch, std::size_t index, std::size_t rows, std::size_t columns) {
  return {batch.subspan(index * rows * columns, rows * columns), rows, columns};
}

template <class T, class Tiling>
[[kernel, launch_bounds(Tiling::threads)]] void multiply_on_tiles(product_layout layout, std::span<const T> a,
                                                                  std::span<const T> b, std::span<T> c) {
  const auto tiles_down = static_cast<unsigned>(divide_up(layout.m, Tiling::rows));
  const auto tiles_across = static_cast<unsigned>(divide_up(layout.n, Tiling::columns));
  const unsigned matrix = block_idx().x / (tiles_down * tiles_across);
  const auto [row, column] =
      origin_of_tile<Tiling>(block_idx().x % (tiles_down * tiles_across), tiles_down, tiles_across);
  const matrix_view left = matrix_in(a, layout.a_matrix(matrix), layout.m, layout.k);
  const matrix_view right = matrix_in(b, layout.b_matrix(matrix), layout.k, layout.n);
  typename Tiling::sums total;
  const auto add_products = [&]<int Depth, int Stages>() __attribute__((always_inline)) {
    for_each_tile<Stages>(across<Tiling::rows, Depth>(left, row), down<Depth, Tiling::columns>(right, column),
                          [&](const auto& one, const auto& other) { total.add_product(one, other); });
  };
  constexpr int factor = Tiling::doubles_steps ? 2 : 1;
  if (Tiling::doubles_steps && tiles::has_warpgroups())
    add_products.template operator()<Tiling::depth * factor, Tiling::stages / factor>();
  else
    add_products.template operator()<Tiling::depth, Tiling::stages>();
  Tiling::template finish<T>(total).store(matrix_in(c, matrix, layout.m, layout.n), row, column);
}

template <class T, class Tiling>
void enqueue_on_tiles(const invocation& call, const product_layout& layout) {
  launch_async(call.stream, multiply_on_tiles<T, Tiling>,
               config{.grid = layout.tiles(Tiling::rows, Tiling::columns), .block = Tiling::threads}, layout,
               call.operand<T>(0), call.operand<T>(1), call.result<T>());
}

/// Whether there are `count` tiles or more, and most of what they cover is part of the result.
template <class Tiling>
bool fills(const product_layout& layout, std::size_t count) {
  const std::size_t tiles = layout.tiles(Tiling::rows, Tiling::columns);
  return tiles >= count && layout.matrices * layout.m * layout.n > tiles * Tiling::rows * Tiling::columns / 2;
}

inline bool suits_tiles(const product_layout& layout) {
  return fits_in_a_matrix({layout.m, layout.n, layout.k});
}

} // namespace kernelc::detail::builtin
