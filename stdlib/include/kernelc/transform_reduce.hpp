// A reduction that keeps its operands in order. Each part of the range is reduced on the device, and the
// parts are then combined from left to right.
#pragma once

#include <kernelc/parallel_for.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace kernelc {
namespace detail {

/// A lane takes this many neighbours at a time: for floats, one 16-byte load.
inline constexpr unsigned reduction_run = 4;
/// And this many such runs before it shuffles, so that their loads are in flight together.
inline constexpr unsigned reduction_depth = reduction_tile / (warp_size * reduction_run);

struct reduction_plan {
  bool uses_warps = false;
  std::size_t stride = 0; ///< Operands for each warp, or else for each thread.
  std::size_t parts = 0;
};

reduction_plan plan_reduction(std::uint64_t count, bool can_use_warps);

/// Keeps a vector of them from being `std::vector<bool>`.
template <class T>
struct partial {
  T value;
};

template <class T>
concept reducible_in_warps = std::is_trivially_copyable_v<T> && sizeof(T) <= 64;

/// Leaves the combination of the first `lanes` values in lane 0. Only true neighbours are ever combined.
template <class T, class Combine>
[[gnu::always_inline]] inline T reduce_lanes(T value, unsigned lanes, Combine& combine) {
  const unsigned lane = thread_idx().x % warp_size;
  for (unsigned distance = 1; distance < warp_size; distance *= 2) {
    T next = kernelc::shuffle_down(value, distance);
    if (lane % (2 * distance) == 0 && lane + distance < lanes)
      value = static_cast<T>(combine(value, next));
  }
  return value;
}

template <class T, class Combine, class Term>
[[gnu::always_inline]] inline T reduce_run(std::size_t first, Combine& combine, Term& term) {
  T value = static_cast<T>(term(std::size_t{first}));
  for (unsigned i = 1; i < reduction_run; ++i) {
    T next = static_cast<T>(term(first + i));
    value = static_cast<T>(combine(value, next));
  }
  return value;
}

/// A block for each part, and `tiles` consecutive tiles for each warp. `filler` stands where nothing is read.
template <class T, class Combine, class Term>
KERNELC_KERNEL void reduce_in_warps(std::size_t count, std::size_t tiles, const T& filler, Combine combine,
                                    Term term, std::span<partial<T>> parts) {
  const unsigned lane = thread_idx().x % warp_size;
  const unsigned warp = thread_idx().x / warp_size;
  const std::size_t stride = tiles * reduction_tile;
  const std::size_t block_begin = std::size_t{block_idx().x} * reduction_warps * stride;
  const std::size_t begin = block_begin + warp * stride;
  const std::size_t end = begin + stride < count ? begin + stride : count;

  T total = filler;
  auto append = [&](T value, bool is_first) {
    if (lane == 0)
      total = is_first ? value : static_cast<T>(combine(total, value));
  };
  // Counted in tiles, so that the optimiser sees each run's alignment.
  const std::size_t first_tile = begin / reduction_tile;
  std::size_t tile = first_tile;
  for (; tile < end / reduction_tile; ++tile) {
    auto run = [&](unsigned depth) {
      return detail::reduce_run<T>(tile * reduction_tile + (depth * warp_size + lane) * reduction_run,
                                   combine, term);
    };
    const T runs[reduction_depth] = {run(0), run(1), run(2), run(3)};
    for (unsigned depth = 0; depth < reduction_depth; ++depth)
      append(detail::reduce_lanes(runs[depth], warp_size, combine), depth == 0 && tile == first_tile);
  }
  for (std::size_t next = tile * reduction_tile; next < end; next += warp_size) {
    const unsigned lanes = end - next < warp_size ? static_cast<unsigned>(end - next) : warp_size;
    append(detail::reduce_lanes(lane < lanes ? static_cast<T>(term(next + lane)) : filler, lanes, combine),
           next == begin);
  }

  struct stored {
    alignas(T) unsigned char bytes[sizeof(T)];
  };
  KERNELC_SHARED stored totals[reduction_warps];
  if (lane == 0)
    totals[warp] = __builtin_bit_cast(stored, total);
  sync_threads();
  if (thread_idx().x != 0)
    return;
  for (unsigned i = 1; i < reduction_warps && block_begin + i * stride < count; ++i)
    append(__builtin_bit_cast(T, totals[i]), false);
  parts[block_idx().x].value = total;
}

/// A thread for each part: for types that cannot be shuffled, and for the CPU, whose shuffles are slow.
template <class T, class Combine, class Term>
KERNELC_KERNEL void reduce_in_threads(std::size_t count, std::size_t stride, Combine combine, Term term,
                                      std::span<partial<T>> parts) {
  const std::size_t part = global_id();
  if (part >= parts.size())
    return;
  const std::size_t begin = part * stride;
  const std::size_t end = count - begin > stride ? begin + stride : count;
  T total = static_cast<T>(term(std::size_t{begin}));
  for (std::size_t i = begin + 1; i < end; ++i) {
    T next = static_cast<T>(term(std::size_t{i}));
    total = static_cast<T>(combine(total, next));
  }
  parts[part].value = std::move(total);
}

template <class T, class Combine>
KERNELC_KERNEL void combine_parts(T& total, Combine combine, std::span<partial<T>> parts) {
  for (partial<T>& part : parts)
    total = static_cast<T>(combine(total, part.value));
}

template <class T, class Combine, class Term>
T reduce(std::size_t count, const reduction_plan& plan, T total, Combine combine, Term term) {
  std::vector<partial<T>> parts(plan.parts, partial<T>{total});
  if constexpr (reducible_in_warps<T>)
    if (plan.uses_warps)
      kernelc::launch(reduce_in_warps<T, Combine, Term>,
                      {.grid = plan.parts, .block = reduction_warps * warp_size}, count,
                      plan.stride / reduction_tile, total, combine, term, kernelc::out(parts));
  if (!plan.uses_warps)
    kernelc::launch(reduce_in_threads<T, Combine, Term>, cover(plan.parts, warp_size), count, plan.stride,
                    combine, term, kernelc::out(parts));

  // An operation with state may refer to device memory, which only a kernel can read.
  using operation = std::remove_cvref_t<Combine>;
  if constexpr (std::is_empty_v<operation> || std::is_pointer_v<operation>) {
    for (partial<T>& part : parts)
      total = static_cast<T>(combine(total, part.value));
  } else {
    kernelc::launch(combine_parts<T, Combine>, {.grid = plan.parts != 0 ? 1 : 0, .block = 1}, total, combine,
                    parts);
  }
  return total;
}

} // namespace detail

/// `init op term(0) op ... op term(count - 1)`. `combine` must be associative, but need not be commutative.
template <class T, class Combine, class Term>
  requires std::is_invocable_v<Term&, std::size_t> && std::is_invocable_v<Combine&, T&, T&>
T transform_reduce(detail::extents<1> count, T init, Combine&& combine, Term&& term) {
  detail::require_kernelc<std::decay_t<Term>>();
  return detail::reduce<T, detail::callable_argument<Combine, T&, T&>,
                        detail::callable_argument<Term, std::size_t>>(
      count.counts[0], detail::plan_reduction(count.counts[0], detail::reducible_in_warps<T>),
      std::move(init), combine, term);
}

} // namespace kernelc
