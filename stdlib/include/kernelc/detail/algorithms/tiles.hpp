// What the threads of a block do together with a tile of plain values: stage it in shared memory, combine it,
// and learn what the tiles before it came to.
#pragma once

#include <kernelc/detail/algorithms/team.hpp>
#include <kernelc/detail/algorithms/tuning.hpp>

#include <bit>
#include <new>
#include <type_traits>

namespace kernelc::detail::parallel {

/// A copy of its bytes is a copy of it. Unlike "trivially copyable", that holds for pairs and tuples.
template <class T>
concept bitwise = std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T>;

/// It can be kept in registers and in shared memory.
template <class T>
concept plain = bitwise<T> && std::is_copy_assignable_v<T> && sizeof(T) <= 64 && alignof(T) <= 16;

/// Room for a plain value, which need not have a default constructor.
template <class T>
union cell {
  cell() {}
  cell(const T& initial) : value(initial) {}
  void set(const T& next) { ::new (static_cast<void*>(this)) T(next); }

  T value;
};

/// A plain value as the words that shuffles and atomics move.
template <class T>
struct in_words {
  static constexpr unsigned size = divide_up(sizeof(T), sizeof(unsigned));
  unsigned words[size];

  static in_words of(const T& value) {
    in_words result{};
    __builtin_memcpy(result.words, __builtin_addressof(value), sizeof(T));
    return result;
  }
  T value() const {
    cell<T> result;
    __builtin_memcpy(static_cast<void*>(&result), words, sizeof(T));
    return result.value;
  }
};

template <class T>
[[gnu::always_inline]] inline T from_lane(const T& value, unsigned lane) {
  sync_lanes();
  return kernelc::shuffle(in_words<T>::of(value), lane).value();
}

/// A running total, for operations that have no neutral element.
template <class T>
struct running {
  cell<T> total;
  bool is_empty = true;

  template <class Combine>
  void append(T next, const Combine& combine) {
    total.set(is_empty ? next : static_cast<T>(combine(total.value, next)));
    is_empty = false;
  }
};

/// The block's dynamic shared memory, which each step uses in its own way.
template <class T>
[[gnu::always_inline]] inline T* shared_memory() {
  return static_cast<T*>(__builtin_assume_aligned(__kernelc_dynamic_shared(), 16));
}

/// The most values that fit a thread's `bytes`. The number is odd, so that neighbouring threads' values lie
/// in different banks of shared memory.
template <class T>
constexpr unsigned odd_count(unsigned bytes, unsigned most) {
  const unsigned fitting = least(static_cast<unsigned>(bytes / sizeof(T)), most);
  return fitting < 3 ? 1 : (fitting - 1) | 1;
}

/// Has a warp put `term(k)` into `staged[k]` for each `k` below `count`, with all of its loads in flight at
/// once.
template <unsigned Items, class T, class Term>
[[gnu::always_inline]] inline void stage_in_warp(T* staged, unsigned count, const Term& term) {
  if (count == Items * warp_size) {
    cell<T> loaded[Items];
    KERNELC_DETAIL_UNROLL
    for (unsigned item = 0; item < Items; ++item)
      loaded[item].set(term(item * warp_size + this_lane()));
    KERNELC_DETAIL_UNROLL
    for (unsigned item = 0; item < Items; ++item)
      ::new (staged + item * warp_size + this_lane()) T(loaded[item].value);
  } else {
    KERNELC_DETAIL_NO_UNROLL
    for (unsigned k = this_lane(); k < count; k += warp_size)
      ::new (staged + k) T(term(k));
  }
  sync_lanes();
}

/// A step that copies an array.
template <plain T>
[[gnu::always_inline]] inline void copy_plain(team& team, const T* from, T* to, std::size_t count) {
  constexpr unsigned items = least<unsigned>(64 / sizeof(T), 16);
  constexpr unsigned tile_size = items * block_threads;
  team.each_tile(divide_up(count, tile_size), [&](std::size_t tile) {
    const std::size_t begin = tile * tile_size;
    const unsigned size = count_below(count, begin, tile_size);
    if (!in_blocks()) {
      __builtin_memcpy(static_cast<void*>(to + begin), from + begin, size * sizeof(T));
      return;
    }
    cell<T> loaded[items];
    KERNELC_DETAIL_UNROLL
    for (unsigned item = 0; item < items; ++item)
      loaded[item].set(from[begin + least(item * block_threads + this_thread(), size - 1)]);
    KERNELC_DETAIL_UNROLL
    for (unsigned item = 0; item < items; ++item)
      if (const unsigned k = item * block_threads + this_thread(); k < size)
        ::new (to + begin + k) T(loaded[item].value);
  });
}

/// The sum of the numbers of the lanes before this one.
template <class Count>
[[gnu::always_inline]] inline Count sum_before_lane(Count own) {
  Count sum = own;
  KERNELC_DETAIL_UNROLL
  for (unsigned distance = 1; distance < warp_size; distance *= 2) {
    const Count before = shuffle_up(sum, distance);
    sum += this_lane() >= distance ? before : 0;
  }
  return sum - own;
}

/// An inclusive scan of the values of the first `lanes` lanes.
template <class T, class Combine>
[[gnu::always_inline]] inline void scan_in_warp(cell<T>& mine, unsigned lanes, const Combine& combine) {
  KERNELC_DETAIL_NO_UNROLL
  for (unsigned distance = 1; distance < lanes; distance *= 2) {
    T before = parallel::from_lane(mine.value, this_lane() - distance);
    if (this_lane() >= distance && this_lane() < lanes)
      mine.set(static_cast<T>(combine(before, mine.value)));
  }
}

/// A value that one block posts and others wait for. Each word says by itself that it is there, so no fence
/// is needed. Zero at the start of a launch.
template <class T>
struct posted {
  static constexpr std::uint64_t is_there = std::uint64_t{1} << 32;
  std::uint64_t words[in_words<T>::size];

