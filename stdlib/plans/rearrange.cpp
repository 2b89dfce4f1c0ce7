// Reshape, transpose and slice. The last two are one strided copy, except that swapping the last two axes of
// a large array goes through shared memory so that both its reads and its writes are contiguous.
#include "builtin.hpp"

#include <algorithm>
#include <numeric>

namespace kernelc::detail::builtin {
namespace {

constexpr unsigned tile = 32;
constexpr unsigned tile_rows_at_once = 8;

template <class T>
[[kernel]] void gather(std::span<const T> x, std::size_t first, index_map from, std::span<T> result) {
  if (const std::size_t i = global_id(); i < result.size())
    result[i] = x[first + from(i)];
}

template <class T>
[[kernel]] void transpose_tiles(std::span<const T> x, std::size_t rows, std::size_t columns,
                                std::span<T> result) {
  [[shared]] T held[tile][tile + 1];
  const std::size_t across = divide_up(columns, tile);
  const std::size_t down = divide_up(rows, tile);
  const std::size_t block = block_idx().x;
  const std::size_t left = block % across * tile;
  const std::size_t top = block / across % down * tile;
  const std::size_t matrix = block / across / down * rows * columns;
  const unsigned lane = thread_idx().x;
  for (unsigned k = thread_idx().y; k < tile; k += tile_rows_at_once)
    if (top + k < rows && left + lane < columns)
      held[k][lane] = x[matrix + ((top + k) * columns) + left + lane];
  sync_threads();
  for (unsigned k = thread_idx().y; k < tile; k += tile_rows_at_once)
    if (left + k < columns && top + lane < rows)
      result[matrix + ((left + k) * rows) + top + lane] = held[lane][k];
}

void enqueue_gather(const invocation& call, std::size_t first, const shape& strides) {
  with_type(call.result_type.dtype, [&]<class T> {
    using bits = bits_of<T>;
    launch_async(call.stream, gather<bits>, cover(call.result_type.size()), operand_as<bits>(call, 0), first,
                 index_map(call.result_type.shape, strides), result_as<bits>(call));
  });
}

requirements check_reshape(const signature& applied) {
  applied.expect_operands(1);
  return {.result = {applied.operands[0].dtype, applied.options<shape>()}, .is_view = true};
}

shape last_two_swapped(std::size_t rank) {
  require(rank >= 2, "there are no two axes to swap");
  shape order(rank);
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[rank - 2], order[rank - 1]);
  return order;
}

shape axis_order(const signature& applied) {
  const std::size_t rank = applied.operands[0].shape.size();
  const auto& given = applied.options<std::vector<int>>();
  if (given.empty())
    return last_two_swapped(rank);
  require(given.size() == rank, "the order must name every axis");
  shape order;
  for (const int axis : given) {
    const std::size_t resolved = resolve_axis(axis, rank);
    require(std::find(order.begin(), order.end(), resolved) == order.end(), "an axis is given twice");
    order.push_back(resolved);
  }
  return order;
}

shape permuted(const shape& values, shape order) {
  for (std::size_t& axis : order)
    axis = values[axis];
  return order;
}

requirements check_transpose(const signature& applied) {
  applied.expect_operands(1);
  const tensor_type& x = applied.operands[0];
  return {.result = {x.dtype, permuted(x.shape, axis_order(applied))}};
}

void enqueue_transpose(const invocation& call) {
  const shape& extents = call.signature.operands[0].shape;
  const shape order = axis_order(call.signature);
  const std::size_t rank = extents.size();
  if (rank < 2 || order != last_two_swapped(rank) ||
      std::min(extents[rank - 2], extents[rank - 1]) < tile / 2) {
    enqueue_gather(call, 0, permuted(dense_strides(extents), order));
    return;
  }
  const std::size_t rows = extents[rank - 2];
  const std::size_t columns = extents[rank - 1];
  const std::size_t tiles =
      call.result_type.size() / (rows * columns) * divide_up(rows, tile) * divide_up(columns, tile);
  with_type(call.result_type.dtype, [&]<class T> {
    using bits = bits_of<T>;
    launch_async(call.stream, transpose_tiles<bits>,
                 config{.grid = tiles, .block = {tile, tile_rows_at_once}}, operand_as<bits>(call, 0), rows,
                 columns, result_as<bits>(call));
  });
}

requirements check_slice(const signature& applied) {
  applied.expect_operands(1);
  tensor_type result = applied.operands[0];
  const auto& intervals = applied.options<std::vector<plans::interval>>();
  require(intervals.size() <= result.shape.size(), "there are more intervals than axes");
  for (std::size_t axis = 0; axis < intervals.size(); ++axis) {
    const auto [begin, end, step] = intervals[axis];
    require(step != 0, "a step is zero");
    if (begin > end || end > result.shape[axis])
      throw plan_error("[" + std::to_string(begin) + ", " + std::to_string(end) + ") is no part of axis " +
                       std::to_string(axis));
    result.shape[axis] = begin == end ? 0 : ((end - begin - 1) / step) + 1;
  }
  return {.result = std::move(result)};
}

void enqueue_slice(const invocation& call) {
  shape strides = dense_strides(call.signature.operands[0].shape);
  const auto& intervals = call.signature.options<std::vector<plans::interval>>();
  std::size_t first = 0;
  for (std::size_t axis = 0; axis < intervals.size(); ++axis) {
    first += intervals[axis].begin * strides[axis];
    strides[axis] *= intervals[axis].step;
  }
  enqueue_gather(call, first, strides);
}

} // namespace

void add_rearrangements(table& operations) {
  operations.emplace_back("reshape", plans::operation{check_reshape, nullptr});
  operations.emplace_back("transpose", plans::operation{check_transpose, enqueue_transpose});
  operations.emplace_back("slice", plans::operation{check_slice, enqueue_slice});
}

} // namespace kernelc::detail::builtin
