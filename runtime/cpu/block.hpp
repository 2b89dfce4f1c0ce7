// Runs one block at a time on the calling thread.
#pragma once

#include <kernelc/detail/abi.hpp>

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace kernelc::detail::cpu {

/// Runs a block of a kernel that is not cooperative, whose entry loops over the threads itself.
void run_plain_block(cpu_entry* entry, const std::byte* arguments, const cpu_thread& block);

struct device_thread;
class grid_barrier;

/// Runs blocks of cooperative kernels, each thread that waits as a fiber. The fibers are kept from block to
/// block.
class block_runner {
public:
  struct deadlock {
    std::array<unsigned, 3> thread;    ///< One that waits in a warp operation.
    unsigned mask;                     ///< The lanes that it waits for.
    std::optional<unsigned> bad_width; ///< Set if the cause is a shuffle of this impossible width.
  };

  block_runner();
  block_runner(const block_runner&) = delete;
  block_runner& operator=(const block_runner&) = delete;
  ~block_runner();

  /// Calls `stalled` now and then while threads do nothing but poll memory, perhaps for another block.
  std::optional<deadlock> run(cpu_entry* entry, const std::byte* arguments, const cpu_thread& block,
                              const std::function<void()>& stalled, grid_barrier& grid);
  /// `run_plain_block` on a fiber, whose stack has a known size.
  void run_plain(cpu_entry* entry, const std::byte* arguments, const cpu_thread& block);

private:
  device_thread& prepare_first_thread(cpu_entry* entry, const std::byte* arguments, const cpu_thread& block);
  /// Each member has a bit for each lane.
  struct warp {
    std::uint32_t alive;
    std::uint32_t ready;
    std::uint32_t at_barrier;
    std::uint32_t at_warp_operation;
    std::uint32_t polling;
  };

  /// What the threads at the barrier want of it, besides meeting.
  struct barrier_requests {
    bool syncs_grid = false;
    bool counts = false;
    unsigned votes = 0;
  };

  /// Returns false if all threads have ended. Otherwise the first of `threads_` is the one that waits.
  bool run_until_first_wait(cpu_entry* entry, const std::byte* arguments, const cpu_thread& block);
  void start_remaining_threads();
  /// Records in its warp why a thread has stopped running.
  void note_state(std::size_t warp_index, int lane);
  void run_warp(std::size_t index);
  void complete_warp_operations(std::size_t index);
  void complete_barrier(grid_barrier& grid);
  /// Those lanes of `among` whose `member` equals that of `model`.
  template <class T>
  std::uint32_t lanes_alike(std::size_t index, std::uint32_t among, const device_thread& model,
                            T device_thread::* member);
  deadlock abort_block();
  device_thread& lane_of(std::size_t warp_index, int lane) {
    return *threads_[warp_index * 32 + static_cast<std::size_t>(lane)];
  }

  std::vector<std::unique_ptr<device_thread>> threads_;
  std::vector<warp> warps_;
  barrier_requests at_barrier_;
};

} // namespace kernelc::detail::cpu
