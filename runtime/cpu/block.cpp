// A thread runs until it ends or has to wait. A warp's lanes are run until none can go on, completing warp
// operations as their lanes gather; then the next warp has its turn. When all that are left wait at the
// barrier, it opens. As in PTX, a thread that has ended counts as arrived.
//
// Switching between stacks costs more than many threads' whole work, and a kernel that could wait often does
// not. So the first fiber runs one thread after another until one of them waits. Only then do the rest get
// fibers.
//
// A thread that fails must end without unwinding, hence `longjmp`, which the sanitizers also understand.
#include "cpu/block.hpp"

#include "cpu/fiber.hpp"
#include "cpu/grid_barrier.hpp"

#include <bit>
#include <cassert>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <utility>

namespace kernelc::detail::cpu {

enum class waiting_for : std::uint8_t {
  nothing,
  barrier,
  counting_barrier,
  grid_barrier,
  others_to_run,
  bad_width, ///< A shuffle that never completes, so that the block is stopped. `value` is its width.
  warp_sync,
  ballot,
  shuffle,
  match,
  active_mask
};

struct device_thread {
  device_thread() : stack(run_kernels, this) {}

  [[noreturn]] static void run_kernels(void* argument) {
    auto& self = *static_cast<device_thread*>(argument);
    for (;;) {
      // NOLINTNEXTLINE(cert-err52-cpp,modernize-avoid-setjmp-longjmp)
      if (_setjmp(self.exit) == 0)
        self.entry(self.arguments, &self.registers);
      // A thread that fails comes back to the line above, also from this loop.
      while (self.registers.runs_successors && self.become_next_thread())
        self.entry(self.arguments, &self.registers);
      self.state = waiting_for::nothing;
      self.stack.suspend();
    }
  }

  /// Returns false after the block's last thread.
  bool become_next_thread() noexcept {
    for (int axis = 0; axis < 3; ++axis) {
      if (++registers.special[special_thread + axis] < registers.special[special_block_dim + axis])
        return true;
      registers.special[special_thread + axis] = 0;
    }
    return false;
  }

  /// In the block, x fastest.
  unsigned rank() const noexcept {
    const unsigned* position = &registers.special[special_thread];
    const unsigned* extent = &registers.special[special_block_dim];
    return position[0] + extent[0] * (position[1] + extent[1] * position[2]);
  }
  unsigned lane() const noexcept { return rank() % 32; }

  void start_at(const device_thread& other) noexcept {
    entry = other.entry;
    arguments = other.arguments;
    registers = other.registers;
    must_exit = false;
  }

  waiting_for state = waiting_for::nothing;
  bool must_exit = false;
  unsigned mask = 0;
  unsigned value = 0;
  unsigned source_lane = 0;
  unsigned result = 0;
  std::uint64_t route = 0; ///< Equal in the lanes that run a call of `active_mask` together.
  fiber stack;
  cpu_entry* entry = nullptr;
  const std::byte* arguments = nullptr;
  cpu_thread registers{};
  std::jmp_buf exit{};
};

namespace {

constinit thread_local device_thread* running = nullptr;
constinit thread_local std::jmp_buf* plain_block_exit = nullptr;

/// How many rounds of nothing but polling make a stall.
constexpr unsigned stall_rounds = 256;

template <class Visit>
void for_each_lane(std::uint32_t lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1)
    visit(std::countr_zero(lanes));
}

device_thread& calling_thread() {
  if (running == nullptr) {
    std::fputs("kernelc: a barrier or warp operation ran in a kernel that was compiled as having none\n",
               stderr);
    std::abort();
  }
  return *running;
}

void wait(device_thread& self, waiting_for what) {
  self.state = what;
  self.stack.suspend();
  if (self.must_exit)
    __kernelc_cpu_exit();
}

unsigned warp_operation(waiting_for what, unsigned mask, unsigned value, unsigned source_lane) {
  device_thread& self = calling_thread();
  self.mask = mask | 1U << self.lane();
  self.value = value;
  self.source_lane = source_lane;
  wait(self, what);
  return self.result;
}

/// As `shfl.sync`: only five bits of the operand count, and a lane out of range gives the caller's own value.
unsigned shuffle_source(int mode, unsigned lane, unsigned operand, unsigned width) {
  operand %= 32;
  const unsigned fixed_bits = (32 - width) % 32;
  const unsigned first = lane & fixed_bits;
  const unsigned last = first | (31 & ~fixed_bits);
  switch (mode) {
  case shuffle_mode_up:
    return first + operand <= lane ? lane - operand : lane;
  case shuffle_mode_down:
    return lane + operand <= last ? lane + operand : lane;
  case shuffle_mode_xor:
    return (lane ^ operand) <= last ? lane ^ operand : lane;
  default:
    return first | (operand & ~fixed_bits);
  }
}

} // namespace

