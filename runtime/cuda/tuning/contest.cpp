// A launch runs once, so runners never get the same launch, and launches differ: the data changes, heavy and
// light steps alternate, other streams take part of the GPU. Therefore the runners take turns in rounds, each
// in a new random order. Whatever varies then falls on all of them alike, and can only make the times noisy.
// A challenger wins when its times rank so far below the holder's that luck would hardly do that (Mann and
// Whitney's test). With steady times, that takes three rounds. With noisy ones it takes more, or the holder
// stays.
#include "cuda/tuning/contest.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kernelc::detail::cuda {
namespace {

/// A time counts as lower only by this factor.
constexpr double margin = 1.005;
/// How many standard deviations from chance a winner's ranks must be, if the holder's times are steady or
/// not.
constexpr double steady_significance = 2.4;
constexpr double noisy_significance = 3.4;
constexpr double steady_spread = 1.1;
/// In launches: what a challenger that has not run yet is expected to lose.
constexpr double unknown_loss = 0.25;
/// What the events around a launch cost.
constexpr double timing_seconds = 2e-6;
/// What a function's first launch may take longer, while its code is not in any cache.
constexpr double cold_seconds = 10e-6;

double mean_of(std::span<const float> times) {
  return std::accumulate(times.begin(), times.end(), 0.0) / static_cast<double>(times.size());
}

/// Of all pairs of a challenger's time and a holder's, the share in which the challenger's is lower.
double share_won(std::span<const float> challenger, std::span<const float> holder) {
  double won = 0;
  for (const float own : challenger)
    won +=
        static_cast<double>(std::ranges::count_if(holder, [&](float other) { return own * margin < other; }));
  return won / static_cast<double>(challenger.size() * holder.size());
}

bool is_proven(std::span<const float> challenger, std::span<const float> holder) {
  const auto own = static_cast<double>(challenger.size());
  const auto other = static_cast<double>(holder.size());
  const double deviation = std::sqrt((own + other + 1) / (12 * own * other));
  const auto [least, most] = std::ranges::minmax(holder);
  const double significance = most < least * steady_spread ? steady_significance : noisy_significance;
  // Ranks alone would favour code that gains a little on many light launches and loses much on the heavy
  // ones.
  return share_won(challenger, holder) >= 0.5 + significance * deviation &&
         mean_of(challenger) < mean_of(holder);
}

bool is_hopeless(std::span<const float> challenger, std::span<const float> holder) {
  if (challenger.size() == 1)
    return challenger[0] > std::ranges::max(holder) + cold_seconds;
  return share_won(challenger, holder) < (challenger.size() < 8 ? 0.3 : 0.55);
}

} // namespace

contest::contest(std::size_t challengers, std::uint32_t seed) noexcept : random_(seed) {
  for (std::size_t runner = 0; runner <= challengers; ++runner)
    runners_[runner].is_in = true;
}

std::span<const float> contest::times_of(std::size_t runner) const noexcept {
  return std::span(runners_[runner].seconds).first(runners_[runner].count);
}

double contest::typical_seconds(std::size_t runner) const noexcept {
  auto times = runners_[runner].seconds;
  const std::size_t count = runners_[runner].count;
  std::sort(times.begin(), times.begin() + count);
  return count != 0 ? times[(count - 1) / 2] : 0;
}

double contest::expected_loss(std::size_t runner) const noexcept {
  if (rounds_judged_ == 0)
    return runner == 0 ? 0 : unknown_loss;
  const double usual = typical_seconds(0);
  return (std::max(typical_seconds(runner) - usual, 0.0) + timing_seconds) / std::max(usual, timing_seconds);
}

bool contest::start_round(trial_budget& budget) noexcept {
  // A challenger may be very slow, so none runs again before its first time is known.
  const std::size_t most_ahead = rounds_judged_ == 0 ? 1 : max_rounds_ahead;
  if (rounds_started_ == max_rounds || rounds_started_ - rounds_judged_ >= most_ahead)
    return false;
  std::size_t turns = holder_turns;
  std::fill_n(order_.begin(), turns, 0);
  double loss = holder_turns * expected_loss(0);
  for (std::uint8_t runner = 1; runner <= max_challengers; ++runner) {
    if (runners_[runner].is_in) {
      order_[turns++] = runner;
      loss += expected_loss(runner);
    }
  }
  if (!budget.can_afford(loss))
    return false;
  budget.spend(loss);
  std::shuffle(order_.begin(), order_.begin() + turns, random_);
  turns_left_ = turns;
  awaited_[rounds_started_++] = static_cast<std::uint8_t>(turns);
  return true;
}

std::optional<std::size_t> contest::next(trial_budget& budget) noexcept {
  if (winner_ || (turns_left_ == 0 && !start_round(budget)))
    return std::nullopt;
  return order_[--turns_left_];
}

void contest::record(std::size_t runner, double seconds, trial_budget& budget) noexcept {
  if (winner_)
    return;
  runners_[runner].seconds[runners_[runner].count++] = static_cast<float>(seconds);
  if (--awaited_[rounds_judged_] != 0)
    return;
  // Only now is it known what the first round cost.
  if (++rounds_judged_ == 1) {
    budget.spend(holder_turns * expected_loss(0));
    for (std::size_t each = 1; each <= max_challengers; ++each)
      budget.spend(runners_[each].is_in ? expected_loss(each) - unknown_loss : 0);
  }
  judge();
}

void contest::judge() noexcept {
  std::size_t leader = 0;
  for (std::size_t runner = 1; runner <= max_challengers; ++runner) {
    bool& is_in = runners_[runner].is_in;
    is_in = is_in && !is_hopeless(times_of(runner), times_of(0));
    if (is_in && (leader == 0 || typical_seconds(runner) < typical_seconds(leader)))
      leader = runner;
  }
  if (leader != 0 && is_proven(times_of(leader), times_of(0)))
    winner_ = leader;
  else if (leader == 0 || rounds_judged_ == max_rounds)
    winner_ = 0;
}

} // namespace kernelc::detail::cuda
