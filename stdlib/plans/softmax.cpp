// Softmax along one axis. A group of threads takes each row, and each thread holds 16 of its elements in
// registers, so a row of up to 16,384 is read once. A longer one is taken in pieces, and read twice. Rows
// that are not contiguous get one thread each, so that neighbouring threads read neighbouring elements either
// way.
#include "builtin.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace kernelc::detail::builtin {
namespace {

constexpr unsigned largest_group = 1024;
constexpr unsigned threads_for_short_rows = 128;

template <class T>
constexpr unsigned held_count = std::is_same_v<T, double> ? 8 : 16;
template <class T>
constexpr unsigned run_length = 16 / sizeof(T);

struct row_layout {
  std::size_t rows, length, stride;
  divider<std::size_t> by_stride;
  unsigned group; ///< Threads for each row: a power of two up to a warp, or else the whole block.
};

/// Calls `visit(index, offset, is_inside)` for each of a thread's runs of `Length` elements in one piece.
template <class T, unsigned Length, class Visit>
void for_each_run(const row_layout& layout, unsigned member, std::size_t piece, const Visit& visit) {
  const auto inside = static_cast<unsigned>(std::min<std::size_t>(layout.length - piece, 1U << 31U));
  const std::size_t stride = Length == 1 ? layout.stride : 1;
#pragma unroll
  for (unsigned index = 0; index < held_count<T>; index += Length) {
    const unsigned position = (index * layout.group) + (member * Length);
    visit(index, (piece + position) * stride, position < inside);
  }
}

template <class T>
using held_values = working<T>[held_count<T>];

/// What lies past the end of the row is minus infinity, whose exponential is zero.
template <class T, unsigned Length>
void load(const row_layout& layout, unsigned member, std::size_t piece, const T* row, held_values<T>& held) {
  for_each_run<T, Length>(layout, member, piece, [&](unsigned index, std::size_t offset, bool is_inside) {
    packed<T, Length> run;
    std::ranges::fill(run.values, static_cast<T>(-std::numeric_limits<working<T>>::infinity()));
    if (is_inside)
      run = *reinterpret_cast<const packed<T, Length>*>(row + offset);
#pragma unroll
    for (unsigned i = 0; i < Length; ++i)
      held[index + i] = widen(run.values[i]);
  });
}

template <class T, unsigned Length>
void store(const row_layout& layout, unsigned member, std::size_t piece, const held_values<T>& held,
           working<T> scale, T* row) {
  for_each_run<T, Length>(layout, member, piece, [&](unsigned index, std::size_t offset, bool is_inside) {
    packed<T, Length> run;
#pragma unroll
    for (unsigned i = 0; i < Length; ++i)
      run.values[i] = static_cast<T>(held[index + i] * scale);
    if (is_inside)
      *reinterpret_cast<packed<T, Length>*>(row + offset) = run;
  });
}

/// Returns the total of a group to each of its threads. `of_warps` is the block's memory for this one call.
template <class T, class Combine>
T reduce_group(T value, unsigned group, T neutral, T (&of_warps)[warp_size], const Combine& combine) {
  const auto across_lanes = [&](unsigned lanes) {
    for (unsigned distance = lanes / 2; distance > 0; distance /= 2)
      value = combine(value, shuffle_xor(value, distance));
  };
  across_lanes(std::min<unsigned>(group, warp_size));
  if (group > warp_size) {
    const unsigned lane = thread_idx().x % warp_size;
    if (lane == 0)
      of_warps[thread_idx().x / warp_size] = value;
    sync_threads();
    value = lane < group / warp_size ? of_warps[lane] : neutral;
    across_lanes(warp_size);
  }
  return value;
}

template <class T, unsigned Length>
void normalise_row(const row_layout& layout, unsigned member, const T* x, T* result) {
  using real = working<T>;
  [[shared]] real largest_of_warps[warp_size];
  [[shared]] real total_of_warps[warp_size];
  const std::size_t piece_length = layout.group * held_count<T>;
  held_values<T> held;

  // Less the largest element so far, no exponential overflows. That starts as a finite number, so that a
  // thread whose elements are all minus infinity gets zeros.
  real largest = std::numeric_limits<real>::lowest();
  const auto exponentiate = [&] {
    real sum = 0;
#pragma unroll
    for (real& value : held)
      sum += value = std::exp(value - largest);
    return sum;
  };
  double total = 0; // A row may be too long for a running sum in float.
  std::size_t piece = 0;
#pragma unroll 1
  for (;; piece += piece_length) {
    load<T, Length>(layout, member, piece, x, held);
    const real before = largest;
#pragma unroll
    for (const real value : held)
      largest = std::fmax(largest, value);
    total = (total * std::exp(before - largest)) + exponentiate();
    if (piece + piece_length >= layout.length)
      break;
  }

  const real row_largest = reduce_group(largest, layout.group, largest, largest_of_warps,
                                        [](real a, real b) { return std::fmax(a, b); });
  const real weight = std::exp(largest - row_largest);
  const real scale = weight / reduce_group(static_cast<real>(total) * weight, layout.group, real{0},
                                           total_of_warps, [](real a, real b) { return a + b; });

  // Backwards, since the last piece is still in registers.
#pragma unroll 1
  for (;;) {
    store<T, Length>(layout, member, piece, held, scale, result);
    if (piece == 0)
      break;
    piece -= piece_length;
    load<T, Length>(layout, member, piece, x, held);
    exponentiate();
  }
}

template <class T, unsigned Length>
[[kernel, launch_bounds(largest_group)]] void softmax_rows(row_layout layout, std::span<const T> x,
                                                           std::span<T> result) {
  const unsigned group_in_block = thread_idx().x / layout.group;
  const std::size_t row = (std::size_t{block_idx().x} * (block_dim().x / layout.group)) + group_in_block;
  if (row >= layout.rows)
    return;
  const std::size_t outer = layout.by_stride.quotient(row);
  const std::size_t start = row + (outer * layout.stride * (layout.length - 1));
  normalise_row<T, Length>(layout, thread_idx().x % layout.group, &x[start], &result[start]);
}

requirements check(const signature& applied) {
  applied.expect_operands(1);
  require_real(applied.operands[0].dtype);
  resolve_axis(applied.options<int>(), applied.operands[0].shape.size());
  return {.result = applied.operands[0]};
}

template <class T>
unsigned group_for(std::size_t length) {
  const std::size_t needed = divide_up(length, held_count<T>);
  if (needed <= warp_size)
    return std::bit_ceil(needed);
  return std::min<std::size_t>(divide_up(needed, warp_size) * warp_size, largest_group);
}

void enqueue(const invocation& call) {
  const shape& extents = call.result_type.shape;
  const std::size_t axis = resolve_axis(call.signature.options<int>(), extents.size());
  const std::size_t length = extents[axis];
  const std::size_t stride = dense_strides(extents)[axis];
  with_real_type(call.result_type.dtype, [&]<class T> {
    const row_layout layout{.rows = call.result_type.size() / length,
                            .length = length,
                            .stride = stride,
                            .by_stride = divider(stride),
                            .group = stride == 1 ? group_for<T>(length) : 1};
    const unsigned threads = layout.group > warp_size ? layout.group : threads_for_short_rows;
    const config grid{.grid = divide_up(layout.rows, threads / layout.group), .block = threads};
    const bool is_in_runs = stride == 1 && length % run_length<T> == 0 && is_aligned(call.operand_data[0]);
    launch_async(call.stream, is_in_runs ? softmax_rows<T, run_length<T>> : softmax_rows<T, 1>, grid, layout,
                 call.operand<T>(0), call.result<T>());
  });
}

} // namespace

void add_softmax(table& operations) { operations.emplace_back("softmax", plans::operation{check, enqueue}); }

} // namespace kernelc::detail::builtin
