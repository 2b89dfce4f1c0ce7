// Finds out from the times of a program's own launches whether some other code is faster than that in use.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>
#include <span>

namespace kernelc::detail::cuda {

/// Keeps what trials lose to a twentieth of the time that the launches take. It counts in launches.
class trial_budget {
public:
  void earn(std::uint64_t launches) noexcept { balance_ += static_cast<double>(launches) / 20; }
  void spend(double launches) noexcept { balance_ -= launches; }
  bool can_afford(double launches) const noexcept { return balance_ >= launches; }

private:
  double balance_ = 0;
};

/// Runner 0 is the holder, and the others are its challengers. Allocates nothing.
class contest {
public:
  static constexpr std::size_t max_challengers = 4;
  /// No more times than this are ever awaited at once.
  static constexpr std::size_t max_awaited = 28;

  contest(std::size_t challengers, std::uint32_t seed) noexcept;

  /// The runner for the next launch, which is to be timed. Nothing if the holder is to run it untimed.
  std::optional<std::size_t> next(trial_budget& budget) noexcept;
  /// Takes the time of the earliest launch that is still awaited.
  void record(std::size_t runner, double seconds, trial_budget& budget) noexcept;

  /// Set once the contest is over.
  std::optional<std::size_t> winner() const noexcept { return winner_; }
  /// The median of the runner's times.
  double typical_seconds(std::size_t runner) const noexcept;
  std::size_t launches_of(std::size_t runner) const noexcept { return runners_[runner].count; }

private:
  static constexpr std::size_t holder_turns = 3; ///< In each round, where a challenger has one.
  static constexpr std::size_t max_rounds = 24;
  static constexpr std::size_t max_rounds_ahead = max_awaited / (holder_turns + max_challengers);

  struct runner_state {
    std::array<float, max_rounds * holder_turns> seconds{};
    std::size_t count = 0;
    bool is_in = false;
  };

  bool start_round(trial_budget& budget) noexcept;
  double expected_loss(std::size_t runner) const noexcept;
  void judge() noexcept;
  std::span<const float> times_of(std::size_t runner) const noexcept;

  std::array<runner_state, 1 + max_challengers> runners_;
  std::minstd_rand random_;
  std::array<std::uint8_t, holder_turns + max_challengers> order_{}; ///< What is left of the latest round.
  std::size_t turns_left_ = 0;
  std::array<std::uint8_t, max_rounds> awaited_{}; ///< How many times each round has yet to get.
  std::size_t rounds_started_ = 0;
  std::size_t rounds_judged_ = 0;
  std::optional<std::size_t> winner_;
};

} // namespace kernelc::detail::cuda
