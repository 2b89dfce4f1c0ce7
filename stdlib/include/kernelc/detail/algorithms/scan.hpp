// Scans. On a GPU, plain values are read once: a tile is staged in shared memory, each thread takes a few
// neighbours of it, and a `tile_chain` says what came before. Otherwise each thread takes a part of the
// range.
#pragma once

#include <kernelc/detail/algorithms/reduce.hpp>

#include <bit>
#include <optional>

namespace kernelc::detail::parallel {

/// Where a thread stands in a tile of `Items` values for each thread.
template <unsigned Items>
struct tile_place {
  static constexpr unsigned warp_capacity = Items * warp_size;
  static constexpr unsigned tile_size = Items * block_threads;

  std::size_t warp_begin;
  unsigned warp_count; ///< How many values this warp has.
  unsigned warps;      ///< How many warps have any.

  [[gnu::always_inline]] tile_place(std::size_t tile, std::size_t count) {
    const unsigned in_tile = count_below(count, tile * tile_size, tile_size);
    warp_begin = tile * tile_size + this_warp() * warp_capacity;
    warp_count = count_below(in_tile, this_warp() * warp_capacity, warp_capacity);
    warps = (in_tile + warp_capacity - 1) / warp_capacity;
  }

  // Where each lane takes `Items` neighbours: how many lanes have any, and how many this one has.
  unsigned lanes() const { return (warp_count + Items - 1) / Items; }
  unsigned own_count() const { return count_below(warp_count, this_lane() * Items, Items); }
};

/// Appends to `prefix` all that lies before this warp. Returns the total of the lanes before this one.
template <class T, unsigned Items, class Combine>
[[gnu::always_inline]] inline cell<T> scan_totals(running<T>& prefix, cell<T> own, const tile_chain<T>& chain,
                                                  std::size_t tile, const tile_place<Items>& place,
                                                  const Combine& combine) {
  parallel::scan_in_warp(own, place.lanes(), combine);
  sync_lanes();
  const in_words<T> before = kernelc::shuffle_up(in_words<T>::of(own.value), 1);
  chain.append_before_warp(prefix, tile, own, this_lane() + 1 == place.lanes(), place.warps, combine);
  cell<T> result;
  __builtin_memcpy(static_cast<void*>(&result), &before, sizeof(T));
  return result;
}

template <class T>
inline constexpr unsigned scan_items = odd_count<T>(tuning::scan_bytes, 31);

template <bool IsInclusive, class T, class Combine, class Term, class Out>
[[gnu::always_inline]] inline void scan_tile(std::size_t tile, std::size_t count, const tile_chain<T>& chain,
                                             const std::optional<T>& init, const Combine& combine,
                                             const Term& term, const Out& out) {
  constexpr unsigned items = scan_items<T>;
  const tile_place<items> place(tile, count);
  T* staged = shared_memory<T>() + this_warp() * place.warp_capacity;
  parallel::stage_in_warp<items>(staged, place.warp_count,
                                 [&](unsigned k) { return static_cast<T>(term(place.warp_begin + k)); });

  T* own = staged + this_lane() * items;
  const unsigned own_count = place.own_count();
  cell<T> total;
  if (own_count != 0)
    total.set(own[0]);
  KERNELC_DETAIL_UNROLL_BY_8
  for (unsigned k = 1; k < own_count; ++k)
    total.set(static_cast<T>(combine(total.value, own[k])));

  running<T> prefix;
  if (init)
    prefix.append(*init, combine);
  const cell<T> before = parallel::scan_totals(prefix, total, chain, tile, place, combine);
  if (this_lane() != 0 && own_count != 0)
    prefix.append(before.value, combine);
  // Only an inclusive scan may have nothing before its first value, which then stays as it is.
  const unsigned first = prefix.is_empty ? 1 : 0;
  if (prefix.is_empty && own_count != 0)
    prefix.total.set(own[0]);
  KERNELC_DETAIL_UNROLL_BY_8
  for (unsigned k = first; k < own_count; ++k) {
    const T next = static_cast<T>(combine(prefix.total.value, own[k]));
    own[k] = IsInclusive ? next : prefix.total.value;
    prefix.total.set(next);
  }
  sync_lanes();
  KERNELC_DETAIL_UNROLL_BY_8
  for (unsigned k = this_lane(); k < place.warp_count; k += warp_size)
    out[place.warp_begin + k] = T(staged[k]);
}

/// The first part is scanned while the others are only totalled, so two threads read a third of the range
/// twice.
template <bool IsInclusive, class T, class Combine, class Term, class Out>
void scan_in_parts(team& team, const partition_of& range, T* totals, const std::optional<T>& init,
                   const Combine& combine, const Term& term, const Out& out) {
  auto scan_from = [&](T total, std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      T next = static_cast<T>(term(i));
      next = static_cast<T>(combine(total, next));
      if constexpr (IsInclusive)
        out[i] = next;
      else
        out[i] = std::move(total);
      total = std::move(next);
    }
    return total;
  };
  const std::size_t later_parts = range.parts - 1;
  team.each_part(later_parts != 0 ? later_parts : 1, [&](std::size_t part) {
    if (part != 0) {
      ::new (totals + part) T(parallel::fold<T>(range.begin(part), range.end(part), combine, term));
      return;
    }
    T first = init ? *init : static_cast<T>(term(0));
    if (!init)
      out[0] = first;
    T total = scan_from(std::move(first), init ? 0 : 1, range.end(0));
    if (later_parts != 0)
      ::new (totals) T(std::move(total));
  });
  team.each_part(1, [&](std::size_t) {
    KERNELC_DETAIL_NO_UNROLL
    for (std::size_t part = 1; part < later_parts; ++part)
      totals[part] = static_cast<T>(combine(totals[part - 1], totals[part]));
  });
  team.each_part(later_parts, [&](std::size_t part) {
    scan_from(std::move(totals[part]), range.begin(part + 1), range.end(part + 1));
    std::destroy_at(totals + part);
  });
}

