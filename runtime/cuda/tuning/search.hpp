// The search for the fastest variant for one workload.
#pragma once

#include "cuda/code/background.hpp"
#include "cuda/tuning/contest.hpp"
#include "cuda/tuning/stopwatch.hpp"
#include "cuda/tuning/variants.hpp"

namespace kernelc::detail::cuda {

/// Enqueues a launch through the variant, or through the plain code if that is null. It refers to a callable.
class launcher {
public:
  template <class Callable>
  explicit launcher(const Callable& callable) noexcept
      : callable_(&callable),
        call_([](const void* self, const variant* code) { (*static_cast<const Callable*>(self))(code); }) {}

  void operator()(const variant* code) const { call_(callable_, code); }

private:
  const void* callable_;
  void (*call_)(const void*, const variant*);
};

class search final : background_task {
public:
  /// `example` is one of the launches. Allocates nothing.
  search(variant_maker& maker, const workload& launches, const config& example) noexcept;

  const workload& launches() const noexcept { return launches_; }
  /// Does on this thread what the first launch would leave to the background. Comes before any launch.
  void start_now() noexcept { step(); }
  /// Calls `enqueue` once. Never waits for the GPU or the compiler, and allocates nothing.
  void launch(const config& asked, handle stream, launcher enqueue) {
    if (phase_.load(std::memory_order_acquire) == phase::settled)
      enqueue(best_.load(std::memory_order_relaxed));
    else
      launch_unsettled(asked, stream, enqueue);
  }

private:
  /// In `starting`, `preparing` and `ending`, the state is a background thread's. In the others it is that of
  /// the launch that holds the mutex.
  enum class phase { starting, sizing, preparing, racing, ending, settled };

  /// What is needed only until the search has settled.
  struct state {
    explicit state(context& owner) : watch(owner) {}

    tuning_stage stage = tuning_stage::entries;
    std::vector<recipe> tried;
    std::vector<recipe> proposals;       ///< Those of this stage that are yet to be compiled.
    std::vector<const variant*> runners; ///< The holder first.
    std::optional<contest> race;
    trial_budget budget;
    std::uint64_t launches_credited = 0;
    stopwatch watch;
    unsigned sizings = 0;
    double seconds = 0;              ///< The least that a launch took while sizing.
    double total_seconds_needed = 0; ///< Of all launches, before challengers are worth compiling.
  };

  void launch_unsettled(const config& asked, handle stream, launcher enqueue);
  /// The runner for this launch, if it is being timed.
  std::optional<std::size_t> start_trial(phase now, const config& asked, handle stream) noexcept;
  void end_trial(handle stream) noexcept;
  std::optional<std::size_t> next_in_sizing();
  std::optional<std::size_t> next_in_race();
  void hand_over(phase next) noexcept;
  void wake_background(phase now) noexcept;

  // On a background thread.
  bool step() noexcept override;
  phase start();
  phase prepare();
  std::vector<recipe> propose() const;
  const variant* try_to_make(const recipe& way);
  void conclude_race();
  void end_stage(bool repeats);
  bool is_allowed(const recipe& way) const;
  const variant& holder() const noexcept;
  config real_shape(const variant& code) const;
  void report(const std::string& news) const;

  variant_maker& maker_;
  const workload launches_;
  const config example_;
  std::atomic<phase> phase_ = phase::starting;
  std::atomic<const variant*> best_ = nullptr;
  std::atomic<std::uint64_t> launch_count_ = 0;
  std::mutex mutex_;
  std::unique_ptr<state> state_;
};

} // namespace kernelc::detail::cuda
