// How long each thread has waited for code to be compiled and loaded, which a trace shows apart from the time
// that kernels take.
#pragma once

#include <chrono>

namespace kernelc::detail {

/// Counts its lifetime as such time. They must not be nested.
class loading_timer {
public:
  using clock = std::chrono::steady_clock;

  loading_timer() = default;
  loading_timer(const loading_timer&) = delete;
  loading_timer& operator=(const loading_timer&) = delete;
  ~loading_timer() { total += clock::now() - start_; }

  static clock::duration total_of_this_thread() noexcept { return total; }

private:
  static inline thread_local constinit clock::duration total{};

  clock::time_point start_ = clock::now();
};

} // namespace kernelc::detail