/// Sets `out[i]` to `init op term(0) op ...`, up to and with or without `term(i)`.
template <bool IsInclusive, class T, class Combine, class Term, class Out>
void scan(device_call& call, std::size_t count, const std::optional<T>& init, Combine combine, Term term,
          Out out) {
  if (count == 0)
    return;
  const bool uses_tiles = plain<T> && in_blocks(call);
  constexpr std::size_t tile_size = scan_items<T> * block_threads;
  const std::size_t tiles = divide_up(count, tile_size);
  // One thread combines the parts' totals, so a GPU gets about as many parts as each has values.
  const partition_of range = in_blocks(call)
                                 ? partition_of(count, std::size_t{2} << std::bit_width(count) / 2, 1)
                                 : partition_of(count, call.processors() + 1, 4096);
  T* totals = call.scratch<T>(uses_tiles ? 0 : range.parts);
  auto* chain = call.zeroed_scratch<posted<T>>(uses_tiles ? tile_chain<T>::size_for(tiles) : 0);
  const team_needs needs = {.threads = (uses_tiles || !in_blocks(call) ? tiles * block_threads : range.parts),
                            .shared_bytes = uses_tiles ? tile_size * sizeof(T) : 0};
  call.run<tuning::scan_blocks>(needs, [=, &init](team& team) {
    if constexpr (plain<T>)
      if (in_blocks())
        return team.each_tile(tiles, [&](std::size_t tile) {
          parallel::scan_tile<IsInclusive>(tile, count, tile_chain<T>(chain, tiles), init, combine, term,
                                           out);
        });
    parallel::scan_in_parts<IsInclusive>(team, range, totals, init, combine, term, out);
  });
}

} // namespace kernelc::detail::parallel
