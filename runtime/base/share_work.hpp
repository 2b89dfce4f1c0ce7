// Gathering and scattering many small ranges is limited by one core's memory latency, not by the bus.
#pragma once

#include "base/host_copy.hpp"
#include "base/thread_pool.hpp"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <span>

namespace kernelc::detail {

/// Calls `work`, which must not throw, on each item; on several threads if the items amount to many `bytes`.
template <class Item, class Work>
void share_work(std::span<const Item> items, std::size_t bytes, Work work) {
  constexpr std::size_t batches_per_thread = 8;
  const std::size_t threads = std::min<std::size_t>(copy_threads(bytes), items.size());
  if (threads < 2) {
    std::ranges::for_each(items, work);
    return;
  }
  const std::size_t batch = items.size() / (threads * batches_per_thread) + 1;
  std::atomic<std::size_t> next = 0;
  auto take_batches = [&] {
    for (std::size_t first; (first = next.fetch_add(batch, std::memory_order_relaxed)) < items.size();)
      std::ranges::for_each(items.subspan(first, std::min(batch, items.size() - first)), work);
  };
  try {
    run_together(static_cast<unsigned>(threads), take_batches);
  } catch (const std::exception&) { // There is no room for more threads, and a commit cannot stop halfway.
    take_batches();
  }
}

} // namespace kernelc::detail
