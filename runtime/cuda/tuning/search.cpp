// Launches and a background thread take turns:
//
//   starting   compiles what an earlier run found, or else the specialised entry, which launches then use
//   sizing     times two launches, and waits until the kernel has run long enough to be worth more compiling
//   preparing  compiles the challengers of one stage
//   racing     times those against the best variant so far; then back to preparing, for the next stage
//   ending     frees what the search needed
#include "cuda/tuning/search.hpp"

#include "base/settings.hpp"
#include "cuda/ptx/reshape.hpp"
#include "cuda/stream_capture.hpp"
#include "cuda/tuning/stored_progress.hpp"
#include "device/launch_transform.hpp"

#include <kernelc/detail/specialization.hpp>
#include <kernelc/error.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <utility>

namespace kernelc::detail::cuda {
namespace {

/// Events cannot tell shorter launches apart, and those are bound by the host anyway.
constexpr double shortest_seconds = 12e-6;
/// How long a workload must have run in all before challengers are compiled.
constexpr double least_total_seconds = 4e-3;
/// The same for each byte of PTX. The driver takes about six times as long to compile it.
constexpr double least_seconds_per_byte = 1e-6;
constexpr unsigned sizings_needed = 2;
constexpr std::uint64_t fewest_launches = 6;
constexpr std::size_t most_tried = 16;

constinit std::atomic<std::uint64_t> unsettled_launch_count = 0;

std::string in_microseconds(double seconds) {
  const auto tenths = static_cast<std::uint64_t>(seconds * 1e7);
  return std::to_string(tenths / 10) + "." + std::to_string(tenths % 10) + " us";
}

} // namespace

search::search(variant_maker& maker, const workload& launches, const config& example) noexcept
    : maker_(maker), launches_(launches), example_(example) {}

void search::launch_unsettled(const config& asked, handle stream, launcher enqueue) {
  ++unsettled_launch_count;
  ++launch_count_;
  std::unique_lock lock(mutex_, std::try_to_lock);
  const phase now = phase_.load(std::memory_order_acquire);
  std::optional<std::size_t> runner;
  if (now != phase::sizing && now != phase::racing)
    wake_background(now); // Also if its task has been dropped.
  else if (lock)
    runner = start_trial(now, asked, stream);
  if (!runner) {
    lock = {};
    return enqueue(best_.load(std::memory_order_acquire));
  }
  try {
    enqueue(*runner == 0 ? best_.load(std::memory_order_relaxed) : state_->runners[*runner]);
  } catch (...) {
    hand_over(phase::ending);
    throw;
  }
  end_trial(stream);
}

// A contest cannot go on without one of its times, so a failure here ends the search. If it matters, the
// launch meets it too.
std::optional<std::size_t> search::start_trial(phase now, const config& asked, handle stream) noexcept {
  try {
    const context_scope scope(maker_.gpu);
    // A graph would keep a challenger for good, and its launches do not run now.
    if (capture_status_of(stream).state != capture_status::none)
      return std::nullopt;
    const std::optional<std::size_t> runner = now == phase::sizing ? next_in_sizing() : next_in_race();
    const double scale =
        static_cast<double>(blocks_in(example_.grid)) / static_cast<double>(blocks_in(asked.grid));
    if (!runner || state_->watch.start(stream, *runner, scale))
      return runner;
  } catch (const std::exception&) { // NOLINT(bugprone-empty-catch)
  }
  hand_over(phase::ending);
  return std::nullopt;
}

void search::end_trial(handle stream) noexcept {
  try {
    if (state_->watch.stop(stream))
      return;
  } catch (const std::exception&) { // NOLINT(bugprone-empty-catch)
  }
  hand_over(phase::ending);
}

std::optional<std::size_t> search::next_in_sizing() {
  state& own = *state_;
  while (const std::optional<stopwatch::reading> read = own.watch.take())
    own.seconds = own.sizings++ == 0 ? read->seconds : std::min(own.seconds, read->seconds);
  if (own.sizings < sizings_needed)
    return own.sizings + own.watch.awaited() < sizings_needed ? std::optional<std::size_t>(0) : std::nullopt;
  if (own.seconds < shortest_seconds)
    hand_over(phase::ending);
  else if (launch_count_ >= fewest_launches &&
           own.seconds * static_cast<double>(launch_count_) >= own.total_seconds_needed)
    hand_over(phase::preparing);
  return std::nullopt;
}

std::optional<std::size_t> search::next_in_race() {
  state& own = *state_;
  const std::uint64_t launches = launch_count_;
  own.budget.earn(launches - std::exchange(own.launches_credited, launches));
  while (const std::optional<stopwatch::reading> read = own.watch.take())
    own.race->record(read->runner, read->seconds, own.budget);
  const std::optional<std::size_t> winner = own.race->winner();
  if (!winner)
    return own.race->next(own.budget);
  own.watch.forget();
  best_.store(own.runners[*winner], std::memory_order_release);
  hand_over(phase::preparing);
  return std::nullopt;
}

void search::hand_over(phase next) noexcept {
  phase_.store(next, std::memory_order_release);
  wake_background(next);
}

void search::wake_background(phase now) noexcept {
  if (now != phase::settled && !is_queued.load(std::memory_order_relaxed))
    run_in_background(maker_.kernel.module.weak_from_this(), *this,
                      now == phase::starting ? urgency::soon : urgency::when_idle);
}

bool search::step() noexcept {
  phase now = phase_.load(std::memory_order_acquire);
  if (now != phase::starting && now != phase::preparing && now != phase::ending)
    return false;
  try {
    const context_scope scope(maker_.gpu);
    if (now != phase::ending)
      now = now == phase::starting ? start() : prepare();
  } catch (const loading_postponed&) {
    return true;
  } catch (const std::exception&) {
    now = phase::ending; // Launches go on with the best code so far.
  }
  if (now == phase::ending) {
    state_.reset();
    now = phase::settled;
  }
  phase_.store(now, std::memory_order_release);
  return now == phase::preparing;
}

const variant& search::holder() const noexcept {
  const variant* best = best_.load(std::memory_order_relaxed);
  return best != nullptr ? *best : maker_.plain;
}

/// Null also if the driver refuses the variant.
const variant* search::try_to_make(const recipe& way) {
  if (std::ranges::find(state_->tried, way) == state_->tried.end())
    state_->tried.push_back(way);
  try {
    return maker_.make(way, launches_, example_);
  } catch (const driver_error& cause) {
    report(describe(way, maker_.code.entries) + " cannot be compiled: " + cause.what());
    return nullptr;
  }
}

search::phase search::start() {
  state_ = std::make_unique<state>(maker_.gpu);
  state& own = *state_;
  const variant* first = nullptr;
  if (tuning() != tuning_mode::off) {
    own.total_seconds_needed =
        std::max(least_total_seconds,
                 least_seconds_per_byte * static_cast<double>(maker_.source_of(maker_.entry).size()));
    const std::optional<tuning_progress> known = stored_progress(maker_, launches_);
    if (known && is_allowed(known->best) && (first = try_to_make(known->best)) != nullptr) {
      own.stage = known->next;
      report("an earlier run chose " + describe(first->way, maker_.code.entries));
    }
  }
  if (first == nullptr &&
      (first = try_to_make({.entry = maker_.plain.way.entry, .is_specialized = true})) == nullptr)
    first = &maker_.plain;
  own.tried.push_back(first->way);
  // The plain code may need fewer registers for this block, which the launch sees to.
  if (first != &maker_.plain)
    best_.store(first, std::memory_order_release);
  const bool can_run = first->function->max_threads() >= threads_in(real_shape(*first).block);
  return tuning() == tuning_mode::off || is_under_profiler() || own.stage == tuning_stage::done || !can_run
             ? phase::ending
             : phase::sizing;
}

/// KERNELC_ENTRY holds for variants too.
bool search::is_allowed(const recipe& way) const {
  return way.entry == maker_.plain.way.entry || preferred_entry() == entry_preference::any;
}

config search::real_shape(const variant& code) const {
  const config own = transformed(example_, code.entry->transform);
  return code.way.block ? ptx::reshaped(own, *code.way.block).value_or(own) : own;
}

std::vector<recipe> search::propose() const {
  const variant& best = holder();
  const config real = real_shape(best);
  const device_properties& gpu = maker_.gpu.properties;
  std::vector<recipe> found;
  if (state_->stage == tuning_stage::entries && maker_.do_entries_agree()) {
    found = with_other_entries(best.way, maker_.code.entries, maker_.entry, example_, gpu);
  } else if (state_->stage == tuning_stage::blocks) {
    found = with_other_blocks(best.way, real, gpu);
    // Going back to the entry's own block is going back to a loser.
    std::erase_if(found, [&](const recipe& way) {
      return way.block == transformed(example_, best.entry->transform).block;
    });
  } else if (state_->stage == tuning_stage::registers) {
    const int blocks = best.function->active_blocks(threads_in(real.block), real.shared_bytes);
    found =
        with_other_budgets(best.way, real, {best.function->registers(), static_cast<unsigned>(blocks)}, gpu);
  }
  std::erase_if(found, [&](const recipe& way) {
    return !is_allowed(way) || std::ranges::find(state_->tried, way) != state_->tried.end();
  });
  found.resize(std::min(found.size(), contest::max_challengers));
  return found;
}

/// Compiles one challenger, or moves on.
search::phase search::prepare() {
  state& own = *state_;
  if (own.race)
    conclude_race();
  if (own.stage == tuning_stage::done) {
    report("settled on " + describe(holder().way, maker_.code.entries));
    return phase::ending;
  }
  if (own.runners.empty()) {
    own.runners = {&holder()};
    own.proposals = propose();
  }
  if (!own.proposals.empty()) {
    if (const variant* made = try_to_make(own.proposals.back()))
      own.runners.push_back(made);
    own.proposals.pop_back();
  }
  if (!own.proposals.empty())
    return phase::preparing;
  if (own.runners.size() == 1) {
    end_stage(false);
    return phase::preparing;
  }
  const auto seed = std::chrono::steady_clock::now().time_since_epoch().count();
  own.race.emplace(own.runners.size() - 1, static_cast<std::uint32_t>(seed));
  return phase::racing;
}

void search::conclude_race() {
  state& own = *state_;
  const std::size_t winner = *own.race->winner();
  for (std::size_t runner = 0; runner < own.runners.size(); ++runner) {
    const variant& code = *own.runners[runner];
    report(describe(code.way, maker_.code.entries) + ": " +
           in_microseconds(own.race->typical_seconds(runner)) + " (timed " +
           std::to_string(own.race->launches_of(runner)) + " times, " +
           std::to_string(code.function->registers()) + " registers)" +
           (runner != winner ? ""
            : winner == 0    ? ", kept"
                             : ", chosen"));
  }
  own.race.reset();
  // A better block may have a still better neighbour.
  end_stage(own.stage == tuning_stage::blocks && winner != 0 && own.tried.size() < most_tried);
}

void search::end_stage(bool repeats) {
  state& own = *state_;
  own.runners.clear();
  if (!repeats)
    own.stage = static_cast<tuning_stage>(static_cast<unsigned>(own.stage) + 1);
  if (preferred_entry() == entry_preference::any)
    store_progress(maker_, launches_, {holder().way, own.stage});
}

void search::report(const std::string& news) const {
  if (tuning() == tuning_mode::traced)
    std::fprintf(stderr, "kernelc: tuning %s (grid %s, block %s), launch %s: %s\n",
                 maker_.kernel.info.name.c_str(), to_text(example_.grid).c_str(),
                 to_text(example_.block).c_str(), std::to_string(launch_count_).c_str(), news.c_str());
}

} // namespace kernelc::detail::cuda

std::uint64_t kernelc::detail::launches_while_tuning() noexcept { return cuda::unsettled_launch_count; }
