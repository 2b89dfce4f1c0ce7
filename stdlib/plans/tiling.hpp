// How the products of plans are cut into tiles.
#pragma once

#include <kernelc/device.hpp>
#include <kernelc/tiles.hpp>

namespace kernelc::detail::builtin {

/// A block of `Threads` computes `Rows` by `Columns` of the result, and sums over `Depth` at each step.
/// A convolution takes so few registers that a multiprocessor has room for `Blocks` of them.
template <int Rows, int Columns, int Depth, int Threads, int Stages, int Blocks = 1>
struct tiling {
  static constexpr int rows = Rows;
  static constexpr int columns = Columns;
  static constexpr int depth = Depth;
  static constexpr int threads = Threads;
  static constexpr int stages = Stages;
  static constexpr int blocks = Blocks;
  /// Whether, with `wgmma`, a matrix product takes steps of twice the depth, in half as many stages.
  static constexpr bool doubles_steps = false;
  using sums = tile<float, Rows, Columns, Threads>;

  /// NVIDIA's assembler keeps sums that are stored together in neighbouring registers, whose banks then
  /// conflict with the factors'. An addition in between frees them, and makes a product of floats 8% faster.
  template <class T>
  [[gnu::always_inline]] static sums finish(const sums& total) {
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