void run_plain_block(cpu_entry* entry, const std::byte* arguments, const cpu_thread& block) {
  std::jmp_buf exit;
  plain_block_exit = &exit;
  if (_setjmp(exit) == 0) // NOLINT(cert-err52-cpp,modernize-avoid-setjmp-longjmp)
    entry(arguments, &block);
  plain_block_exit = nullptr;
}

block_runner::block_runner() = default;
block_runner::~block_runner() = default;

device_thread& block_runner::prepare_first_thread(cpu_entry* entry, const std::byte* arguments,
                                                  const cpu_thread& block) {
  if (threads_.empty())
    threads_.push_back(std::make_unique<device_thread>());
  device_thread& first = *threads_.front();
  first.entry = entry;
  first.arguments = arguments;
  first.registers = block;
  return first;
}

void block_runner::run_plain(cpu_entry* entry, const std::byte* arguments, const cpu_thread& block) {
  device_thread& all = prepare_first_thread(entry, arguments, block);
  plain_block_exit = &all.exit;
  all.stack.resume();
  plain_block_exit = nullptr;
}

bool block_runner::run_until_first_wait(cpu_entry* entry, const std::byte* arguments,
                                        const cpu_thread& block) {
  device_thread& first = prepare_first_thread(entry, arguments, block);
  first.must_exit = false;
  first.registers.runs_successors = true;
  running = &first;
  first.stack.resume();
  running = nullptr;
  first.registers.runs_successors = false;
  return first.state != waiting_for::nothing;
}

void block_runner::start_remaining_threads() {
  const unsigned* extent = &threads_.front()->registers.special[special_block_dim];
  const unsigned count = extent[0] * extent[1] * extent[2];
  const unsigned waiting = threads_.front()->rank();
  while (threads_.size() < count)
    threads_.push_back(std::make_unique<device_thread>());
  std::swap(threads_.front(), threads_[waiting]);
  warps_.assign((count + 31) / 32, {});
  warps_[waiting / 32].alive = 1U << waiting % 32;
  note_state(waiting / 32, static_cast<int>(waiting % 32));
  for (unsigned rank = waiting + 1; rank < count; ++rank) {
    threads_[rank]->start_at(*threads_[rank - 1]);
    threads_[rank]->become_next_thread();
    warps_[rank / 32].alive |= 1U << rank % 32;
    warps_[rank / 32].ready |= 1U << rank % 32;
  }
  complete_warp_operations(waiting / 32);
}

