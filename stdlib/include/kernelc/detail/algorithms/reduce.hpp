// Reductions and searches. A range is cut into parts whose bounds depend only on its length and on the kind
// of device, so floating-point results repeat.
#pragma once

#include <kernelc/detail/algorithms/call.hpp>
#include <kernelc/detail/algorithms/tiles.hpp>

#include <memory>
#include <utility>

namespace kernelc::detail::parallel {

/// A range cut into parts of one size, apart from the last.
struct partition_of {
  std::size_t count;
  std::size_t size;
  std::size_t parts;

  /// Into at most `most` parts, whose size is a multiple of `unit`.
  constexpr partition_of(std::size_t length, std::size_t most, std::size_t unit)
      : count(length), size(divide_up(length, most * unit) * unit),
        parts(size != 0 ? divide_up(length, size) : 0) {}

  constexpr std::size_t begin(std::size_t part) const { return part * size; }
  constexpr std::size_t end(std::size_t part) const { return least((part + 1) * size, count); }
};

/// Combines `next` into `total`. Both are given up, so that `+` appends to a string rather than copying it.
template <class T, class Combine>
void absorb(T& total, T& next, const Combine& combine) {
  if constexpr (!bitwise<T> && std::is_invocable_v<const Combine&, T, T>)
    total = static_cast<T>(combine(std::move(total), std::move(next)));
  else
    total = static_cast<T>(combine(total, next));
}

/// `term(begin) op ... op term(end - 1)` in one thread, of at least one term.
template <class T, class Combine, class Term>
T fold(std::size_t begin, std::size_t end, const Combine& combine, const Term& term) {
  T total = static_cast<T>(term(begin));
  for (std::size_t i = begin + 1; i < end; ++i) {
    T next = static_cast<T>(term(i));
    parallel::absorb(total, next, combine);
  }
  return total;
}

/// Combines the totals that the last of each warp's first `lanes` lanes has. The result is in thread 0.
template <class T, class Combine>
[[gnu::always_inline]] inline void fold_warps(cell<T>& total, unsigned lanes, unsigned warps,
                                              const Combine& combine) {
  KERNELC_SHARED in_words<T> totals[block_warps];
  if (this_lane() + 1 == lanes)
    totals[this_warp()] = in_words<T>::of(total.value);
  sync_block();
  if (this_thread() == 0)
    total.set(parallel::fold<T>(0, warps, combine, [&](std::size_t warp) { return totals[warp].value(); }));
}

/// A block's `fold`, with the result in thread 0. Each warp takes a stretch, and in it each lane a few
/// neighbours.
template <class T, class Combine, class Term>
[[gnu::always_inline]] inline cell<T> fold_in_block(std::size_t begin, std::size_t end,
                                                    const Combine& combine, const Term& term) {
  constexpr unsigned run = 4;
  const partition_of stretches(end - begin, block_warps, run * warp_size);
  const std::size_t stop = begin + stretches.end(this_warp());
  running<T> total;
  KERNELC_DETAIL_NO_UNROLL
  for (std::size_t next = begin + stretches.begin(this_warp()); next < stop; next += run * warp_size) {
    const auto lanes = static_cast<unsigned>(divide_up(count_below(stop, next, run * warp_size), run));
    const std::size_t mine = next + this_lane() * run;
    cell<T> value;
    if (mine + run <= stop)
      value.set(parallel::fold<T>(0, run, combine,
                                  [&](std::size_t k) -> decltype(auto) { return term(mine + k); }));
    else if (mine < stop)
      value.set(parallel::fold<T>(mine, stop, combine, term));
    parallel::scan_in_warp(value, lanes, combine);
    T last = parallel::from_lane(value.value, lanes - 1);
    if (this_lane() == 0)
      total.append(last, combine);
  }
  parallel::fold_warps(total.total, total.is_empty ? 0 : 1, static_cast<unsigned>(stretches.parts), combine);
  return total.total;
}

/// Sets `total` to `start(total) op term(0) op ... op term(count - 1)`, keeping the operands in order.
template <class T, class Start, class Combine, class Term>
void reduce_in_order(device_call& call, std::size_t count, T& total, Start start, Combine combine,
                     Term term) {
  const partition_of range = !in_blocks(call) ? partition_of(count, 1024, 2048)
                             : plain<T>       ? partition_of(count, 2048, 4 * block_threads)
                                              : partition_of(count, 32768, 8);
  T* totals = call.scratch<T>(range.parts);
  call.run({.threads = count / 4}, [=, &total](team& team) {
    auto finish = [&](T& all) {
      start(total);
      parallel::absorb(total, all, combine);
    };
    if constexpr (plain<T>) {
      if (in_blocks() && count != 0) {
        team.each_tile(range.parts, [&](std::size_t part) {
          const cell<T> folded =
              parallel::fold_in_block<T>(range.begin(part), range.end(part), combine, term);
          if (this_thread() == 0)
            ::new (totals + part) T(folded.value);
        });
        team.each_tile(1, [&](std::size_t) {
          cell<T> folded =
              parallel::fold_in_block<T>(0, range.parts, combine, [&](std::size_t k) { return totals[k]; });
          if (this_thread() == 0)
            finish(folded.value);
        });
        return;
      }
    }
    if (!plain<T> || !in_blocks()) {
      team.each_part(range.parts, [&](std::size_t part) {
        ::new (totals + part) T(parallel::fold<T>(range.begin(part), range.end(part), combine, term));
      });
      constexpr std::size_t fan_in = 32;
      for (std::size_t stride = 1; stride < range.parts; stride *= fan_in)
        team.each_part(divide_up(range.parts, stride * fan_in), [&](std::size_t group) {
          const std::size_t first = group * stride * fan_in;
          KERNELC_DETAIL_NO_UNROLL
          for (std::size_t k = first + stride; k < least(first + stride * fan_in, range.parts); k += stride) {
            parallel::absorb(totals[first], totals[k], combine);
            std::destroy_at(totals + k);
          }
        });
    }
    team.each_part(1, [&](std::size_t) {
      if (count == 0)
        return start(total);
      finish(totals[0]);
      std::destroy_at(totals);
    });
  });
}

/// The `combine` of `reduce_in_any_order` for a sum.
struct adding {
  auto operator()(auto a, auto b, auto) const { return a + b; }
};

/// Calls `finish(total)` on the device, for an operation that commutes, which lets neighbouring threads read
/// neighbouring terms. Each thread starts from `neutral()`, and meets its own terms in order.
/// `combine` is told by a third argument, `std::true_type` or `std::false_type`, whether its second comes
/// later.
template <class Neutral, class Combine, class Term, class Finish>
void reduce_in_any_order(device_call& call, std::size_t count, Neutral neutral, Combine combine, Term term,
                         Finish finish) {
  using total_type = decltype(neutral());
  const partition_of range(count, 4096, 8 * block_threads);
  total_type* totals = call.scratch<total_type>(range.parts);
  call.run({.threads = count / 8}, [=](team& team) {
    // The result is in thread 0.
    auto fold_part = [&](std::size_t begin, std::size_t end, const auto& term_at, auto is_in_order) {
      cell<total_type> total = neutral();
      const std::size_t threads = in_blocks() ? block_threads : 1;
      auto add = [&](std::size_t i) {
        auto next = static_cast<total_type>(term_at(i));
        total.set(static_cast<total_type>(combine(total.value, next, is_in_order)));
      };
      if (!in_blocks()) {
        for (std::size_t i = begin; i < end; ++i)
          add(i);
        return total;
      }
      KERNELC_DETAIL_UNROLL_BY_8
      for (std::size_t i = begin + this_thread(); i < end; i += threads)
        add(i);
      auto join = [&](total_type& a, total_type& b) { return combine(a, b, std::false_type()); };
      parallel::scan_in_warp(total, warp_size, join);
      parallel::fold_warps(total, warp_size, block_warps, join);
      return total;
    };
    team.each_tile(range.parts, [&](std::size_t part) {
      const cell<total_type> total = fold_part(range.begin(part), range.end(part), term, std::true_type());
      if (this_thread() == 0)
        ::new (totals + part) total_type(total.value);
    });
    team.each_tile(1, [&](std::size_t) {
      cell<total_type> total =
          fold_part(0, range.parts, [&](std::size_t part) { return totals[part]; }, std::false_type());
      if (this_thread() == 0)
        finish(total.value);
    });
  });
}

/// The first `i` below `count` for which `holds(i)`, or `count`. Tiles after a match are skipped.
template <class Condition>
std::size_t find_first(device_call& call, std::size_t count, Condition holds) {
  constexpr unsigned per_thread = 32;
  constexpr unsigned tile_size = per_thread * block_threads;
  std::size_t first = count;
  if (count != 0)
    call.run({.threads = count / per_thread}, [=, &first](team& team) {
      team.each_tile(divide_up(count, tile_size), [&](std::size_t tile) {
        const std::size_t end = least((tile + 1) * tile_size, load_relaxed(first));
        std::size_t found = count;
        if (in_blocks()) {
          // Without an early exit, several loads are in flight.
          KERNELC_DETAIL_UNROLL_BY_8
          for (std::size_t i = tile * tile_size + this_thread(); i < end; i += block_threads)
            found = holds(i) ? least(found, i) : found;
        } else {
          for (std::size_t i = tile * tile_size; i < end && found == count; ++i)
            found = holds(i) ? i : count;
        }
        if (found != count && found < load_relaxed(first))
          atomic_min(first, found);
      });
    });
  return first;
}

} // namespace kernelc::detail::parallel
