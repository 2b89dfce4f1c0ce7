// The pool's threads take blocks in order, so a block may wait for an earlier one. A GPU also runs a small
// grid's blocks all at once, and kernels rely on that; so while blocks only poll memory, more threads are
// started. A kernel that calls `sync_grid` gets a thread for each block from the start.
#include "cpu/grid.hpp"

#include "base/hand_over.hpp"
#include "base/limits.hpp"
#include "base/thread_pool.hpp"
#include "base/tracked_heap.hpp"
#include "cpu/block.hpp"
#include "cpu/grid_barrier.hpp"
#include "device/failure_channel.hpp"
#include "device/launch_transform.hpp"
#include "module/registry.hpp"

#include <kernelc/error.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <new>

namespace kernelc::detail::cpu {
namespace {

/// About as many as a large GPU holds at once.
constexpr std::uint64_t max_resident_threads = 256 * 1024;
constexpr std::size_t max_extra_workers = 1024;

/// Of exactly its size, for AddressSanitizer.
class exact_bytes {
public:
  exact_bytes(std::size_t size, std::size_t align)
      : align_{align}, data_(size != 0 ? static_cast<std::byte*>(::operator new(size, align_)) : nullptr) {}
  exact_bytes(const exact_bytes&) = delete;
  exact_bytes& operator=(const exact_bytes&) = delete;
  ~exact_bytes() { ::operator delete(data_, align_); }

  std::byte* data() const noexcept { return data_; }

private:
  std::align_val_t align_;
  std::byte* data_;
};

/// Device code rounds to nearest and keeps denormals, whatever the thread that runs it had set.
class default_floating_point {
public:
  default_floating_point(const default_floating_point&) = delete;
  default_floating_point& operator=(const default_floating_point&) = delete;
  default_floating_point() noexcept : saved_(__builtin_ia32_stmxcsr()) { __builtin_ia32_ldmxcsr(0x1f80); }
  ~default_floating_point() { __builtin_ia32_ldmxcsr(saved_); }

private:
  unsigned saved_;
};

/// Runners that no thread is using. Their fibers' stacks are what makes them worth keeping.
class spare_runners {
public:
  static spare_runners& instance() {
    return immortal([] { return new spare_runners; });
  }

  std::unique_ptr<block_runner> take() {
    const std::lock_guard lock(mutex_);
    if (runners_.empty())
      return std::make_unique<block_runner>();
    std::unique_ptr<block_runner> result = std::move(runners_.back());
    runners_.pop_back();
    return result;
  }
  void give_back(std::unique_ptr<block_runner> runner) {
    const std::lock_guard lock(mutex_);
    if (runners_.size() < core_count() + std::size_t{8})
      runners_.push_back(std::move(runner));
  }

private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<block_runner>> runners_;
};

class grid_run {
public:
  grid_run(const kernel_launch& work, const std::byte* arguments)
      : kernel_(*work.kernel), needs_(kernel_.compiled_for(*work.target).needs),
        function_(kernel_.module.host_functions[work.entry->host_function]),
        shape_(transformed(work.shape, work.entry->transform)), arguments_(arguments),
        blocks_(std::uint64_t{shape_.grid.x} * shape_.grid.y * shape_.grid.z) {}

  void run() {
    if (needs_.syncs_grid)
      work_on_all_blocks();
    else
      run_together(static_cast<unsigned>(std::min<std::uint64_t>(blocks_, core_count())), [this] { work(); });
    // No block is left to start, so no worker is added from here on.
    for (std::thread& worker : take_extra_workers())
      worker.join();
    if (failure_)
      std::rethrow_exception(failure_);
  }

private:
  using clock = std::chrono::steady_clock;

  void work() noexcept {
    is_in_kernel = true;
    try {
      const default_floating_point environment;
      const exact_bytes shared(std::size_t{needs_.shared_bytes} + needs_.extra_shared_bytes,
                               max_shared_alignment);
      const exact_bytes dynamic(shape_.shared_bytes, max_shared_alignment);
      const dim3 extent = shape_.block;
      const dim3 grid = shape_.grid;
      cpu_thread block{shared.data(),
                       dynamic.data(),
                       {0, 0, 0, 0, 0, 0, extent.x, extent.y, extent.z, grid.x, grid.y, grid.z,
                        static_cast<unsigned>(shape_.shared_bytes)}};
      if (needs_.cooperates)
        run_cooperative_blocks(block);
      else
        run_plain_blocks(block);
    } catch (...) {
      give_up();
    }
    is_in_kernel = false;
  }

  void work_on_all_blocks() noexcept {
    try {
      const std::lock_guard lock(mutex_);
      extra_workers_.reserve(blocks_);
      while (extra_workers_.size() + 1 < blocks_)
        extra_workers_.push_back(start_thread("kernelc-block", [this] { work(); }));
    } catch (...) {
      give_up();
    }
    work();
  }

  /// Keeps the current exception for the caller, and starts no more blocks.
  void give_up() noexcept {
    const std::lock_guard lock(mutex_);
    barrier_.drop(blocks_ - std::min(blocks_, next_.exchange(blocks_)));
    if (!failure_)
      failure_ = std::current_exception();
  }

