// An algorithm is one launch, however many passes it makes. So its data travels once, and all that holds for
// the arguments of a launch holds for it.
//
// The blocks of that launch are a team. Each runs the same code, which is a sequence of steps:
//
//     team.each(count, [&](std::size_t i) { spare[i] = data[i]; });
//     team.each(count, [&](std::size_t i) { data[i] = spare[count - 1 - i]; });
//
// A step is cut into tiles, which the blocks take in order from a counter. It ends when all tiles are done,
// not when all blocks have arrived. A block thus waits only for blocks that are running, and the grid need
// not fit the device. A block that starts late finds no tile left, and falls through.
//
// A thread that fails ends at once, and its tile is never done. So whoever waits also looks for a failure,
// and a block that has lost a thread ends at its next barrier, before it uses what that thread was to write.
#pragma once

#include <kernelc/attributes.hpp>
#include <kernelc/detail/unroll.hpp>
#include <kernelc/detail/waiting.hpp>
#include <kernelc/intrinsics.hpp>

#include <cstddef>
#include <cstdint>

namespace kernelc::detail::parallel {

/// On a GPU a block has this many threads. On the CPU device it has one, and runs sequential code.
inline constexpr unsigned block_threads = 256;
inline constexpr unsigned block_warps = block_threads / warp_size;

/// Tests define the macro to run the GPU's code on the CPU device.
#ifdef KERNELC_DETAIL_ALWAYS_IN_BLOCKS
inline constexpr bool always_in_blocks = true;
#else
inline constexpr bool always_in_blocks = false;
#endif

[[gnu::always_inline]] inline bool in_blocks() { return always_in_blocks || on_gpu(); }

[[gnu::always_inline]] inline unsigned this_thread() {
  const unsigned thread = in_blocks() ? thread_idx().x : 0;
  if (thread >= block_threads)
    __builtin_unreachable();
  return thread;
}
[[gnu::always_inline]] inline unsigned this_lane() { return this_thread() % warp_size; }
[[gnu::always_inline]] inline unsigned this_warp() { return this_thread() / warp_size; }

constexpr std::size_t divide_up(std::size_t count, std::size_t step) { return (count + step - 1) / step; }

template <class T>
constexpr T least(T a, std::type_identity_t<T> b) {
  return b < a ? b : a;
}

/// How many of the `size` positions from `begin` on lie below `end`.
template <class Index>
constexpr unsigned count_below(Index end, std::type_identity_t<Index> begin, unsigned size) {
  return begin < end ? static_cast<unsigned>(parallel::least(end - begin, size)) : 0;
}

/// A barrier that ends a block that has lost a thread.
[[gnu::always_inline]] inline void sync_block() {
  sync_threads();
  end_if_failed();
}

/// The same for a warp.
[[gnu::always_inline]] inline void sync_lanes() {
  sync_warp();
  if (launch_can_fail() && ballot(true) != all_lanes)
    end_thread();
}

/// Zero at the start of a launch.
struct step_counters {
  std::uint64_t taken;
  std::uint64_t done;
  std::uint64_t has_found;
};

/// Enough for a merge sort of any length, with three steps for each pass.
inline constexpr std::size_t most_steps = 200;

class team {
public:
  explicit team(step_counters* steps) : step_(steps) {}

  /// A step in which all threads of some block call `work(tile)`, for each tile. Tiles start in order.
  template <class Work>
  [[gnu::always_inline]] void each_tile(std::size_t tiles, Work work) {
    std::size_t done = 0;
    KERNELC_DETAIL_NO_UNROLL
    for (;; ++done) {
      const std::size_t tile = take_tile();
      if (tile >= tiles)
        break;
      work(tile);
    }
    finish_step(done, tiles);
  }

  /// A step in which some thread calls `work(i)`, for each `i` below `count`.
  template <class Work>
  [[gnu::always_inline]] void each(std::size_t count, Work work) {
    spread(count, in_blocks() ? 16 : 4096, work);
  }

  /// The same, where each call is long.
  template <class Work>
  [[gnu::always_inline]] void each_part(std::size_t parts, Work work) {
    spread(parts, 1, work);
  }

  /// A step that tells whether `holds(i)` for some `i` below `count`.
  template <class Condition>
  [[gnu::always_inline]] bool any(std::size_t count, Condition holds) {
    std::uint64_t& has_found = step_->has_found;
    spread(count, in_blocks() ? 1 : 4096, [&](std::size_t i) {
      if (holds(i))
        __atomic_store_n(&has_found, 1, __ATOMIC_RELAXED);
    });
    return load_relaxed(has_found) != 0;
  }

private:
  template <class Work>
  [[gnu::always_inline]] void spread(std::size_t count, std::size_t per_thread, Work work) {
    const std::size_t threads = in_blocks() ? block_threads : 1;
    const std::size_t size = threads * per_thread;
    each_tile(divide_up(count, size), [&](std::size_t tile) {
      const std::size_t end = least((tile + 1) * size, count);
      KERNELC_DETAIL_NO_UNROLL
      for (std::size_t i = tile * size + this_thread(); i < end; i += threads)
        work(i);
    });
  }

  /// Its first barrier also lets the next tile reuse the shared memory of the last.
  std::size_t take_tile() {
    if (!in_blocks())
      return atomic_add(step_->taken, 1);
    KERNELC_SHARED std::size_t taken[1];
    sync_block();
    if (this_thread() == 0)
      taken[0] = atomic_add(step_->taken, 1);
    sync_threads();
    return taken[0];
  }

  void finish_step(std::size_t done, std::size_t tiles) {
    if (this_thread() == 0) {
      if (done != 0)
        __atomic_fetch_add(&step_->done, done, __ATOMIC_RELEASE);
      for (patience waiting; __atomic_load_n(&step_->done, __ATOMIC_ACQUIRE) != tiles;)
        waiting.wait();
    }
    if (in_blocks())
      sync_block();
    ++step_;
  }

  step_counters* step_;
};

} // namespace kernelc::detail::parallel
