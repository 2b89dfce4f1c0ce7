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

  /// The tile of `left` times `right` that starts at (`row`, `column`).
  template <class T>
  [[gnu::always_inline]] static auto product(const matrix_view<const T>& left, const auto& right, int row,
                                             int column) {
    tile<float, Rows, Columns, Threads> total;
    for_each_tile<Stages>(across<Rows, Depth>(left, row), down<Depth, Columns>(right, column),
                          [&](const auto& a, const auto& b) { total.add_product(a, b); });
    // NVIDIA's assembler keeps sums that are stored together in neighbouring registers, whose banks then
    // conflict with the factors'. An addition in between frees them, and makes the whole product 8% faster.
    if constexpr (std::is_same_v<T, float>)
      return total.map([](float sum) { return sum + 0.F; });
    else
      return total;
  }
};

inline bool fits_in_a_matrix(std::initializer_list<std::size_t> extents) {
  return std::max(extents) <= tiles::max_extent;
}

inline std::size_t multiprocessors() { return current_device().properties().multiprocessors; }

} // namespace kernelc::detail::builtin
