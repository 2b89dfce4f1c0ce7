// Stable merging, and the sort that is made of it.
//
// The output of a merge is cut into tiles. A binary search finds where each tile starts in the two runs, and
// a tile then merges only what lies between its start and the next one's. If the comparison is no strict weak
// order, those stretches may overlap or leave gaps. That is checked, and the runs are then left one behind
// the other. So whatever the comparison says, each element is moved exactly once.
#pragma once

#include <kernelc/detail/algorithms/call.hpp>
#include <kernelc/detail/algorithms/tiles.hpp>

#include <bit>
#include <memory>
#include <utility>

namespace kernelc::detail::parallel {

/// Two stretches of one index space, the left before the right, and where their merge goes.
template <class Index>
struct merge_piece {
  Index left;
  Index left_end;
  Index right;
  Index right_end;
  Index out;
};

/// The runs `[begin, middle)` and `[middle, end)`.
template <class Index>
struct run_pair {
  Index begin;
  Index middle;
  Index end;

  /// Where the left run stands when the merge has reached `out`. `overtakes(right, left)` compares two
  /// elements.
  template <class Overtakes>
  [[gnu::always_inline]] Index split(Index out, const Overtakes& overtakes) const {
    Index low = out - begin > end - middle ? out - (end - middle) : begin;
    Index high = least(out, middle);
    KERNELC_DETAIL_NO_UNROLL
    while (low < high) {
      const Index left = low + (high - low) / 2;
      if (overtakes(middle + (out - left) - 1, left))
        high = left;
      else
        low = left + 1;
    }
    return low;
  }

  merge_piece<Index> piece(Index out, Index out_end, Index left, Index left_end) const {
    return {left, left_end, middle + (out - left), middle + (out_end - left_end), out};
  }
};

/// Calls `put(out, index)` for each element of the piece, in one thread.
template <class Overtakes, class Put>
[[gnu::always_inline]] inline void merge_alone(merge_piece<std::size_t> piece, const Overtakes& overtakes,
                                               const Put& put) {
  auto [left, left_end, right, right_end, out] = piece;
  // Arithmetic in place of branches, which a CPU could not predict.
  for (; left != left_end && right != right_end; ++out) {
    const std::size_t takes_right = static_cast<bool>(overtakes(right, left));
    put(out, left + ((right - left) & -takes_right));
    right += takes_right;
    left += 1 - takes_right;
  }
  KERNELC_DETAIL_NO_UNROLL
  for (std::size_t next = left != left_end ? left : right, end = left != left_end ? left_end : right_end;
       next != end; ++next)
    put(out++, next);
}

/// Merges each pair of neighbouring runs among `count` elements.
struct merge_pass {
  std::size_t count;
  std::size_t tile_size;
  std::size_t left_size; ///< Of each pair's left run.
  std::size_t tiles_per_pair;
  std::size_t* splits; ///< One for each tile.
  bool is_consistent = true;

  std::size_t tiles() const { return divide_up(count, tile_size); }

  /// Two steps, which find the pieces.
  template <class Overtakes>
  [[gnu::always_inline]] void plan(team& team, const Overtakes& overtakes) {
    team.each_part(
        tiles(), [&](std::size_t tile) { splits[tile] = pair_of(tile).split(tile * tile_size, overtakes); });
    is_consistent = !team.any(tiles(), [&](std::size_t tile) {
      const merge_piece<std::size_t> found = piece(tile);
      return found.left > found.left_end || found.right > found.right_end;
    });
  }

  merge_piece<std::size_t> piece(std::size_t tile) const {
    const run_pair<std::size_t> pair = pair_of(tile);
    const std::size_t out = tile * tile_size;
    const std::size_t out_end = least(out + tile_size, pair.end);
    if (!is_consistent)
      return pair.piece(out, out_end, least(out, pair.middle), least(out_end, pair.middle));
    return pair.piece(out, out_end, splits[tile], out_end == pair.end ? pair.middle : splits[tile + 1]);
  }