  void post(const T& value) {
    const auto parts = in_words<T>::of(value);
    KERNELC_DETAIL_UNROLL
    for (unsigned k = 0; k < parts.size; ++k)
      __atomic_store_n(&words[k], is_there | parts.words[k], __ATOMIC_RELAXED);
  }

  bool read(in_words<T>& parts) const {
    std::uint64_t common = is_there;
    KERNELC_DETAIL_UNROLL
    for (unsigned k = 0; k < parts.size; ++k) {
      const std::uint64_t word = __atomic_load_n(&words[k], __ATOMIC_RELAXED);
      parts.words[k] = static_cast<unsigned>(word);
      common &= word;
    }
    return common != 0;
  }

  in_words<T> wait() const {
    in_words<T> parts;
    for (patience waiting; !read(parts);)
      waiting.wait();
    return parts;
  }
};

/// Lets each tile of a step learn the total of all tiles before it, so that a scan reads its input once.
///
/// Each tile posts its own total. Tiles form groups of 32, whose last tile posts the group's total and then
/// the total up to there. What lies before a tile is thus the earlier groups, from left to right, and the
/// earlier tiles of its group, in a fixed tree. Timing decides only who computes a total, never how it is
/// grouped, so floating-point results repeat.
template <class T>
class tile_chain {
public:
  static constexpr std::size_t size_for(std::size_t tiles) {
    return tiles + 2 * divide_up(tiles, group_size);
  }

  tile_chain(posted<T>* memory, std::size_t tiles) : tiles_(memory), groups_(memory + tiles) {}

