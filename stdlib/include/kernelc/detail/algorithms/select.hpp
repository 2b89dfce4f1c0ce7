// Selection: which elements to keep, and how many kept ones lie before each. Filters, partitions, the set
// operations and the reduction by key are made of it.
#pragma once

#include <kernelc/detail/algorithms/scan.hpp>
#include <kernelc/detail/algorithms/views.hpp>

#include <bit>

namespace kernelc::detail::parallel {

[[gnu::always_inline]] inline unsigned count_lanes_before(unsigned lanes) {
  return static_cast<unsigned>(std::popcount(lanes & ((1U << this_lane()) - 1)));
}

/// A warp's elements of a tile, with neighbours in neighbouring lanes, and a flag for each.
template <class View, unsigned Items>
struct flagged_elements {
  cell<fetched<View>> elements[Items];
  unsigned flags = 0; ///< Bit n is for this lane's element n.

  template <class Flag>
  [[gnu::always_inline]] flagged_elements(const View& view, const tile_place<Items>& place,
                                          const Flag& flag) {
    if (place.warp_count == 0)
      return;
    // Past the end the last element is read again, so that no load stands behind a branch.
    auto index = [&](unsigned item) {
      return place.warp_begin + least(item * warp_size + this_lane(), place.warp_count - 1);
    };
    KERNELC_DETAIL_UNROLL
    for (unsigned item = 0; item < Items; ++item)
      elements[item].set(fetched<View>::at(view, index(item)));
    KERNELC_DETAIL_UNROLL
    for (unsigned item = 0; item < Items; ++item)
      if (item * warp_size + this_lane() < place.warp_count)
        flags |= (flag(index(item)) ? 1U : 0U) << item;
  }

  /// Calls `use(offset, rank, is_flagged, element)` for each, where `rank` counts the flags before it from
  /// `first_rank`. Returns the rank after the last.
  template <class Use>
  [[gnu::always_inline]] std::size_t visit(const View& view, const tile_place<Items>& place,
                                           std::size_t first_rank, const Use& use) {
    unsigned before = 0;
    KERNELC_DETAIL_UNROLL
    for (unsigned item = 0; item < Items; ++item) {
      const bool is_flagged = (flags >> item & 1) != 0;
      const unsigned lanes = ballot(is_flagged);
      const unsigned offset = item * warp_size + this_lane();
      if (is_flagged || offset < place.warp_count)
        use(offset, first_rank + (before + count_lanes_before(lanes)), is_flagged,
            elements[item].value.get(view));
      before += static_cast<unsigned>(std::popcount(lanes));
    }
    return first_rank + before;
  }
};

/// The host makes one, and a team runs it once.
template <class View>
class selection {
public:
  static constexpr unsigned blocks = tuning::select_blocks;
  static constexpr unsigned items =
      fetched<View>::is_held
          ? least<unsigned>(tuning::select_bytes / sizeof(fetched<View>), tuning::select_bytes / 4)
          : 4;
  static constexpr unsigned tile_size = items * block_threads;

  selection(call_base& call, std::size_t count) : range_(count, 4 * call.processors(), 4096) {
    if (in_blocks(call)) {
      chain_ = call.zeroed_scratch<posted<std::size_t>>(tile_chain<std::size_t>::size_for(tiles()));
    } else {
      flags_ = call.scratch<bool>(count);
      kept_in_part_ = call.scratch<std::size_t>(range_.parts);
    }
  }

  team_needs needs() const { return {.threads = tiles() * block_threads}; }

  /// Calls `keeps(i)` once for each element, and then `use(i, rank, is_kept, element)`, where `rank` is the
  /// number of kept elements before it. Sets `kept` to their total, unless there are no elements.
  template <class Keeps, class Use>
  [[gnu::always_inline]] void run(team& team, const View& view, std::size_t& kept, const Keeps& keeps,
                                  const Use& use) const {
    if (in_blocks())
      team.each_tile(tiles(), [&](std::size_t tile) { run_tile(tile, view, kept, keeps, use); });
    else
      run_in_parts(team, view, kept, keeps, use);
  }

private:
  std::size_t tiles() const { return divide_up(range_.count, tile_size); }

