// A stable sort of numbers, with or without values, by one byte after another from the lowest. A byte in
// which all keys agree is skipped.
//
// On a GPU, one step counts the digits of all passes, and a pass then reads and writes each key once. A tile
// counts its digits and posts the counts, sorts itself in shared memory, adds up what the tiles before it
// have posted, and writes each digit's keys behind theirs.
#pragma once

#include <kernelc/detail/algorithms/reduce.hpp>
#include <kernelc/detail/algorithms/select.hpp>
#include <kernelc/ptx.hpp>

#include <bit>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace kernelc::detail::parallel {

template <class T>
concept radix_key =
    (std::is_integral_v<T> && sizeof(T) <= 8) || std::is_same_v<T, float> || std::is_same_v<T, double>;

/// The values of a sort that has only keys.
struct no_value {};

/// Maps the bits of keys to unsigned numbers that are in the same order.
template <class Key, bool IsDescending>
struct key_order {
  using bits = std::conditional_t<
      sizeof(Key) == 1, std::uint8_t,
      std::conditional_t<sizeof(Key) == 2, std::uint16_t,
                         std::conditional_t<sizeof(Key) == 4, std::uint32_t, std::uint64_t>>>;
  static constexpr bits all = static_cast<bits>(~bits{0});
  static constexpr bits sign = std::is_signed_v<Key> ? all - all / 2 : 0;
  /// Has the highest digit in each pass.
  static constexpr bits last = !IsDescending ? all ^ sign : std::is_floating_point_v<Key> ? all : sign;

  [[gnu::always_inline]] static unsigned digit(bits key, unsigned pass) {
    bits ordered = key ^ sign;
    // The two zeros are equal, so a stable sort must not tell them apart.
    if constexpr (std::is_floating_point_v<Key>)
      ordered = key > sign ? ~key : key | sign;
    return static_cast<unsigned>((IsDescending ? ~ordered : ordered) >> 8 * pass) & 255;
  }
};

/// The exclusive sum over the threads of a block. Another barrier must pass before the next call.
template <class Count>
[[gnu::always_inline]] inline Count sum_before_thread(Count own) {
  KERNELC_SHARED Count totals[block_warps];
  Count sum = parallel::sum_before_lane(own);
  if (this_lane() == warp_size - 1)
    totals[this_warp()] = sum + own;
  sync_threads();
  KERNELC_DETAIL_UNROLL
  for (unsigned warp = 0; warp + 1 < block_warps; ++warp)
    sum += warp < this_warp() ? totals[warp] : 0;
  return sum;
}

/// The host makes one, and a team runs it once.
template <class Key, bool IsDescending, class Value>
class radix_sort {
  using order = key_order<Key, IsDescending>;
  using bits = typename order::bits;
  static constexpr bool has_values = !std::is_same_v<Value, no_value>;

public:
  static constexpr unsigned blocks = tuning::radix_blocks;
  static constexpr unsigned items = least<unsigned>(
      tuning::radix_bytes / ((sizeof(Key) < 4 ? 4 : sizeof(Key)) + (has_values ? sizeof(Value) : 0)),
      tuning::radix_items);
  static constexpr unsigned tile_size = items * block_threads;

  radix_sort(call_base& call, std::size_t count)
      : range_(in_blocks(call) ? partition_of(count, 2048, counted_at_once)
                               : partition_of(count, call.processors(), 16384)),
        spare_{call.scratch<bits>(count), call.scratch<Value>(has_values ? count : 0)},
        counters_(call.zeroed_scratch<std::uint64_t>(in_blocks(call) ? (passes + 1 + tiles()) * digits
                                                                     : passes * range_.parts * digits)) {}

  team_needs needs() const {
    return {.threads = tiles() * block_threads, .shared_bytes = sizeof(tile_memory)};
  }

