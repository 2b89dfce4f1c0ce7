// The reduction of runs of equal keys: a selection of the runs' starts, and a scan that begins again at each.
//
// On a GPU, plain values are read once. Each warp packs the keys that start a run into shared memory, and
// stages the values. Each lane then adds up some neighbouring values, and leaves beside each start the total
// that ends there. Only a lane's first such total lacks something: what came before the lane, which a
// `tile_chain` tells.
#pragma once

#include <kernelc/detail/algorithms/select.hpp>
#include <kernelc/detail/algorithms/views.hpp>

#include <bit>

namespace kernelc::detail::parallel {

/// Of a stretch of elements: how many runs start in it, and the total since the last start.
template <class T>
struct run_total {
  std::size_t starts;
  T value;
};

template <class Keys, class T>
struct run_tile {
  struct element {
    fetched<Keys> key;
    T value;
  };

  static constexpr unsigned items =
      odd_count<std::byte[sizeof(fetched<Keys>) + sizeof(T)]>(tuning::by_key_bytes, tuning::by_key_bytes / 8);
  static constexpr unsigned batch = !fetched<Keys>::is_held ? 1
                                    : items % 3 == 0        ? items / 3
                                    : items % 5 == 0        ? 5
                                                            : least(items, 7);
  static constexpr unsigned size = items * block_threads;

  struct warp_memory {
    cell<fetched<Keys>> keys[items * warp_size]; ///< Of the starts.
    cell<T> values[items * warp_size];           ///< In the end, the total that ends at each start.
    unsigned starts[items + 1];                  ///< A bit for each element.
  };

  template <class Starts, class Values, class Combine, class PutKey, class PutTotal>
  [[gnu::always_inline]] static void
  reduce(std::size_t tile, std::size_t count, const tile_chain<run_total<T>>& chain, const Keys& keys,
         const Starts& starts_run, const Values& values, const Combine& combine, const PutKey& put_key,
         const PutTotal& put_total, std::size_t& runs) {
    const tile_place<items> place(tile, count);
    warp_memory& shared = shared_memory<warp_memory>()[this_warp()];
    const unsigned in_warp = stage(shared, place, starts_run, [&](std::size_t i) {
      return element{fetched<Keys>::at(keys, i), static_cast<T>(values[i])};
    });

    const unsigned own_count = place.own_count();
    const unsigned starts = own_starts(shared, own_count);
    const unsigned first_start = sum_before_lane(count_lanes(starts));
    const cell<run_total<T>> own = add_up_lane(shared, own_count, starts, first_start, combine);

    auto join = [&](run_total<T>& a, run_total<T>& b) {
      return run_total<T>{a.starts + b.starts,
                          b.starts != 0 ? b.value : static_cast<T>(combine(a.value, b.value))};
    };
    running<run_total<T>> prefix;
    const cell<run_total<T>> before = parallel::scan_totals(prefix, own, chain, tile, place, join);
    const std::size_t first_rank = prefix.is_empty ? 0 : prefix.total.value.starts;
    if (own_count != 0) {
      if (this_lane() != 0)
        prefix.append(before.value, join);
      if (starts != 0 && !prefix.is_empty) {
        cell<T>& ending = shared.values[first_start];
        ending.set((starts & 1) != 0 ? prefix.total.value.value
                                     : static_cast<T>(combine(prefix.total.value.value, ending.value)));
      }
      if (place.warp_begin + this_lane() * items + own_count == count) {
        prefix.append(own.value, join);
        runs = prefix.total.value.starts;
        put_total(prefix.total.value.starts - 1, prefix.total.value.value);
      }
    }
    sync_lanes();
    KERNELC_DETAIL_NO_UNROLL
    for (unsigned k = this_lane(); k < in_warp; k += warp_size) {
      put_key(first_rank + k, shared.keys[k].value.get(keys));
      if (first_rank + k != 0)
        put_total(first_rank + k - 1, shared.values[k].value);
    }
  }

private:
  /// Returns how many runs start in this warp's share.
  template <class Starts, class Fetch>
  [[gnu::always_inline]] static unsigned stage(warp_memory& shared, const tile_place<items>& place,
                                               const Starts& starts_run, const Fetch& fetch) {
    unsigned in_warp = 0;
    parallel::read_rows<batch>(place.warp_begin, place.warp_count, fetch, starts_run,
                               [&](unsigned row, bool exists, bool is_start, const element& next) {
                                 const unsigned lanes = ballot(is_start);
                                 if (is_start)
                                   shared.keys[in_warp + count_lanes_before(lanes)].set(next.key);
                                 if (exists)
                                   shared.values[row * warp_size + this_lane()].set(next.value);
                                 if (this_lane() == 0)
                                   shared.starts[row] = lanes;
                                 in_warp += count_lanes(lanes);
                               });
    sync_lanes();
    return in_warp;
  }

