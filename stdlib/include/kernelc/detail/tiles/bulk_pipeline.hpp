// Feeds the stages of `for_each_tile` with the copy engine of sm_90a. There is no barrier of the whole block
// between steps: a warp waits until its stage is full, and the last one to leave a stage has it filled again.
#pragma once

#include <kernelc/detail/tiles/walk.hpp>

namespace kernelc::detail::tiles {

/// The part of a pipeline that lies in shared memory.
template <std::size_t Maps>
struct bulk_state {
  tensor_map maps[Maps];
  map_slot slot;
  bulk_barriers barriers;
};

template <int Stages, class Walks>
class bulk_pipeline {
public:
  using state_type = bulk_state<Walks::count>;

  [[gnu::always_inline]] bulk_pipeline(state_type& state, std::byte* stages, const Walks& walks, int steps)
      : state_(state), stages_(stages), walks_(walks), steps_(steps) {}

  /// Starts to fill all stages. If it returns false, the threads have to load the tiles themselves.
  [[gnu::always_inline]] bool open() {
    bool suits = true;
    walks_.for_each([&](const auto& walk, std::size_t, unsigned)
                        __attribute__((always_inline)) { suits &= walk.suits_bulk_loads(); });
    if (!suits)
      return false;
    // The engine is to see what the threads wrote to the matrices, and to come after their use of the stages.
    ptx("fence.proxy.async.global; fence.proxy.async.shared::cta;");
    sync_whole_block();
    if (this_warp() == 0)
      set_up();
    sync_threads();
    return state_.slot.maps != 0;
  }

  [[gnu::always_inline]] unsigned barriers() const { return shared_address(&state_.barriers); }

  [[gnu::always_inline]] void wait(int step) const {
    ptx("{ .reg .pred is_full; again: mbarrier.try_wait.parity.shared::cta.b64 is_full, [%0], %1;"
        "@!is_full bra again; }",
        shared_address(state_.barriers.filled) + barrier_offset(step),
        static_cast<unsigned>(step) / Stages % 2);
  }

  [[gnu::always_inline]] void leave(int step) {
    if (step + Stages >= steps_)
      return;
    sync_warp();
    bool is_last = false;
    if (this_lane() == 0) {
      const bool have_all_left =
          ptx<unsigned>("{ .reg .b64 phase; .reg .pred p; mbarrier.arrive.shared::cta.b64 phase, [%1];"
                        "mbarrier.test_wait.shared::cta.b64 p, [%1], phase; selp.u32 %0, 1, 0, p; }",
                        shared_address(state_.barriers.left) + barrier_offset(step)) != 0;
      // Several warps may see that.
      const unsigned fills = static_cast<unsigned>(step) / Stages + 2;
      is_last = have_all_left && atomic_exchange(state_.barriers.fills[stage_of(step)], fills) != fills;
    }
    sync_warp();
    if (ballot(is_last) != 0 && is_elected())
      fill(step + Stages);
    sync_warp();
  }

  /// After a barrier that follows the last step.
  [[gnu::always_inline]] void close() {
    if (this_thread() != 0)
      return;
    for (int stage = 0; stage < Stages; ++stage)
      ptx("mbarrier.inval.shared::cta.b64 [%0]; mbarrier.inval.shared::cta.b64 [%1];",
          shared_address(&state_.barriers.filled[stage]), shared_address(&state_.barriers.left[stage]));
    return_map_slot(state_.slot);
  }

private:
  /// True in one lane. NVIDIA's assembler then starts a copy with one instruction, and otherwise with a loop.
  [[gnu::always_inline]] static bool is_elected() {
    return ptx<unsigned>("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }") != 0;
  }

  [[gnu::always_inline]] static unsigned stage_of(int step) { return static_cast<unsigned>(step) % Stages; }
  [[gnu::always_inline]] static unsigned barrier_offset(int step) {
    return stage_of(step) * sizeof(std::uint64_t);
  }

  /// The first warp does this.
  [[gnu::always_inline]] void set_up() {
    for (tensor_map& map : state_.maps)
      map.words[this_lane()] = 0;
    sync_warp();
    if (this_lane() == 0) {
      state_.slot = borrow_map_slot<Walks::count>();
      walks_.for_each([&](const auto& walk, std::size_t position, unsigned)
                          __attribute__((always_inline)) { walk.describe(state_.maps[position]); });
    }
    sync_warp();
    const std::uint64_t maps = shuffle(state_.slot.maps, 0); // Now the assembler knows that all lanes agree.
    if (maps == 0)
      return;
    publish_maps(maps, state_.maps);
    sync_warp();
    if (!is_elected())
      return;
    for (int stage = 0; stage < Stages; ++stage) {
      ptx("mbarrier.init.shared::cta.b64 [%0], 1; mbarrier.init.shared::cta.b64 [%1], %2;",
          shared_address(&state_.barriers.filled[stage]), shared_address(&state_.barriers.left[stage]),
          block_dim().x / warp_size);
      state_.barriers.fills[stage] = stage < steps_ ? 1 : 0;
    }
    state_.barriers.stages = Stages;
    state_.barriers.outer = innermost_barriers;
    ptx("fence.proxy.async.shared::cta;");
    KERNELC_DETAIL_NO_UNROLL
    for (int step = 0; step < Stages && step < steps_; ++step)
      fill(step);
  }

  /// One thread does this.
  [[gnu::always_inline]] void fill(int step) {
    const unsigned barrier = shared_address(state_.barriers.filled) + barrier_offset(step);
    ptx("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;", barrier, immediate(Walks::loaded_bytes));
    const std::uint64_t maps = state_.slot.maps;
    walks_.for_each([&](const auto& walk, std::size_t position, unsigned offset)
                        __attribute__((always_inline)) {
                          walk.start_bulk_load(stages_ + stage_of(step) * Walks::stage_bytes + offset, step,
                                               maps + position * sizeof(tensor_map), barrier);
                        });
  }

  state_type& state_;
  std::byte* stages_;
  const Walks& walks_;
  int steps_;
};

} // namespace kernelc::detail::tiles