  [[gnu::always_inline]] void run(team& team, Key* keys, Value* values = nullptr) const {
    const arrays given = {reinterpret_cast<bits*>(keys), values};
    if (in_blocks())
      count_digits(team, given.keys);
    bool is_in_spare = false;
    KERNELC_DETAIL_NO_UNROLL
    for (unsigned pass = 0; pass < passes; ++pass) {
      const arrays from = is_in_spare ? spare_ : given;
      const arrays to = is_in_spare ? given : spare_;
      is_in_spare ^= in_blocks() ? pass_in_tiles(team, pass, from, to) : pass_in_parts(team, pass, from, to);
    }
    if (is_in_spare) {
      parallel::copy_plain(team, spare_.keys, given.keys, range_.count);
      if constexpr (has_values)
        parallel::copy_plain(team, spare_.values, given.values, range_.count);
    }
  }

private:
  static constexpr unsigned digits = 256;
  static_assert(digits == block_threads, "each thread looks after one digit");
  static constexpr unsigned passes = sizeof(Key);
  static constexpr unsigned counted_at_once = 16 * block_threads;

  struct arrays {
    bits* keys;
    Value* values;
  };

  struct tile_memory {
    unsigned next[block_warps]
                 [digits];     ///< Each warp's count of a digit, and then where its next such key goes.
    std::size_t shift[digits]; ///< From a key's place in the sorted tile to its place in the output.
    bits keys[tile_size];
    cell<Value> values[has_values ? tile_size : 1];
    unsigned pass;
  };

  // What a tile posts for a digit is a count, under a stamp that grows with each pass. So it is zeroed only
  // once.
  static constexpr unsigned stamp_shift = 56;
  static constexpr std::uint64_t count_mask = (std::uint64_t{1} << stamp_shift) - 1;
  static std::uint64_t stamp_of_own_count(unsigned pass) {
    return std::uint64_t{2 * pass + 1} << stamp_shift;
  }
  static std::uint64_t stamp_of_sum(unsigned pass) { return std::uint64_t{2 * pass + 2} << stamp_shift; }

  // The counters of a GPU.
  std::uint64_t& start_of(unsigned pass, unsigned digit) const { return counters_[pass * digits + digit]; }
  std::uint64_t& is_skipped(unsigned pass) const { return counters_[passes * digits + pass]; }
  std::uint64_t* posted_by(std::size_t tile) const {
    return counters_ + (passes + 1 + tile) * digits + this_thread();
  }

  std::size_t tiles() const { return divide_up(range_.count, tile_size); }

  [[gnu::always_inline]] void count_digits(team& team, const bits* keys) const {
    const unsigned digit = this_thread();
    team.each_tile(range_.parts, [&](std::size_t part) {
      unsigned* counts = shared_memory<unsigned>();
      for (unsigned pass = 0; pass < passes; ++pass)
        counts[pass * digits + digit] = 0;
      sync_threads();
      auto add = [&](bits key) {
        KERNELC_DETAIL_UNROLL
        for (unsigned pass = 0; pass < passes; ++pass)
          atomic_add(counts[pass * digits + order::digit(key, pass)], 1);
      };
      std::size_t next = range_.begin(part);
      KERNELC_DETAIL_NO_UNROLL
      for (; next + counted_at_once <= range_.end(part); next += counted_at_once) {
        bits loaded[counted_at_once / block_threads];
        KERNELC_DETAIL_UNROLL
        for (unsigned item = 0; item < std::size(loaded); ++item)
          loaded[item] = keys[next + item * block_threads + this_thread()];
        KERNELC_DETAIL_UNROLL
        for (const bits key : loaded)
          add(key);
      }
      KERNELC_DETAIL_NO_UNROLL
      for (next += this_thread(); next < range_.end(part); next += block_threads)
        add(keys[next]);
      sync_threads();
      for (unsigned pass = 0; pass < passes; ++pass)
        if (const unsigned count = counts[pass * digits + digit]; count != 0)
          atomic_add(start_of(pass, digit), count);
    });
    team.each_tile(passes, [&](std::size_t tile) {
      const auto pass = static_cast<unsigned>(tile);
      const std::uint64_t count = start_of(pass, digit);
      if (count == range_.count)
        is_skipped(pass) = 1;
      start_of(pass, digit) = parallel::sum_before_thread(count);
    });
  }