  /// Bit n says whether this lane's element n starts a run.
  [[gnu::always_inline]] static unsigned own_starts(const warp_memory& shared, unsigned own_count) {
    const unsigned first = this_lane() * items;
    const std::uint64_t bits =
        shared.starts[first / warp_size] | std::uint64_t{shared.starts[first / warp_size + 1]} << 32;
    return static_cast<unsigned>(bits >> first % warp_size) & ((1U << own_count) - 1);
  }

  template <class Combine>
  [[gnu::always_inline]] static cell<run_total<T>> add_up_lane(warp_memory& shared, unsigned own_count,
                                                               unsigned starts, unsigned first_start,
                                                               const Combine& combine) {
    cell<T> own[items];
    KERNELC_DETAIL_UNROLL
    for (unsigned k = 0; k < items; ++k)
      own[k].set(shared.values[this_lane() * items + k].value);
    sync_warp();
    cell<T>* ending = shared.values + first_start + (starts & 1);
    cell<T> total = own[0].value;
    KERNELC_DETAIL_UNROLL
    for (unsigned k = 1; k < items; ++k) {
      const bool is_start = (starts >> k & 1) != 0;
      if (is_start)
        ending++->set(total.value);
      if (k < own_count)
        total.set(is_start ? own[k].value : static_cast<T>(combine(total.value, own[k].value)));
    }
    return run_total<T>{count_lanes(starts), total.value};
  }
};

/// Calls `put_key(run, key)` and `put_total(run, total)` for each run of equal keys. Returns their number.
template <class T, class Keys, class Values, class Combine, class PutKey, class PutTotal>
std::size_t reduce_runs(device_call& call, std::size_t count, Keys keys, Values values, Combine combine,
                        PutKey put_key, PutTotal put_total) {
  constexpr bool can_use_tiles = plain<run_total<T>>;
  const bool uses_tiles = can_use_tiles && in_blocks(call);
  const selection<std::size_t, true> starts(call, uses_tiles ? 0 : count);
  auto* begins = call.scratch<std::size_t>(uses_tiles ? 0 : count);
  team_needs needs = starts.needs();
  std::size_t tiles = 0;
  posted<run_total<T>>* chain = nullptr;
  if constexpr (can_use_tiles) {
    if (uses_tiles) {
      tiles = divide_up(count, run_tile<Keys, T>::size);
      chain = call.zeroed_scratch<posted<run_total<T>>>(tile_chain<T>::size_for(tiles));
      needs = {.threads = tiles * block_threads,
               .shared_bytes = block_warps * sizeof(typename run_tile<Keys, T>::warp_memory)};
    }
  }
  std::size_t runs = 0;
  call.run<tuning::by_key_blocks>(needs, [=, &runs](team& team) {
    auto starts_run = [&](std::size_t i) { return i == 0 || !(keys[i - 1] == keys[i]); };
    if constexpr (can_use_tiles)
      if (in_blocks())
        return team.each_tile(tiles, [&](std::size_t tile) {
          run_tile<Keys, T>::reduce(tile, count, {chain, tiles}, keys, starts_run, values, combine, put_key,
                                    put_total, runs);
        });
    // Each run is left to one thread.
    starts.run(
        team, runs, starts_run, [](std::size_t i) { return i; },
        [&](std::size_t run, std::size_t i) {
          begins[run] = i;
          put_key(run, keys[i]);
        });
    const partition_of range(runs, in_blocks() ? runs : 4096, 1);
    team.each_part(range.parts, [&](std::size_t part) {
      for (std::size_t run = range.begin(part); run < range.end(part); ++run) {
        T total = parallel::fold<T>(begins[run], run + 1 < range.count ? begins[run + 1] : count, combine,
                                    [&](std::size_t i) -> decltype(auto) { return values[i]; });
        put_total(run, std::move(total));
      }
    });
  });
  return runs;
}

} // namespace kernelc::detail::parallel
