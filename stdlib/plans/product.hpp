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

/// The `enqueue` of `matmul`.
void enqueue_product(const invocation& call);

/// Each runs the product on tiles. It returns false, and does nothing, if the sizes do not suit those.
bool enqueue_float_product(const invocation& call, const product_layout& layout);
bool enqueue_16_bit_product(const invocation& call, const product_layout& layout);

} // namespace kernelc::detail::builtin
