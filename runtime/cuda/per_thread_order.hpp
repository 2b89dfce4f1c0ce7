// CUDA's per-thread stream is one handle that means another queue on each thread. A `kernelc::stream` is one
// queue, on whichever thread it is used. The null stream bridges the two, since its work follows that of
// every thread's stream and theirs follows its: an event recorded there puts all that came before ahead of
// all that comes after.
#pragma once

#include "cuda/context.hpp"

#include <cstdint>
#include <mutex>

namespace kernelc::detail::cuda {

/// The context must be current for all but the destructor.
class per_thread_order {
public:
  explicit per_thread_order(context& owner);

  /// Has the calling thread's stream follow the work that other threads gave the wrapper. Holding the result
  /// keeps them from adding more.
  std::unique_lock<std::mutex> continue_here();
  /// The stream on which the calling thread can mark the end of all that work.
  handle stream_behind_all();

private:
  owned barrier_;
  std::mutex mutex_;
  std::uint64_t last_thread_;
};

} // namespace kernelc::detail::cuda