  run_pair<std::size_t> pair_of(std::size_t tile) const {
    const std::size_t begin = (tile & -tiles_per_pair) * tile_size;
    return {begin, least(begin + left_size, count), least(begin + tiles_per_pair * tile_size, count)};
  }
};

/// How many elements a thread merges or sorts by itself.
inline std::size_t lone_tile_size(const call_base& call) { return in_blocks(call) ? 8 : 2048; }

/// One merge of the elements below `middle` with those from there to `count`, of any type and in any place.
class single_merge {
public:
  single_merge(call_base& call, std::size_t middle, std::size_t count) {
    const std::size_t tile_size = lone_tile_size(call);
    const std::size_t tiles = divide_up(count, tile_size);
    pass_ = {count, tile_size, middle, std::bit_ceil(tiles), call.scratch<std::size_t>(tiles)};
  }

  team_needs needs() const { return {.threads = pass_.count / 8}; }

  template <class Overtakes, class Put>
  [[gnu::always_inline]] void run(team& team, const Overtakes& overtakes, const Put& put) const {
    merge_pass pass = pass_;
    pass.plan(team, overtakes);
    team.each_part(pass.tiles(),
                   [&](std::size_t tile) { parallel::merge_alone(pass.piece(tile), overtakes, put); });
  }

private:
  merge_pass pass_;
};

template <class T, class Less>
[[gnu::always_inline]] inline void insertion_sort(T* elements, unsigned count, const Less& less) {
  KERNELC_DETAIL_NO_UNROLL
  for (unsigned next = 1; next < count; ++next) {
    T inserted = std::move(elements[next]);
    unsigned hole = next;
    KERNELC_DETAIL_NO_UNROLL
    for (; hole != 0 && less(inserted, elements[hole - 1]); --hole)
      elements[hole] = std::move(elements[hole - 1]);
    elements[hole] = std::move(inserted);
  }
}

/// What a block does with a tile of plain elements in shared memory.
template <class T>
struct merge_tile {
  static constexpr unsigned items = odd_count<T>(tuning::merge_bytes, 11);
  static constexpr unsigned size = items * block_threads;
  /// A thread may read the element behind the tile, though it never uses that.
  static constexpr std::size_t shared_bytes = (size + 1) * sizeof(T);

  /// Tiles move as words of the elements' alignment, so that neighbouring threads move neighbouring bytes.
  struct [[gnu::may_alias]] alignas(T) word {
    std::conditional_t<alignof(T) >= 8, std::uint64_t,
                       std::conditional_t<alignof(T) == 4, std::uint32_t,
                                          std::conditional_t<alignof(T) == 2, std::uint16_t, std::uint8_t>>>
        bits[alignof(T) == 16 ? 2 : 1];
  };
  static constexpr unsigned element_words = sizeof(T) / sizeof(word);
  static constexpr unsigned thread_words = items * element_words;

  /// Stages `count` elements, of which the first `left_count` are at `left` and the rest at `right`.
  [[gnu::always_inline]] static void load(const T* left, unsigned left_count, const T* right,
                                          unsigned count) {
    const unsigned left_words = left_count * element_words;
    const unsigned words = count * element_words;
    const word* from_left = reinterpret_cast<const word*>(left);
    const word* from_right = reinterpret_cast<const word*>(right) - left_words;
    constexpr unsigned batch = least(thread_words, 36U);
    for (unsigned done = 0; done < thread_words; done += batch) {
      word loaded[batch];
      KERNELC_DETAIL_UNROLL
      for (unsigned item = 0; item < batch; ++item) {
        const unsigned k = least((done + item) * block_threads + this_thread(), words - 1);
        loaded[item] = (k < left_words ? from_left : from_right)[k];
      }
      KERNELC_DETAIL_UNROLL
      for (unsigned item = 0; item < batch; ++item)
        if (done + item < thread_words)
          shared_memory<word>()[(done + item) * block_threads + this_thread()] = loaded[item];
    }
    sync_block();
  }