  void place(cpu_thread& block, std::uint64_t index) const {
    block.special[special_block] = static_cast<unsigned>(index % shape_.grid.x);
    block.special[special_block + 1] = static_cast<unsigned>(index / shape_.grid.x % shape_.grid.y);
    block.special[special_block + 2] = static_cast<unsigned>(index / shape_.grid.x / shape_.grid.y);
  }

  void run_plain_blocks(cpu_thread& block) {
    // Code that checks its stack counts on having one of the full size, which the calling thread may lack.
    std::unique_ptr<block_runner> runner;
    if (kernel_.info.stack_offset != format::no_offset)
      runner = spare_runners::instance().take();
    // Long runs keep the prefetcher busy and the counter quiet; enough of them keep the load even.
    const std::uint64_t batch = std::max<std::uint64_t>(1, blocks_ / (std::uint64_t{32} * core_count()));
    for (std::uint64_t first = next_.fetch_add(batch); first < blocks_; first = next_.fetch_add(batch)) {
      for (std::uint64_t index = first, end = std::min(first + batch, blocks_); index < end; ++index) {
        if (index == first || ++block.special[special_block] == shape_.grid.x)
          place(block, index);
        if (runner)
          runner->run_plain(function_, arguments_, block);
        else
          run_plain_block(function_, arguments_, block);
      }
    }
    if (runner)
      spare_runners::instance().give_back(std::move(runner));
  }

  void run_cooperative_blocks(cpu_thread& block) {
    std::unique_ptr<block_runner> runner = spare_runners::instance().take();
    const std::function<void()> stalled = [this] { add_worker_if_stuck(); };
    for (std::uint64_t index = next_++; index < blocks_; index = next_++) {
      place(block, index);
      try {
        if (const auto deadlock = runner->run(function_, arguments_, block, stalled, barrier_))
          throw_deadlock(block, *deadlock);
      } catch (...) {
        barrier_.drop(1);
        throw;
      }
      if (needs_.syncs_grid)
        barrier_.drop(1);
    }
    spare_runners::instance().give_back(std::move(runner));
  }

  void add_worker_if_stuck() noexcept {
    std::this_thread::yield();
    const std::uint64_t block_threads = std::uint64_t{shape_.block.x} * shape_.block.y * shape_.block.z;
    const std::lock_guard lock(mutex_);
    const std::uint64_t next = next_;
    // A grid that no GPU could hold at once cannot be waiting for its last blocks.
    if (next >= blocks_ || needs_.syncs_grid || blocks_ > max_resident_threads / block_threads ||
        extra_workers_.size() == max_extra_workers)
      return;
    if (next != next_at_stall_) {
      next_at_stall_ = next;
      stall_start_ = clock::now();
    } else if (clock::now() - stall_start_ > std::chrono::milliseconds(2)) {
      try {
        extra_workers_.reserve(extra_workers_.size() + 1);
        extra_workers_.push_back(start_thread("kernelc-block", [this] { work(); }));
        stall_start_ = clock::now();
      } catch (const std::exception&) {
        return; // The next stall tries again.
      }
    }
  }

  std::vector<std::thread> take_extra_workers() {
    const std::lock_guard lock(mutex_);
    return std::move(extra_workers_);
  }

  [[noreturn]] void throw_deadlock(const cpu_thread& block, const block_runner::deadlock& found) const {
    const unsigned* index = &block.special[special_block];
    std::array<char, 16> mask{};
    std::snprintf(mask.data(), mask.size(), "0x%08x", found.mask);
    const std::string cause =
        found.bad_width ? "the width of a shuffle must be 1, 2, 4, 8, 16 or 32, but this one is " +
                              std::to_string(static_cast<int>(*found.bad_width))
                        : std::string("deadlock: a warp operation waits for the lanes ") + mask.data() +
                              ", but some of them wait at a barrier or in another warp operation";
    throw kernel_error(describe_failure(kernel_.info.name, {index[0], index[1], index[2]},
                                        {found.thread[0], found.thread[1], found.thread[2]}, "", cause));
  }

  const registered_kernel& kernel_;
  const format::needs& needs_;
  cpu_entry* const function_;
  const config shape_;
  const std::byte* const arguments_;
  const std::uint64_t blocks_;
  alignas(64) std::atomic<std::uint64_t> next_ = 0;

  grid_barrier barrier_{blocks_};
  std::mutex mutex_;
  std::exception_ptr failure_;
  std::vector<std::thread> extra_workers_;
  std::uint64_t next_at_stall_ = 0;
  clock::time_point stall_start_;
};

} // namespace

void run_grid(const kernel_launch& work) {
  constexpr std::size_t small_align = 64;
  alignas(small_align) std::array<std::byte, 512> small;
  const format::entry& entry = *work.entry;
  const std::size_t size =
      takes_extent(entry) ? entry.extent_position() + sizeof(unsigned) : work.parameters.size();
  const std::size_t align = work.kernel->info.arguments_align;
  const bool is_small = size <= small.size() && align <= small_align;
  const exact_bytes large(is_small ? 0 : size, std::max(align, small_align));
  std::byte* const arguments = is_small ? small.data() : large.data();
  std::ranges::copy(work.parameters, arguments);
  if (takes_extent(entry))
    std::memcpy(arguments + entry.extent_position(), &work.shape.grid.x, sizeof(unsigned));
  grid_run(work, arguments).run();
}

} // namespace kernelc::detail::cpu