std::optional<block_runner::deadlock> block_runner::run(cpu_entry* entry, const std::byte* arguments,
                                                        const cpu_thread& block,
                                                        const std::function<void()>& stalled,
                                                        grid_barrier& grid) {
  at_barrier_ = {};
  if (!run_until_first_wait(entry, arguments, block))
    return std::nullopt;
  start_remaining_threads();
  for (unsigned polling_rounds = 0;;) {
    warp any{};
    for (std::size_t index = 0; index < warps_.size(); ++index) {
      run_warp(index);
      any.alive |= warps_[index].alive;
      any.polling |= warps_[index].polling;
      any.at_warp_operation |= warps_[index].at_warp_operation;
    }
    if (any.alive == 0)
      return std::nullopt;
    if (any.polling == 0 && any.at_warp_operation != 0)
      return abort_block();
    if (any.polling == 0)
      complete_barrier(grid);
    for (warp& item : warps_)
      item.ready = std::exchange(any.polling != 0 ? item.polling : item.at_barrier, 0);
    if (any.polling != 0 && ++polling_rounds % stall_rounds == 0)
      stalled();
  }
}

void block_runner::complete_barrier(grid_barrier& grid) {
  const barrier_requests asked = std::exchange(at_barrier_, {});
  if (asked.counts)
    for (const std::unique_ptr<device_thread>& thread : threads_)
      thread->result = asked.votes;
  if (asked.syncs_grid)
    grid.arrive_and_wait();
}

void block_runner::note_state(std::size_t warp_index, int lane) {
  warp& lanes = warps_[warp_index];
  const waiting_for state = lane_of(warp_index, lane).state;
  const std::uint32_t bit = 1U << lane;
  if (state == waiting_for::nothing) {
    lanes.alive &= ~bit;
  } else if (state == waiting_for::barrier) {
    lanes.at_barrier |= bit;
  } else if (state == waiting_for::counting_barrier) {
    lanes.at_barrier |= bit;
    at_barrier_.counts = true;
    at_barrier_.votes += lane_of(warp_index, lane).value;
  } else if (state == waiting_for::grid_barrier) {
    lanes.at_barrier |= bit;
    at_barrier_.syncs_grid = true;
  } else if (state == waiting_for::others_to_run) {
    lanes.polling |= bit;
  } else {
    lanes.at_warp_operation |= bit;
  }
}

void block_runner::run_warp(std::size_t index) {
  warp& lanes = warps_[index];
  while (lanes.ready != 0) {
    // A lane is in one state at a time.
    assert((lanes.ready & (~lanes.alive | lanes.at_barrier | lanes.at_warp_operation | lanes.polling)) == 0);
    for_each_lane(std::exchange(lanes.ready, 0), [&](int lane) {
      device_thread& thread = lane_of(index, lane);
      running = &thread;
      thread.stack.resume();
      note_state(index, lane);
    });
    complete_warp_operations(index);
  }
  running = nullptr;
}

template <class T>
std::uint32_t block_runner::lanes_alike(std::size_t index, std::uint32_t among, const device_thread& model,
                                        T device_thread::* member) {
  std::uint32_t found = 0;
  for_each_lane(among,
                [&](int lane) { found |= lane_of(index, lane).*member == model.*member ? 1U << lane : 0; });
  return found;
}

void block_runner::complete_warp_operations(std::size_t index) {
  warp& lanes = warps_[index];
  std::uint32_t asking_who_runs = 0;
  for (std::uint32_t unseen = lanes.at_warp_operation; unseen != 0;) {
    const device_thread& first = lane_of(index, std::countr_zero(unseen));
    if (first.state == waiting_for::active_mask || first.state == waiting_for::bad_width) {
      asking_who_runs |= first.state == waiting_for::active_mask ? 1U << std::countr_zero(unseen) : 0;
      unseen &= unseen - 1;
      continue;
    }
    const std::uint32_t wanted = first.mask & lanes.alive;
    std::uint32_t gathered = 0;
    std::uint32_t votes = 0;
    for_each_lane(wanted & unseen, [&](int lane) {
      const device_thread& thread = lane_of(index, lane);
      if (thread.state == first.state && (thread.mask & lanes.alive) == wanted) {
        gathered |= 1U << lane;
        votes |= (thread.value & 1) << lane;
      }
    });
    unseen &= ~gathered;
    if (gathered != wanted)
      continue;
    for_each_lane(gathered, [&](int lane) {
      device_thread& thread = lane_of(index, lane);
      const int source =
          (gathered >> thread.source_lane & 1) != 0 ? static_cast<int>(thread.source_lane) : lane;
      thread.result = thread.state == waiting_for::ballot ? votes : lane_of(index, source).value;
      if (thread.state == waiting_for::match)
        thread.result = lanes_alike(index, gathered, thread, &device_thread::value);
    });
    lanes.at_warp_operation &= ~gathered;
    lanes.ready |= gathered;
  }
  // Once no other lane can catch up, those that came by the same route are the ones that run together.
  if (lanes.ready != 0)
    return;
  for_each_lane(asking_who_runs, [&](int lane) {
    device_thread& thread = lane_of(index, lane);
    thread.result = lanes_alike(index, asking_who_runs, thread, &device_thread::route);
  });
  lanes.at_warp_operation &= ~asking_who_runs;
  lanes.ready = asking_who_runs;
}

