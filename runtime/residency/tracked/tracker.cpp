#include "residency/tracked/tracker.hpp"

#include "base/fork.hpp"
#include "base/limits.hpp"
#include "base/tracked_heap.hpp"
#include "device/memory/memory_pool.hpp"
#include "residency/tracked/pages.hpp"
#include "residency/tracked/unfinished_launch.hpp"

#include <pthread.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>

namespace kernelc::detail {
namespace {

constexpr block_range whole_block{0, ~std::size_t{0}};
/// As shares of the system's limit: blocks return to the host from the first, until the second is reached.
constexpr double too_many_mappings = 0.625;
constexpr double few_enough_mappings = 0.5;

/// The latest one. None is ever removed.
constinit std::atomic<mirror*> mirrors = nullptr;
constinit std::atomic<bool> is_ending = false;

/// In the order in which launches lock them.
std::vector<mirror*> mirrors_by_address() {
  std::vector<mirror*> all;
  for (mirror* item = mirrors.load(); item != nullptr; item = item->next)
    all.push_back(item);
  std::ranges::sort(all, {}, [](const mirror* item) { return item->block.start; });
  return all;
}

/// Does `work`, unless a launch or an access is using the block.
template <class Work>
void if_unused(mirror& item, Work work) {
  if (const std::unique_lock lock(item.lock, std::try_to_lock); lock)
    work();
}

bool make_room_on_device(const device_state& device, std::size_t bytes) {
  std::vector<std::pair<std::uint64_t, mirror*>> by_last_use;
  for (mirror* item = mirrors.load(); item != nullptr; item = item->next)
    if (item->device() == &device)
      by_last_use.emplace_back(item->last_use(), item);
  std::ranges::sort(by_last_use);
  std::size_t freed = 0;
  for (auto next = by_last_use.begin(); next != by_last_use.end() && freed < bytes; ++next)
    if_unused(*next->second, [&] {
      freed += next->second->device_size();
      next->second->evict();
    });
  return freed != 0;
}

/// Leaves what cannot be fetched protected, so that touching it gives a message and no stale value.
void fetch_quietly(mirror& item) noexcept {
  try {
    if (item.has_stale_chunks())
      item.expose(whole_block, host_access::read);
  } catch (const std::exception&) {
    return;
  }
}

/// The destructors of statics that were made before the driver started run after it has shut down.
void fetch_all_at_exit() {
  is_ending = true;
  for (mirror* item = mirrors.load(); item != nullptr && !is_forked(); item = item->next) {
    const block_guard guard(item->lock);
    fetch_quietly(*item);
  }
}

constinit thread_local std::vector<mirror*>* locked_for_fork = nullptr;

void before_fork() {
  locked_for_fork = new std::vector(mirrors_by_address());
  std::erase_if(*locked_for_fork, [](const mirror* item) { return item->lock.is_held_here(); });
  for (mirror* item : *locked_for_fork) {
    item->lock.lock();
    fetch_quietly(*item);
  }
}

void after_fork_in_parent() {
  for (mirror* item : *locked_for_fork)
    item->lock.unlock();
  delete locked_for_fork;
}

void after_fork_in_child() {
  for (mirror* item = mirrors.load(); item != nullptr; item = item->next)
    item->lock.reset();
  delete locked_for_fork;
}

void start_tracking_on(device_state& device) {
  static constinit std::array<std::once_flag, max_devices> is_started;
  std::call_once(is_started[device.table_position], [&] {
    start_fetcher(mirror::read_ahead);
    // Now, because when the device is full there may be no room for a stream.
    run_on_fetcher([&] { fetching_stream(device); });
    std::atexit(fetch_all_at_exit);
    static const int fork_handlers = pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    static_cast<void>(fork_handlers);
    memory_pool::instance().set_room_maker(make_room_on_device);
  });
}

void make_room_for_mappings() {
  run_on_fetcher([] {
    if (count_mappings() < too_many_mappings)
      return;
    // In this order each block joins the mapping of the one before.
    constexpr std::size_t blocks_per_count = 2048;
    std::size_t evicted = 0;
    for (mirror* item : mirrors_by_address()) {
      if (item->device() == nullptr || item->block.size.load() == 0)
        continue;
      if_unused(*item, [&] { item->evict(); });
      if (++evicted % blocks_per_count == 0 && count_mappings() < few_enough_mappings)
        return;
    }
    count_mappings();
  });
}

/// For an access that has no caller to throw to.
template <class Work>
void serve_or_end(Work work) noexcept {
  try {
    reserve_protections(1);
    work();
  } catch (const std::exception& cause) {
    end_process("the host needs the contents of a heap block, which cannot be fetched from the device: ",
                cause.what());
  }
}

bool serve_fault(large_block& block, std::uintptr_t location, host_access access) noexcept {
  // Another thread may have served the chunk meanwhile, so a fault that finds nothing to do is tried again.
  // If it comes back with nothing changed, it may be a write that the system does not report as one. If it
  // comes back once more, the program has protected the page itself.
  struct last_fault {
    std::uintptr_t location;
    std::uint64_t changes;
    int repeats;
  };
  static constinit thread_local last_fault last{};

  if (block.size.load() == 0)
    return false;
  // Fetching could wait for that very kernel.
  if (is_in_kernel)
    end_process("a kernel followed a pointer to host memory, which would fault on a GPU. Only a pointer that "
                "is declared as one travels, and not one in an integer or behind a void*");
  mirror& item = *block.tracking.load();
  serve_or_end([&] {
    const block_guard guard(item.lock);
    const bool is_repeat = last.location == location && last.changes == item.changes();
    last = {location, item.changes(), is_repeat ? last.repeats + 1 : 0};
    item.serve_fault(location - block.start, is_repeat ? host_access::write : access);
  });
  if (last.repeats < 2)
    return true;
  last = {};
  return false;
}

block_range range_in(const large_block& block, std::uintptr_t start, std::size_t size) {
  return {start - block.start, start - block.start + std::min(size, block.capacity)};
}

constexpr tracking_services services{
    .serve_fault = serve_fault,
    .expose =
        [](large_block& block, std::uintptr_t start, std::size_t size, host_access access) noexcept {
          mirror& item = *block.tracking.load();
          serve_or_end([&] {
            const block_guard guard(item.lock);
            if (block.size.load() != 0)
              item.expose(range_in(block, start, size), access);
          });
        },
    .park =
        [](large_block& block) noexcept {
          mirror& item = *block.tracking.load();
          bool is_parked = false;
          serve_or_end([&] {
            const block_guard guard(item.lock);
            is_parked = item.park();
          });
          return is_parked;
        },
    .reuse =
        [](large_block& block, bool is_zeroed) noexcept {
          const block_guard guard(block.tracking.load()->lock);
          block.tracking.load()->reuse(is_zeroed);
        },
    .forget =
        [](large_block& block) noexcept {
          const block_guard guard(block.tracking.load()->lock);
          block.tracking.load()->forget();
        },
    .before_clock = wait_before_clock,
};

} // namespace

const tracking_services& attach_heap(const heap_services& heap) noexcept {
  tracking = &services;
  tracked_heap = &heap;
  return services;
}

bool are_blocks_kept() {
  if (tracked_heap == nullptr || is_ending.load(std::memory_order_relaxed))
    return false;
  static const bool is_debugged = [] {
    const bool is_found = has_debugger();
    if (is_found)
      std::fputs(
          "kernelc: a debugger would stop at each fault of --track-memory and show stale values, so heap "
          "blocks do not stay on the device in this run\n",
          stderr);
    return is_found;
  }();
  return !is_debugged;
}

mirror& mirror_of(large_block& block, device_state& device) {
  start_tracking_on(device);
  mirror* known = block.tracking.load();
  if (known != nullptr)
    return *known;
  auto made = std::make_unique<mirror>(block);
  if (!block.tracking.compare_exchange_strong(known, made.get()))
    return *known;
  made->next = mirrors.load();
  while (!mirrors.compare_exchange_weak(made->next, made.get())) {
  }
  return *made.release();
}

long reserve_protections(long wanted) {
  if (protection_allowance() < wanted && mirrors.load() != nullptr && !is_forked())
    make_room_for_mappings();
  return protection_allowance();
}

void return_to_host(const void* start, std::size_t size) {
  large_block* block = find_tracked(start);
  if (block == nullptr || block->size.load() == 0)
    return;
  reserve_protections(1);
  mirror& item = *block->tracking.load();
  const block_guard guard(item.lock);
  item.expose(range_in(*block, reinterpret_cast<std::uintptr_t>(start), size), host_access::write);
}

void evict_parked_blocks() {
  for (mirror* item = mirrors.load(); item != nullptr; item = item->next)
    if_unused(*item, [&] {
      if (item->last_use() == 0)
        item->evict();
    });
}

} // namespace kernelc::detail
