// Selection: which elements to keep, and how many kept ones lie before each. Filters, partitions and the set
// operations are made of it.
//
// On a GPU, each warp reads its share of a tile and packs what it keeps into shared memory. A `tile_chain`
// then says how many were kept before, and the warp writes its own behind those.
#pragma once

#include <kernelc/detail/algorithms/scan.hpp>

#include <bit>
#include <numeric>

namespace kernelc::detail::parallel {

[[gnu::always_inline]] inline unsigned count_lanes(unsigned lanes) {
  return static_cast<unsigned>(std::popcount(lanes));
}

[[gnu::always_inline]] inline unsigned count_lanes_before(unsigned lanes) {
  return count_lanes(lanes & ((1U << this_lane()) - 1));
}

/// Has a warp read `count` elements from `begin` on, in rows of one for each lane, with `Batch` rows in
/// flight at once. All lanes call `use(row, exists, is_flagged, ticket)` for each row, with the results of
/// `flag(i)` and `fetch(i)`.
template <unsigned Batch, class Fetch, class Flag, class Use>
[[gnu::always_inline]] inline void read_rows(std::size_t begin, unsigned count, const Fetch& fetch,
                                             const Flag& flag, const Use& use) {
  using ticket = decltype(fetch(begin));
  unsigned row = 0;
  if constexpr (Batch > 1) {
    KERNELC_DETAIL_NO_UNROLL
    for (; (row + Batch) * warp_size <= count; row += Batch) {
      const std::size_t first = begin + row * warp_size + this_lane();
      cell<ticket> tickets[Batch];
      bool flags[Batch];
      KERNELC_DETAIL_UNROLL
      for (unsigned k = 0; k < Batch; ++k)
        tickets[k].set(fetch(first + k * warp_size));
      // A flag that looks at the element before has to test for index 0. Only the first row keeps that
      // branch, and it comes last, so that no other load waits behind it.
      KERNELC_DETAIL_UNROLL
      for (unsigned k = Batch; k-- != 0;) {
        const std::size_t i = first + k * warp_size;
        if (k != 0 && i == 0)
          __builtin_unreachable();
        flags[k] = static_cast<bool>(flag(i));
      }
      KERNELC_DETAIL_UNROLL
      for (unsigned k = 0; k < Batch; ++k)
        use(row + k, true, flags[k], tickets[k].value);
    }
  }
  KERNELC_DETAIL_NO_UNROLL
  for (; row * warp_size < count; ++row) {
    const std::size_t i = begin + row * warp_size + this_lane();
    const bool exists = row * warp_size + this_lane() < count;
    cell<ticket> fetched;
    if (exists)
      fetched.set(fetch(i));
    use(row, exists, exists && static_cast<bool>(flag(i)), fetched.value);
  }
}

/// The host makes one, and a team runs it once. A `Ticket` is a plain value that stands for an element: a
/// copy if that is small, and otherwise its index. Elements that are not plain are slow to test, so `IsHeavy`
/// makes tiles short.
template <class Ticket, bool IsHeavy = false>
class selection {
  static constexpr unsigned batch =
      IsHeavy ? 1 : least<unsigned>(tuning::select_batch_bytes / sizeof(Ticket), 16);
  static constexpr unsigned rows = IsHeavy ? 4 : tuning::select_batches * batch;

public:
  static constexpr unsigned blocks = tuning::select_blocks;
  static constexpr unsigned tile_size = rows * block_threads;

  selection(call_base& call, std::size_t count) : range_(count, 4 * call.processors(), 4096) {
    if (in_blocks(call)) {
      chain_ = call.zeroed_scratch<posted<std::size_t>>(tile_chain<std::size_t>::size_for(tiles()));
    } else {
      flags_ = call.scratch<bool>(count);
      kept_in_part_ = call.scratch<std::size_t>(range_.parts);
    }
  }

  team_needs needs() const {
    return {.threads = tiles() * block_threads, .shared_bytes = tile_size * sizeof(Ticket)};
  }