block_runner::deadlock block_runner::abort_block() {
  std::optional<deadlock> found;
  for (std::size_t index = 0; index < warps_.size(); ++index) {
    warp& lanes = warps_[index];
    for_each_lane(lanes.at_warp_operation, [&](int lane) {
      const device_thread& thread = lane_of(index, lane);
      const unsigned* position = &thread.registers.special[special_thread];
      const auto bad_width =
          thread.state == waiting_for::bad_width ? std::optional(thread.value) : std::nullopt;
      if (!found || (bad_width && !found->bad_width))
        found = {{position[0], position[1], position[2]}, thread.mask & lanes.alive, bad_width};
    });
    for_each_lane(lanes.alive, [&](int lane) { lane_of(index, lane).must_exit = true; });
    lanes = {lanes.alive, lanes.alive, 0, 0, 0};
    run_warp(index);
  }
  return found.value_or(deadlock{});
}

} // namespace kernelc::detail::cpu

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
using namespace kernelc::detail::cpu;

void __kernelc_cpu_sync_threads() { wait(calling_thread(), waiting_for::barrier); }
void __kernelc_cpu_sync_grid() { wait(calling_thread(), waiting_for::grid_barrier); }

unsigned __kernelc_cpu_sync_count(bool predicate) {
  device_thread& self = calling_thread();
  self.value = predicate ? 1 : 0;
  wait(self, waiting_for::counting_barrier);
  return self.result;
}

void __kernelc_cpu_sync_warp(unsigned mask) { warp_operation(waiting_for::warp_sync, mask, 0, 0); }

unsigned __kernelc_cpu_ballot(unsigned mask, bool predicate) {
  return warp_operation(waiting_for::ballot, mask, predicate ? 1 : 0, 0);
}

unsigned __kernelc_cpu_shuffle_within(int mode, unsigned mask, unsigned value, unsigned lane,
                                      unsigned width) {
  if (!std::has_single_bit(width) || width > 32)
    return warp_operation(waiting_for::bad_width, mask, width, 0);
  return warp_operation(waiting_for::shuffle, mask, value,
                        shuffle_source(mode, calling_thread().lane(), lane, width));
}

unsigned __kernelc_cpu_shuffle(int mode, unsigned mask, unsigned value, unsigned lane) {
  return __kernelc_cpu_shuffle_within(mode, mask, value, lane, 32);
}

unsigned __kernelc_cpu_match(unsigned mask, unsigned value) {
  return warp_operation(waiting_for::match, mask, value, 0);
}

/// What the compiler makes of `active_mask`.
extern "C" unsigned __kernelc_cpu_lanes_on_route(std::uint64_t route) {
  calling_thread().route = route;
  return warp_operation(waiting_for::active_mask, 0, 0, 0);
}

void __kernelc_cpu_yield() {
  if (running != nullptr)
    wait(*running, waiting_for::others_to_run);
}

void __kernelc_cpu_exit() { _longjmp(running != nullptr ? running->exit : *plain_block_exit, 1); }
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
