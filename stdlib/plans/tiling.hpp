// How the products of plans are cut into tiles.
#pragma once

#include <kernelc/device.hpp>
#include <kernelc/tiles.hpp>

namespace kernelc::detail::builtin {

/// A block of `Threads` computes `Rows` by `Columns` of the result, and sums over `Depth` at each step.
template <int Rows, int Columns, int Depth, int Threads, int Stages>
struct tiling {
  static constexpr int rows = Rows;
  static constexpr int columns = Columns;
  static constexpr int threads = Threads;
  using sums = tile<float, Rows, Columns, Threads>;

  /// Adds the tile of `left` times `right` that starts at (`row`, `column`).
  [[gnu::always_inline]] static void add_product(sums& total, const auto& left, const auto& right, int row,
                                                 int column) {
    for_each_tile<Stages>(across<Rows, Depth>(left, row), down<Depth, Columns>(right, column),
                          [&](const auto& a, const auto& b) { total.add_product(a, b); });
  }
};

inline bool fits_in_a_matrix(std::initializer_list<std::size_t> extents) {
  return std::max(extents) <= tiles::max_extent;
}

inline std::size_t multiprocessors() { return current_device().properties().multiprocessors; }

} // namespace kernelc::detail::builtin
