// Times launches by events, without ever waiting for one. The context must be current.
#pragma once

#include "cuda/context.hpp"
#include "cuda/tuning/contest.hpp"

#include <array>
#include <optional>

namespace kernelc::detail::cuda {

/// All functions throw `driver_error`.
class stopwatch {
public:
  struct reading {
    std::size_t runner;
    double seconds;
  };

  explicit stopwatch(context& owner) noexcept : context_(owner) {}

  std::size_t awaited() const noexcept { return count_; }
  /// These two stand around a launch, whose time is then multiplied by `scale`. They are false, and the
  /// launch is not timed, if a capture of the stream has begun.
  bool start(handle stream, std::size_t runner, double scale);
  bool stop(handle stream);
  /// The time of the earliest launch that is awaited, if that has ended.
  std::optional<reading> take();
  /// Awaits none of the launches so far.
  void forget() noexcept { count_ = 0; }

private:
  struct lap {
    std::optional<owned> start;
    std::optional<owned> stop;
    std::size_t runner = 0;
    double scale = 1;
  };

  lap& next_lap() noexcept { return laps_[(first_ + count_) % laps_.size()]; }
  handle made(std::optional<owned>& event);

  context& context_;
  std::array<lap, contest::max_awaited> laps_;
  std::size_t first_ = 0;
  std::size_t count_ = 0;
};

} // namespace kernelc::detail::cuda