  [[gnu::always_inline]] static void store(T* to, unsigned count) {
    KERNELC_DETAIL_UNROLL_BY_8
    for (unsigned k = this_thread(); k < count * element_words; k += block_threads)
      reinterpret_cast<word*>(to)[k] = shared_memory<word>()[k];
  }

  /// Merges pairs of runs in place. Each thread names the pair that its own stretch of the output lies in.
  template <class Less>
  [[gnu::always_inline]] static void merge(run_pair<unsigned> pair, const Less& less) {
    KERNELC_SHARED unsigned short splits[block_threads];
    KERNELC_SHARED unsigned all_consistent[1];
    T* staged = shared_memory<T>();
    const unsigned out = least(this_thread() * items, pair.end);
    const unsigned out_end = least(out + items, pair.end);
    const unsigned split =
        pair.split(out, [&](unsigned right, unsigned left) { return less(staged[right], staged[left]); });
    splits[this_thread()] = static_cast<unsigned short>(split);
    if (this_thread() == 0)
      all_consistent[0] = 1;
    sync_block();

    auto [left, left_end, right, right_end, unused] =
        pair.piece(out, out_end, split, out_end == pair.end ? pair.middle : splits[this_thread() + 1]);
    const bool is_consistent = left <= left_end && right <= right_end;
    cell<T> merged[items];
    if (is_consistent) {
      cell<T> next_left = staged[left];
      cell<T> next_right = staged[right];
      KERNELC_DETAIL_UNROLL
      for (unsigned item = 0; item < items; ++item) {
        const bool takes_right =
            right < right_end && (left >= left_end || less(next_right.value, next_left.value));
        if (takes_right) {
          merged[item].set(next_right.value);
          next_right.set(staged[++right]);
        } else {
          merged[item].set(next_left.value);
          next_left.set(staged[least(++left, size)]);
        }
      }
    }
    if (!is_consistent)
      __atomic_store_n(all_consistent, 0, __ATOMIC_RELAXED);
    sync_block();
    if (all_consistent[0] != 0) {
      KERNELC_DETAIL_UNROLL
      for (unsigned item = 0; item < items; ++item)
        ::new (staged + this_thread() * items + item) T(merged[item].value);
    }
    sync_block();
  }

  template <class Less>
  [[gnu::always_inline]] static void sort(unsigned count, const Less& less) {
    const unsigned first = this_thread() * items;
    parallel::insertion_sort(shared_memory<T>() + first, count_below(count, first, items), less);
    sync_block();
    KERNELC_DETAIL_NO_UNROLL
    for (unsigned threads = 1; threads * items < count; threads *= 2) {
      const unsigned begin = (this_thread() & -(2 * threads)) * items;
      merge({least(begin, count), least(begin + threads * items, count),
             least(begin + 2 * threads * items, count)},
            less);
    }
  }
};

/// The host makes one, and a team runs it once.
template <class T>
class merge_sort {
public:
  static constexpr unsigned blocks = tuning::merge_blocks;

  merge_sort(call_base& call, std::size_t count)
      : count_(count), tile_size_(lone_tile_size(call)), spare_(call.scratch<T>(count)) {
    if constexpr (plain<T>)
      if (in_blocks(call))
        tile_size_ = merge_tile<T>::size;
    splits_ = call.scratch<std::size_t>(tiles());
  }

  team_needs needs() const {
    if constexpr (plain<T>)
      return {.threads = divide_up(count_, merge_tile<T>::items),
              .shared_bytes = merge_tile<T>::shared_bytes};
    else
      return {.threads = count_ / 8};
  }