  /// Appends to `prefix` all that lies before this warp. The first `warps` warps have a total, which is that
  /// of the lane in which `gives_total` is set. All threads of the block call this.
  template <class Combine>
  [[gnu::always_inline]] void append_before_warp(running<T>& prefix, std::size_t tile,
                                                 const cell<T>& warp_total, bool gives_total, unsigned warps,
                                                 const Combine& combine) const {
    KERNELC_SHARED in_words<T> warp_totals[block_warps];
    KERNELC_SHARED in_words<T> before_warp[block_warps];
    KERNELC_SHARED in_words<T> earlier_groups[1];
    KERNELC_SHARED in_words<T> last_group[1];
    KERNELC_SHARED in_words<T> earlier_tiles[1];
    const std::size_t group = tile / group_size;
    const unsigned place = tile % group_size;
    const bool ends_group = place == group_size - 1;
    if (gives_total)
      warp_totals[this_warp()] = in_words<T>::of(warp_total.value);
    sync_block();

    // Three warps wait at the same time.
    if (this_warp() == 0) {
      cell<T> total = warp_totals[0].value();
      KERNELC_DETAIL_NO_UNROLL
      for (unsigned warp = 1; warp < warps; ++warp) {
        if (this_lane() == 0)
          before_warp[warp] = in_words<T>::of(total.value);
        T next = warp_totals[warp].value();
        total.set(static_cast<T>(combine(total.value, next)));
      }
      if (this_lane() == 0)
        tiles_[tile].post(total.value);
      scan_group(total, group, place, combine);
      if (this_lane() + 1 == place)
        earlier_tiles[0] = in_words<T>::of(total.value);
      if (ends_group)
        close_group(group, total, combine);
    } else if (this_thread() == warp_size && group >= 1) {
      last_group[0] = total_of(group - 1).wait();
    } else if (this_thread() == 2 * warp_size && group >= 2) {
      earlier_groups[0] = total_through(group - 2).wait();
    }
    sync_block();

    if (this_warp() >= warps)
      return;
    if (group >= 2)
      prefix.append(earlier_groups[0].value(), combine);
    if (group >= 1)
      prefix.append(last_group[0].value(), combine);
    if (place != 0)
      prefix.append(earlier_tiles[0].value(), combine);
    if (this_warp() != 0)
      prefix.append(before_warp[this_warp()].value(), combine);
  }

private:
  static constexpr unsigned group_size = warp_size;

  posted<T>& total_of(std::size_t group) const { return groups_[2 * group]; }
  posted<T>& total_through(std::size_t group) const { return groups_[2 * group + 1]; }

  /// Replaces this tile's total by an inclusive scan of its group, with a tile in each lane.
  template <class Combine>
  [[gnu::always_inline]] void scan_group(cell<T>& total, std::size_t group, unsigned place,
                                         const Combine& combine) const {
    if (this_lane() < place)
      total.set(tiles_[group * group_size + this_lane()].wait().value());
    parallel::scan_in_warp(total, place + 1, combine);
  }

  /// Posts the group's total, which the last lane has in `own`, and then the total up to there. Only
  /// one tile of a group does this: hundreds that watch the same words would keep each other waiting.
  template <class Combine>
  [[gnu::always_inline]] void close_group(std::size_t group, const cell<T>& own,
                                          const Combine& combine) const {
    constexpr unsigned own_lane = warp_size - 1;
    const unsigned lane = this_lane();
    if (lane == own_lane)
      total_of(group).post(own.value);
    if (group == 0) {
      if (lane == own_lane)
        total_through(0).post(own.value);
      return;
    }

    // The other lanes watch the groups just before this one, until one of those knows all that precedes it.
    const bool watches = lane != own_lane && group + lane >= own_lane;
    const std::size_t watched = watches ? group + lane - own_lane : 0;
    in_words<T> seen;
    unsigned start = 0;
    for (patience waiting;; waiting.wait()) {
      in_words<T> alone;
      const bool is_complete = watches && total_through(watched).read(seen);
      const bool is_counted = watches && total_of(watched).read(alone);
      if (!is_complete)
        seen = alone;
      sync_lanes();
      const unsigned complete = ballot(is_complete);
      const unsigned missing = ballot(!is_complete && !is_counted && lane != own_lane);
      start = static_cast<unsigned>(std::bit_width(complete)) - 1;
      if (complete != 0 && missing >> start == 0)
        break;
    }
    if (lane == own_lane)
      seen = in_words<T>::of(own.value);

    cell<T> total = kernelc::shuffle(seen, start).value();
    KERNELC_DETAIL_NO_UNROLL
    for (unsigned next = start + 1; next <= own_lane; ++next) {
      sync_lanes();
      T operand = kernelc::shuffle(seen, next).value();
      total.set(static_cast<T>(combine(total.value, operand)));
    }
    if (lane == 0)
      total_through(group).post(total.value);
  }

  posted<T>* tiles_;
  posted<T>* groups_;
};

} // namespace kernelc::detail::parallel