  template <class Keeps, class Use>
  [[gnu::always_inline]] void run_tile(std::size_t tile, const View& view, std::size_t& kept,
                                       const Keeps& keeps, const Use& use) const {
    auto add = [](std::size_t a, std::size_t b) { return a + b; };
    const tile_place<items> place(tile, range_.count);
    flagged_elements<View, items> own(view, place, keeps);
    sync_lanes();
    auto in_warp = static_cast<unsigned>(std::popcount(own.flags));
    KERNELC_DETAIL_UNROLL
    for (unsigned distance = 1; distance < warp_size; distance *= 2)
      in_warp += shuffle_xor(in_warp, distance);
    running<std::size_t> before = {0, false};
    tile_chain<std::size_t>(chain_, tiles())
        .append_before_warp(before, tile, std::size_t{in_warp}, this_lane() == 0, block_warps, add);
    const std::size_t end =
        own.visit(view, place, before.total.value,
                  [&](unsigned offset, std::size_t rank, bool is_kept, auto&& element) {
                    use(place.warp_begin + offset, rank, is_kept, static_cast<decltype(element)>(element));
                  });
    if (tile + 1 == tiles() && this_thread() == block_threads - 1)
      kept = end;
  }

  template <class Keeps, class Use>
  void run_in_parts(team& team, const View& view, std::size_t& kept, const Keeps& keeps,
                    const Use& use) const {
    team.each_part(range_.parts, [&](std::size_t part) {
      std::size_t in_part = 0;
      for (std::size_t i = range_.begin(part), end = range_.end(part); i < end; ++i)
        in_part += flags_[i] = static_cast<bool>(keeps(i));
      kept_in_part_[part] = in_part;
    });
    team.each_part(range_.parts, [&](std::size_t part) {
      std::size_t rank = std::accumulate(kept_in_part_, kept_in_part_ + part, std::size_t{0});
      for (std::size_t i = range_.begin(part), end = range_.end(part); i < end; ++i) {
        const bool is_kept = flags_[i];
        use(i, rank, is_kept, fetched<View>::at(view, i).get(view));
        rank += is_kept;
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

/// Of a stretch of elements: how many runs start in it, and the total since the last start.
template <class T>
struct run_total {
  std::size_t starts;
  T value;
};

template <class Keys, class T>
inline constexpr unsigned run_items =
    odd_count<std::conditional_t<(sizeof(T) > sizeof(fetched<Keys>)), T, fetched<Keys>>>(
        tuning::by_key_bytes, tuning::by_key_bytes / 4);

/// A scan that starts again at each run, and a selection of the runs' starts. The scan is exclusive, so where
/// a run starts, the total of the one before it stands.
template <class T, class Keys, class Starts, class Values, class Combine, class PutKey, class PutTotal>
[[gnu::always_inline]] inline void
reduce_runs_of_tile(std::size_t tile, std::size_t count, const tile_chain<run_total<T>>& chain,
                    const Keys& keys, const Starts& starts_run, const Values& values, const Combine& combine,
                    const PutKey& put_key, const PutTotal& put_total, std::size_t& runs) {
  constexpr unsigned items = run_items<Keys, T>;
  const tile_place<items> place(tile, count);
  flagged_elements<Keys, items> own_keys(keys, place, starts_run);
  T* staged = shared_memory<T>() + this_warp() * place.warp_capacity;
  parallel::stage_in_warp<items>(staged, place.warp_count,
                                 [&](unsigned k) { return static_cast<T>(values[place.warp_begin + k]); });

  // Lane n gets word n of the warp's flags, and then each lane takes the bits of its own neighbours.
  unsigned word = 0;
  KERNELC_DETAIL_UNROLL
  for (unsigned item = 0; item < items; ++item) {
    const unsigned lanes = ballot((own_keys.flags >> item & 1) != 0);
    word = item == this_lane() ? lanes : word;
  }
  const unsigned first = this_lane() * items;
  const std::uint64_t words =
      shuffle(word, first / warp_size) | std::uint64_t{shuffle(word, first / warp_size + 1)} << 32;
  const unsigned starts = static_cast<unsigned>(words >> first % warp_size) & ((1U << items) - 1);

  T* own = staged + first;
  const unsigned own_count = place.own_count();
  auto extend = [&](T& total, unsigned k, T& next) {
    total = (starts >> k & 1) != 0 ? next : static_cast<T>(combine(total, next));
  };
  cell<run_total<T>> total;
  if (own_count != 0)
    total.set({static_cast<std::size_t>(std::popcount(starts)), own[0]});
  KERNELC_DETAIL_UNROLL_BY_8
  for (unsigned k = 1; k < own_count; ++k)
    extend(total.value.value, k, own[k]);

  auto join = [&](run_total<T>& a, run_total<T>& b) {
    return run_total<T>{a.starts + b.starts,
                        b.starts != 0 ? b.value : static_cast<T>(combine(a.value, b.value))};
  };
  running<run_total<T>> prefix;
  const cell<run_total<T>> before = parallel::scan_totals(prefix, total, chain, tile, place, join);
  const std::size_t first_rank = prefix.is_empty ? 0 : prefix.total.value.starts;
  if (own_count != 0) {
    if (this_lane() != 0)
      prefix.append(before.value, join);
    run_total<T> so_far = prefix.is_empty ? run_total<T>{0, own[0]} : prefix.total.value;
    KERNELC_DETAIL_UNROLL_BY_8
    for (unsigned k = 0; k < own_count; ++k) {
      T next = std::exchange(own[k], so_far.value);
      extend(so_far.value, k, next);
    }
    if (place.warp_begin + first + own_count == count) {
      const std::size_t all = so_far.starts + static_cast<std::size_t>(std::popcount(starts));
      runs = all;
      put_total(all - 1, so_far.value);
    }
  }
  sync_lanes();
  own_keys.visit(keys, place, first_rank, [&](unsigned offset, std::size_t rank, bool is_start, auto&& key) {
    if (!is_start)
      return;
    put_key(rank, key);
    if (rank != 0)
      put_total(rank - 1, staged[offset]);
  });
}

/// Calls `put_key(run, key)` and `put_total(run, total)` for each run of equal keys. Returns their number.
template <class T, class Keys, class Values, class Combine, class PutKey, class PutTotal>
std::size_t reduce_runs(device_call& call, std::size_t count, Keys keys, Values values, Combine combine,
                        PutKey put_key, PutTotal put_total) {
  constexpr bool can_use_tiles = plain<run_total<T>>;
  const bool uses_tiles = can_use_tiles && in_blocks(call);
  constexpr std::size_t tile_size = run_items<Keys, T> * block_threads;
  const std::size_t tiles = divide_up(count, tile_size);
  auto* chain = call.zeroed_scratch<posted<run_total<T>>>(uses_tiles ? tile_chain<T>::size_for(tiles) : 0);
  const selection<Keys> starts(call, uses_tiles ? 0 : count);
  auto* begins = call.scratch<std::size_t>(uses_tiles ? 0 : count);
  std::size_t runs = 0;
  const team_needs needs = {.threads = tiles * block_threads,
                            .shared_bytes = uses_tiles ? tile_size * sizeof(T) : 0};
  call.run<tuning::by_key_blocks>(needs, [=, &runs](team& team) {
    // The first key is compared with itself, so that neither load stands behind a branch.
    auto starts_run = [&](std::size_t i) { return !(keys[i - (i != 0)] == keys[i]) || i == 0; };
    if constexpr (can_use_tiles)
      if (in_blocks())
        return team.each_tile(tiles, [&](std::size_t tile) {
          parallel::reduce_runs_of_tile(tile, count, tile_chain<run_total<T>>(chain, tiles), keys, starts_run,
                                        values, combine, put_key, put_total, runs);
        });
    starts.run(team, keys, runs, starts_run, [&](std::size_t i, std::size_t rank, bool is_start, auto&& key) {
      if (!is_start)
        return;
      begins[rank] = i;
      put_key(rank, key);
    });
    const partition_of range(runs, in_blocks() ? runs : 4096, 1);
    team.each_part(range.parts, [&](std::size_t part) {
      for (std::size_t run = range.begin(part); run < range.end(part); ++run) {
        T total = parallel::fold<T>(begins[run], run + 1 < range.count ? begins[run + 1] : count, combine,
                                    [&](std::size_t i) -> decltype(auto) { return values[i]; });
        put_total(run, total);
      }
    });
  });
  return runs;
}

} // namespace kernelc::detail::parallel
