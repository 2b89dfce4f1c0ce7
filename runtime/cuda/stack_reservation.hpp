// The size of each thread's stack is a setting of the whole context, and the driver reserves that much for
// every thread that the GPU can hold: gigabytes. So it is raised only for a kernel that needs it, and can be
// put back.
#pragma once

#include "cuda/driver.hpp"

#include <atomic>
#include <cstddef>
#include <mutex>

namespace kernelc::detail::cuda {

class stack_reservation {
public:
  /// Makes the stacks at least this large, for a launch on `stream`. They stay so while the result is held.
  /// The context must be current.
  [[nodiscard]] std::unique_lock<std::mutex> hold(std::size_t bytes, handle stream);
  bool is_raised() const noexcept { return raised_to_ != 0; }
  /// Puts the size back, unless a graph needs it or the application has changed it since. Returns by how much
  /// it fell. The context must be current.
  std::size_t give_back();

private:
  std::mutex mutex_;
  std::size_t original_ = 0;
  std::atomic<std::size_t> raised_to_ = 0;
};

} // namespace kernelc::detail::cuda