  /// Calls `keeps(i)` once for each element, and then `put(rank, fetch(i))` for each that is kept, where
  /// `rank` is the number of those before it. `put_rest`, if given, does the same for the others. Sets `kept`
  /// to the number kept, unless there are no elements.
  template <class Keeps, class Fetch, class Put, class... PutRest>
  [[gnu::always_inline]] void run(team& team, std::size_t& kept, const Keeps& keeps, const Fetch& fetch,
                                  const Put& put, const PutRest&... put_rest) const {
    if (in_blocks())
      team.each_tile(tiles(),
                     [&](std::size_t tile) { run_tile(tile, kept, keeps, fetch, put, put_rest...); });
    else
      run_in_parts(team, kept, keeps, fetch, put, put_rest...);
  }

private:
  std::size_t tiles() const { return divide_up(range_.count, tile_size); }

  template <class Keeps, class Fetch, class Put, class... PutRest>
  [[gnu::always_inline]] void run_tile(std::size_t tile, std::size_t& kept, const Keeps& keeps,
                                       const Fetch& fetch, const Put& put, const PutRest&... put_rest) const {
    const tile_place<rows> place(tile, range_.count);
    // The kept ones fill this from its start, and the rest from its end backwards.
    cell<Ticket>* packed = shared_memory<cell<Ticket>>() + this_warp() * place.warp_capacity;
    unsigned in_warp = 0;
    parallel::read_rows<batch>(
        place.warp_begin, place.warp_count, fetch, keeps,
        [&](unsigned row, bool exists, bool is_kept, const Ticket& ticket) {
          const unsigned lanes = ballot(is_kept);
          const unsigned rank = in_warp + count_lanes_before(lanes);
          if (is_kept || (exists && sizeof...(PutRest) != 0))
            packed[is_kept ? rank : place.warp_capacity - 1 - (row * warp_size + this_lane() - rank)].set(
                ticket);
          in_warp += count_lanes(lanes);
        });

    running<std::size_t> before = {0, false};
    tile_chain<std::size_t>(chain_, tiles())
        .append_before_warp(before, tile, std::size_t{in_warp}, this_lane() == 0, block_warps, std::plus<>());
    const std::size_t first_rank = before.total.value;
    KERNELC_DETAIL_UNROLL_BY_4
    for (unsigned k = this_lane(); k < in_warp; k += warp_size)
      put(first_rank + k, packed[k].value);
    if constexpr (sizeof...(PutRest) != 0) {
      KERNELC_DETAIL_UNROLL_BY_4
      for (unsigned k = this_lane(); k < place.warp_count - in_warp; k += warp_size)
        (put_rest(place.warp_begin - first_rank + k, packed[place.warp_capacity - 1 - k].value), ...);
    }
    if (tile + 1 == tiles() && this_thread() == block_threads - 1)
      kept = first_rank + in_warp;
  }

  template <class Keeps, class Fetch, class Put, class... PutRest>
  void run_in_parts(team& team, std::size_t& kept, const Keeps& keeps, const Fetch& fetch, const Put& put,
                    const PutRest&... put_rest) const {
    team.each_part(range_.parts, [&](std::size_t part) {
      std::size_t in_part = 0;
      for (std::size_t i = range_.begin(part), end = range_.end(part); i < end; ++i)
        in_part += flags_[i] = static_cast<bool>(keeps(i));
      kept_in_part_[part] = in_part;
    });
    team.each_part(range_.parts, [&](std::size_t part) {
      std::size_t rank = std::accumulate(kept_in_part_, kept_in_part_ + part, std::size_t{0});
      for (std::size_t i = range_.begin(part), end = range_.end(part); i < end; ++i) {
        Ticket ticket = fetch(i);
        if (flags_[i])
          put(rank++, ticket);
        else
          (put_rest(i - rank, ticket), ...);
      }
      if (part + 1 == range_.parts)
        kept = rank;
    });
  }

  partition_of range_;
  posted<std::size_t>* chain_ = nullptr;
  bool* flags_ = nullptr;
  std::size_t* kept_in_part_ = nullptr;
};

} // namespace kernelc::detail::parallel
