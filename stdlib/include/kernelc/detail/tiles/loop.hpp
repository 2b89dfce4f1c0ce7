// `for_each_tile`, the loop that loads later tiles while its body works on the present ones.
#pragma once

#include <kernelc/attributes.hpp>
#include <kernelc/detail/tiles/bulk_pipeline.hpp>

namespace kernelc {
namespace detail::tiles {

/// As many stages as fit in the bytes that a loop may take, up to `most`.
consteval int stages_within(unsigned stage_bytes, unsigned kilobytes, int most) {
  const int fitting = static_cast<int>(kilobytes * 1024 / stage_bytes);
  return fitting < 1 ? 1 : fitting < most ? fitting : most;
}

/// Shared memory of its own for each `Loop`. A target keeps only the size that it uses.
template <class Loop, std::size_t Bytes>
[[gnu::always_inline]] inline std::byte* stage_memory() {
  KERNELC_SHARED alignas(1024) std::byte stages[Bytes];
  return stages;
}

/// The stages of a loop. Their number is a constant on each target.
template <int MostStages, class Walks, class Body>
struct stage_ring {
  static constexpr int with_warpgroups = stages_within(Walks::stage_bytes, 192, MostStages);
  static constexpr int with_warp_products = stages_within(Walks::stage_bytes, 96, MostStages);

  [[gnu::always_inline]] static int count() {
    return has_warpgroups() ? with_warpgroups : has_warp_products() ? with_warp_products : 1;
  }

  [[gnu::always_inline]] static std::byte* stage(int step) {
    std::byte* const first =
        has_warpgroups()      ? stage_memory<stage_ring, with_warpgroups * Walks::stage_bytes>()
        : has_warp_products() ? stage_memory<stage_ring, with_warp_products * Walks::stage_bytes>()
                              : stage_memory<stage_ring, Walks::stage_bytes>();
    return first + static_cast<unsigned>(step) % static_cast<unsigned>(count()) * Walks::stage_bytes;
  }

  /// Has the threads start to load a later step, and returns when the tiles of `step` are there. A loop calls
  /// it from step `1 - count()` on.
  [[gnu::always_inline]] static void advance_to(int step, int steps, const Walks& walks) {
    if (has_warpgroups())
      wait_for_load_groups<(with_warpgroups > 2 ? with_warpgroups - 2 : 0)>();
    else
      wait_for_load_groups<(with_warp_products > 2 ? with_warp_products - 2 : 0)>();
    publish_shared_memory(); // All threads have also left the stage that is loaded next.
    if (const int next = step + count() - 1; next < steps)
      walks.for_each([&](const auto& walk, std::size_t, unsigned offset)
                         __attribute__((always_inline)) { walk.start_load(stage(next) + offset, next); });
    close_load_group();
    if (count() == 1) {
      wait_for_load_groups<0>();
      publish_shared_memory();
    }
  }
};

/// Stands in for a `bulk_pipeline` where a matrix is computed.
struct no_pipeline {
  static bool open() { return false; }
  static unsigned barriers() { return no_barriers; }
  static void wait(int) {}
  static void leave(int) {}
  static void close() {}
};

template <int MostStages, class Body, class... Each>
[[gnu::always_inline]] inline void run_loop(Body& body, const Each&... each) {
  static_assert(MostStages >= 1 && MostStages <= max_stages, "kernelc: for_each_tile can have 1 to 8 stages");
  using all = walks<Each...>;
  using ring = stage_ring<MostStages, all, Body>;
  require_whole_warps();
  const all sources{{each...}};
  const int steps = sources.steps();
  thread_local constinit bool is_running = false;
  if (std::exchange(is_running, true))
    reject_block("a for_each_tile was entered again from its own body, and has only one set of stages");
  const bool relied_on_all_threads = std::exchange(relies_on_all_threads, true);

  auto engine = [&]() __attribute__((always_inline)) {
    if constexpr (all::are_in_memory) {
      using pipeline = bulk_pipeline<ring::with_warpgroups, all>;
      KERNELC_SHARED typename pipeline::state_type state;
      return pipeline(state, ring::stage(0), sources, steps);
    } else {
      return no_pipeline();
    }
  }();
  const bool uses_engine = has_warpgroups() && engine.open();
  const unsigned outer_barriers = innermost_barriers;

  KERNELC_DETAIL_NO_UNROLL
  for (int step = uses_engine ? 0 : 1 - ring::count(); step < steps; ++step) {
    if (uses_engine)
      engine.wait(step);
    else
      ring::advance_to(step, steps, sources);
    if (step < 0)
      continue;
    innermost_barriers = uses_engine ? engine.barriers() : outer_barriers;
    sources.call(body, ring::stage(step), step);
    innermost_barriers = outer_barriers;
    if (uses_engine)
      engine.leave(step);
  }
  sync_threads();
  if (uses_engine)
    engine.close();
  relies_on_all_threads = relied_on_all_threads;
  is_running = false;
}

} // namespace detail::tiles

/// `for_each_tile(walks..., body)`, where each walk comes from `across` or `down`. For each step, all threads
/// call `body(a shared_tile of each walk...)`. The body may also take the first walk's position, as an `int`.
template <int MostStages = 4, class... WalksThenBody>
[[gnu::always_inline]] inline void for_each_tile(WalksThenBody&&... arguments) {
  static_assert(sizeof...(arguments) >= 2,
                "kernelc: for_each_tile takes one or more walks, and then a function");
  const std::tuple<WalksThenBody&...> all{arguments...};
  [&]<std::size_t... Position>(std::index_sequence<Position...>) __attribute__((always_inline)) {
    detail::tiles::run_loop<MostStages>(std::get<sizeof...(Position)>(all), std::get<Position>(all)...);
  }(std::make_index_sequence<sizeof...(arguments) - 1>());
}

} // namespace kernelc
