// The matrix product, and its kernel for all that does not run on tiles: f64, i32 and small products of
// floats. A block makes 64 by 64 of the result from panels in shared memory, and each of its threads keeps 4
// by 4 of that in registers.
#include "product.hpp"

namespace kernelc::detail::builtin {
namespace {

constexpr unsigned side = 16; // of a block, in threads, and the depth of a panel
constexpr unsigned each = 4;
constexpr unsigned tile = side * each;

template <class T>
[[kernel]] void multiply_panels(product_layout layout, std::span<const T> a, std::span<const T> b,
                                std::span<T> c) {
  using ring = wrapping<working<T>>;
  [[shared]] ring a_panel[side][tile + 1];
  [[shared]] ring b_panel[side][tile];
  const std::size_t m = layout.m;
  const std::size_t n = layout.n;
  const std::size_t k = layout.k;
  const std::size_t block = block_idx().x;
  const std::size_t left = block % divide_up(n, tile) * tile;
  const std::size_t top = block / divide_up(n, tile) % divide_up(m, tile) * tile;
  const std::size_t matrix = block / divide_up(n, tile) / divide_up(m, tile);
  const std::size_t a_start = layout.a_matrix(matrix) * m * k;
  const std::size_t b_start = layout.b_matrix(matrix) * k * n;
  const unsigned x = thread_idx().x;
  const unsigned y = thread_idx().y;

  ring sums[each][each] = {};
  for (std::size_t depth = 0; depth < k; depth += side) {
    for (unsigned part = 0; part < tile; part += side) {
      const std::size_t row = top + part + y;
      const std::size_t column = left + part + x;
      a_panel[x][part + y] = row < m && depth + x < k ? widen(a[a_start + (row * k) + depth + x]) : 0;
      b_panel[y][part + x] = column < n && depth + y < k ? widen(b[b_start + ((depth + y) * n) + column]) : 0;
    }
    sync_threads();
#pragma GCC unroll 16
    for (unsigned d = 0; d < side; ++d)
      for (unsigned i = 0; i < each; ++i)
        for (unsigned j = 0; j < each; ++j)
          sums[i][j] += a_panel[d][(i * side) + y] * b_panel[d][(j * side) + x];
    sync_threads();
  }

  for (std::size_t i = 0; i < each; ++i) {
    for (std::size_t j = 0; j < each; ++j) {
      const std::size_t row = top + (i * side) + y;
      const std::size_t column = left + (j * side) + x;
      if (row < m && column < n)
        c[(((matrix * m) + row) * n) + column] = static_cast<T>(sums[i][j]);
    }
  }
}

shape leading_axes(const shape& extents) { return {extents.begin(), extents.end() - 2}; }

requirements check(const signature& applied) {
  const dtype type = common_type(applied);
  const shape& a = applied.operands[0].shape;
  const shape& b = applied.operands[1].shape;
  require(a.size() >= 2 && b.size() >= 2, "each operand needs at least two axes");
  require(a.back() == b[b.size() - 2],
          "the columns of the first and the rows of the second differ in number");
  shape result = broadcast_shape(leading_axes(a), leading_axes(b));
  result.push_back(a[a.size() - 2]);
  result.push_back(b.back());
  return {.result = {type, std::move(result)}};
}

product_layout layout_of(const invocation& call) {
  const shape& a = call.signature.operands[0].shape;
  const shape& b = call.signature.operands[1].shape;
  const shape batch = leading_axes(call.result_type.shape);
  const std::size_t m = a[a.size() - 2];
  const std::size_t matrices = call.result_type.size() / (m * b.back());
  // With one matrix on the right, those on the left are one tall matrix.
  if (std::ranges::all_of(leading_axes(b), [](std::size_t extent) { return extent == 1; }))
    return {index_map({}, {}), index_map({}, {}), 1, matrices * m, b.back(), a.back()};
  return {broadcast_map(leading_axes(a), batch),
          broadcast_map(leading_axes(b), batch),
          matrices,
          m,
          b.back(),
          a.back()};
}

} // namespace

void enqueue_product(const invocation& call) {
  const product_layout layout = layout_of(call);
  const dtype type = call.result_type.dtype;
  if ((type == dtype::f32 && enqueue_float_product(call, layout)) ||
      (has_16_bits(type) && enqueue_16_bit_product(call, layout)))
    return;
  with_type(type, [&]<class T> {
    launch_async(call.stream, multiply_panels<T>,
                 config{.grid = layout.tiles(tile, tile), .block = {side, side}}, layout, call.operand<T>(0),
                 call.operand<T>(1), call.result<T>());
  });
}

void add_matmul(table& operations) {
  operations.emplace_back("matmul", plans::operation{check, enqueue_product});
}

} // namespace kernelc::detail::builtin