  /// Returns whether it moved the keys.
  [[gnu::always_inline]] bool pass_in_tiles(team& team, unsigned pass, arrays from, arrays to) const {
    if (is_skipped(pass) != 0)
      return false;
    team.each_tile(tiles(), [&](std::size_t tile) { sort_tile(tile, pass, from, to); });
    return true;
  }

  /// The lanes that have this digit. Eight votes are faster than the GPU's own instruction for it.
  [[gnu::always_inline]] static unsigned lanes_with(unsigned digit) {
    auto agreeing_in = [digit](unsigned bit) {
      const bool is_set = (digit & bit) != 0;
      if (!on_gpu())
        return ballot(is_set) ^ (is_set ? 0 : all_lanes);
      return inline_ptx<unsigned>(
          "{ .reg .pred set; .reg .b32 bit; and.b32 bit, %1, %2; setp.ne.u32 set, bit, 0; "
          "vote.sync.ballot.b32 %0, set, -1; @!set not.b32 %0, %0; }",
          digit, bit);
    };
    unsigned lanes = all_lanes;
    KERNELC_DETAIL_UNROLL
    for (unsigned bit = 1; bit < digits; bit *= 4) {
      const unsigned low = agreeing_in(bit);
      const unsigned high = agreeing_in(2 * bit);
      lanes = on_gpu() ? inline_ptx<unsigned>("lop3.b32 %0, %1, %2, %3, 0x80;", lanes, low, high)
                       : lanes & low & high;
    }
    return lanes;
  }

  [[gnu::always_inline]] void sort_tile(std::size_t tile, unsigned pass, arrays from, arrays to) const {
    tile_memory& shared = *shared_memory<tile_memory>();
    const unsigned count = count_below(range_.count, tile * tile_size, tile_size);
    const unsigned first = this_warp() * items * warp_size + this_lane();
    // Comparing constants with this keeps each key's index from being computed ahead and held in a register.
    const int reach = static_cast<int>(count) - static_cast<int>(first);
    auto exists = [reach](unsigned item) { return static_cast<int>(item * warp_size) < reach; };
    unsigned* next = shared.next[this_warp()];

    // The last tile is filled up with keys that stay behind all others.
    bits keys[items];
    const bits* own_keys = from.keys + tile * tile_size + first;
    KERNELC_DETAIL_UNROLL
    for (unsigned item = 0; item < items; ++item)
      keys[item] = exists(item) ? own_keys[item * warp_size] : order::last;
    KERNELC_DETAIL_UNROLL
    for (unsigned k = 0; k < digits; k += warp_size)
      next[k + this_lane()] = 0;
    sync_warp();
    KERNELC_DETAIL_UNROLL
    for (const bits key : keys)
      atomic_add(next[order::digit(key, pass)], 1);
    cell<Value> values[items];
    if constexpr (has_values) {
      const Value* own_values = from.values + tile * tile_size + first;
      KERNELC_DETAIL_UNROLL
      for (unsigned item = 0; item < items; ++item)
        if (exists(item))
          values[item].set(own_values[item * warp_size]);
    }
    sync_threads();

    const unsigned own_digit = this_thread();
    unsigned in_tile = 0;
    KERNELC_DETAIL_UNROLL
    for (unsigned warp = 0; warp < block_warps; ++warp)
      in_tile += shared.next[warp][own_digit];
    if (tile != 0)
      __atomic_store_n(posted_by(tile), stamp_of_own_count(pass) | in_tile, __ATOMIC_RELAXED);
    const unsigned start = parallel::sum_before_thread(in_tile);
    KERNELC_DETAIL_UNROLL
    for (unsigned warp = 0, position = start; warp < block_warps; ++warp)
      position += std::exchange(shared.next[warp][own_digit], position);
    if (own_digit == 0)
      shared.pass = pass;
    sync_threads();

    // If the compiler knew that these digits are those counted above, it would keep them all in registers.
    const unsigned same_pass = shared.pass;
    KERNELC_DETAIL_UNROLL
    for (unsigned item = 0; item < items; ++item) {
      const unsigned digit = order::digit(keys[item], same_pass);
      const unsigned peers = lanes_with(digit);
      const unsigned position = next[digit] + count_lanes_before(peers);
      sync_warp();
      if (peers >> this_lane() == 1)
        next[digit] = position + 1;
      sync_warp();
      shared.keys[position] = keys[item];
      if constexpr (has_values)
        shared.values[position].set(values[item].value);
    }

    const std::uint64_t before = tile == 0 ? start_of(pass, own_digit) : sum_before_tile(tile, pass);
    __atomic_store_n(posted_by(tile), stamp_of_sum(pass) | (before + in_tile), __ATOMIC_RELAXED);
    shared.shift[own_digit] = before - start;
    sync_threads();

    auto write = [&](unsigned k) {
      const bits key = shared.keys[k];
      const std::size_t position = shared.shift[order::digit(key, pass)] + k;
      to.keys[position] = key;
      if constexpr (has_values)
        ::new (to.values + position) Value(shared.values[k].value);
    };
    if (count == tile_size) {
      KERNELC_DETAIL_UNROLL
      for (unsigned item = 0; item < items; ++item)
        write(item * block_threads + this_thread());
    } else {
      KERNELC_DETAIL_NO_UNROLL
      for (unsigned k = this_thread(); k < count; k += block_threads)
        write(k);
    }
  }