  template <class Less>
  [[gnu::always_inline]] void run(team& team, T* elements, const Less& less) const {
    // The passes go back and forth, so the tiles start where that makes them end in `elements`.
    const bool starts_in_spare = std::bit_width(tiles() - 1) % 2 != 0;
    T* from = starts_in_spare ? spare_ : elements;
    T* to = starts_in_spare ? elements : spare_;
    sort_tiles(team, elements, from, less);
    KERNELC_DETAIL_NO_UNROLL
    for (std::size_t run_tiles = 1; run_tiles < tiles(); run_tiles *= 2) {
      merge_pass pass = {count_, tile_size_, run_tiles * tile_size_, 2 * run_tiles, splits_};
      pass.plan(team, [&](std::size_t right, std::size_t left) { return less(from[right], from[left]); });
      merge_tiles(team, pass, from, to, less);
      std::swap(from, to);
    }
    if constexpr (!std::is_trivially_destructible_v<T>)
      team.each(count_, [&](std::size_t i) { std::destroy_at(spare_ + i); });
  }

private:
  std::size_t tiles() const { return divide_up(count_, tile_size_); }

  template <class Less>
  static void merge_piece_alone(const merge_piece<std::size_t>& piece, T* from, T* to, const Less& less) {
    parallel::merge_alone(
        piece, [&](std::size_t right, std::size_t left) { return less(from[right], from[left]); },
        [&](std::size_t out, std::size_t i) { to[out] = std::move(from[i]); });
  }

  /// Leaves the sorted tiles in `sorted`. From here on, both arrays hold objects.
  template <class Less>
  [[gnu::always_inline]] void sort_tiles(team& team, T* elements, T* sorted, const Less& less) const {
    if constexpr (plain<T>)
      if (in_blocks())
        return team.each_tile(tiles(), [&](std::size_t tile) {
          const std::size_t begin = tile * merge_tile<T>::size;
          const unsigned count = count_below(count_, begin, merge_tile<T>::size);
          merge_tile<T>::load(elements + begin, 0, elements + begin, count);
          merge_tile<T>::sort(count, less);
          merge_tile<T>::store(sorted + begin, count);
        });
    team.each_part(tiles(), [&](std::size_t tile) {
      const std::size_t begin = tile * tile_size_;
      const std::size_t end = least(begin + tile_size_, count_);
      const unsigned run = in_blocks() ? 8 : 4;
      T* from = spare_;
      T* to = elements;
      KERNELC_DETAIL_NO_UNROLL
      for (std::size_t i = begin; i < end; ++i)
        ::new (static_cast<void*>(spare_ + i)) T(std::move(elements[i]));
      KERNELC_DETAIL_NO_UNROLL
      for (std::size_t first = begin; first < end; first += run)
        parallel::insertion_sort(from + first, count_below(end, first, run), less);
      // A round in which the one run has no partner only moves it to the other array.
      KERNELC_DETAIL_NO_UNROLL
      for (std::size_t width = run; width < end - begin || from != sorted; width *= 2) {
        KERNELC_DETAIL_NO_UNROLL
        for (std::size_t left = begin; left < end; left += 2 * width) {
          const std::size_t middle = least(left + width, end);
          merge_piece_alone({left, middle, middle, least(middle + width, end), left}, from, to, less);
        }
        std::swap(from, to);
      }
    });
  }

  template <class Less>
  [[gnu::always_inline]] void merge_tiles(team& team, const merge_pass& pass, T* from, T* to,
                                          const Less& less) const {
    if constexpr (plain<T>)
      if (in_blocks())
        return team.each_tile(tiles(), [&](std::size_t tile) {
          const merge_piece<std::size_t> piece = pass.piece(tile);
          const auto left_count = static_cast<unsigned>(piece.left_end - piece.left);
          const auto count = left_count + static_cast<unsigned>(piece.right_end - piece.right);
          merge_tile<T>::load(from + piece.left, left_count, from + piece.right, count);
          merge_tile<T>::merge({0, left_count, count}, less);
          merge_tile<T>::store(to + piece.out, count);
        });
    team.each_part(tiles(), [&](std::size_t tile) { merge_piece_alone(pass.piece(tile), from, to, less); });
  }

  std::size_t count_;
  std::size_t tile_size_;
  T* spare_;
  std::size_t* splits_;
};

} // namespace kernelc::detail::parallel
