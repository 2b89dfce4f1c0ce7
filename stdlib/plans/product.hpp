// What the two implementations of the matrix product share.
#pragma once

#include "builtin.hpp"

namespace kernelc::detail::builtin {

/// A batch of products of `m` by `k` and `k` by `n`.
struct product_layout {
  index_map a_matrix; ///< Which matrix of each operand makes a matrix of the result.
  index_map b_matrix;
  std::size_t matrices, m, n, k;

  [[nodiscard]] std::size_t tiles(std::size_t rows, std::size_t columns) const {
    return matrices * divide_up(m, rows) * divide_up(n, columns);
  }
};

/// Runs the product on <kernelc/tiles.hpp>. Returns false, and does nothing, if its type or size does not
/// suit.
bool enqueue_tiled_product(const invocation& call, const product_layout& layout);

} // namespace kernelc::detail::builtin