  /// Adds up the earlier tiles' counts of this thread's digit, back to one that has posted its sum.
  [[gnu::always_inline]] std::uint64_t sum_before_tile(std::size_t tile, unsigned pass) const {
    // Looking at several at a time shortens the wait. Before the first tile lie counters without a stamp.
    constexpr unsigned window = least<unsigned>(tuning::radix_window, passes + 2);
    std::uint64_t sum = 0;
    for (const std::uint64_t* nearest = posted_by(tile - 1);;) {
      std::uint64_t seen[window];
      KERNELC_DETAIL_UNROLL
      for (unsigned k = 0; k < window; ++k)
        seen[k] = __atomic_load_n(nearest - k * digits, __ATOMIC_RELAXED);
      bool goes_on = true;
      bool is_complete = false;
      unsigned passed = 0;
      KERNELC_DETAIL_UNROLL
      for (const std::uint64_t word : seen) {
        const bool is_posted = goes_on & (word >= stamp_of_own_count(pass));
        sum += is_posted ? word & count_mask : 0;
        is_complete |= goes_on & (word >= stamp_of_sum(pass));
        goes_on = is_posted & !is_complete;
        passed += is_posted;
      }
      if (is_complete)
        return sum;
      nearest -= passed * digits;
    }
  }

  bool pass_in_parts(team& team, unsigned pass, arrays from, arrays to) const {
    std::uint64_t* counts = counters_ + pass * range_.parts * digits;
    team.each_part(range_.parts, [&](std::size_t part) {
      std::uint64_t own[digits] = {};
      for (std::size_t i = range_.begin(part), end = range_.end(part); i < end; ++i)
        ++own[order::digit(from.keys[i], pass)];
      __builtin_memcpy(counts + part * digits, own, sizeof own);
    });
    for (unsigned digit = 0; digit < digits; ++digit) {
      std::size_t total = 0;
      for (std::size_t part = 0; part < range_.parts; ++part)
        total += counts[part * digits + digit];
      if (total == range_.count)
        return false;
    }
    team.each_part(range_.parts, [&](std::size_t part) {
      std::size_t next[digits];
      for (std::size_t digit = 0, position = 0; digit < digits; ++digit)
        for (std::size_t other = 0; other < range_.parts; ++other) {
          if (other == part)
            next[digit] = position;
          position += counts[other * digits + digit];
        }
      for (std::size_t i = range_.begin(part), end = range_.end(part); i < end; ++i) {
        const bits key = from.keys[i];
        const std::size_t position = next[order::digit(key, pass)]++;
        to.keys[position] = key;
        if constexpr (has_values)
          ::new (to.values + position) Value(from.values[i]);
      }
    });
    return true;
  }

  partition_of range_;
  arrays spare_;
  std::uint64_t* counters_;
};

} // namespace kernelc::detail::parallel
