// To load code, the driver waits for all running kernels, and lets no thread launch meanwhile. If one of
// those kernels waits for a later launch, that is a deadlock. So code that no launch needs is loaded only
// while no kernel that may wait is enqueued.
#pragma once

#include "device/backend.hpp"

#include <chrono>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <vector>

namespace kernelc::detail::cuda {

class context;

/// Says that something could not be loaded yet.
struct loading_postponed : std::exception {};

class loading_gate {
public:
  /// To be held while work that may wait is enqueued.
  [[nodiscard]] std::shared_lock<std::shared_timed_mutex> pass(native_stream& stream);
  /// Comes before the stream is destroyed.
  void forget(native_stream& stream) noexcept;
  /// To be held while loading. Throws `loading_postponed` unless such work ends soon.
  [[nodiscard]] std::unique_lock<std::shared_timed_mutex> close(context& owner);

private:
  static constexpr std::chrono::milliseconds least_patience{20};
  static constexpr std::chrono::milliseconds most_patience{640};

  bool mark_ends(context& owner);
  bool await_ends(std::chrono::milliseconds limit);

  std::shared_timed_mutex gate_;

  std::mutex streams_mutex_;
  std::vector<native_stream*> streams_; ///< Those with work that may wait, and whose end is not marked.

  std::mutex loader_mutex_; ///< Guards the rest.
  std::vector<std::unique_ptr<native_event>> ends_;
  std::chrono::milliseconds patience_ = least_patience;
};

} // namespace kernelc::detail::cuda
