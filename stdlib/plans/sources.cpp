// Random fills. A replayed graph repeats its arguments, so the
// number of the run, which makes each run's draws new, is kept on the device.
#include "builtin.hpp"

#include <kernelc/random.hpp>

#include <cmath>

namespace kernelc::detail::builtin {
namespace {

template <class T>
[[kernel]] void draw_uniform(std::uint64_t seed, const std::uint64_t* run, working<T> low, working<T> high,
                             std::span<T> result) {
  if (const std::size_t i = global_id(); i < result.size()) {
    const auto drawn = static_cast<T>(low + ((high - low) * philox(seed, i, *run).uniform<working<T>>()));
    result[i] = widen(drawn) < high ? drawn : static_cast<T>(low); // Rounding can reach the bound.
  }
}

template <class T>
[[kernel]] void draw_normal(std::uint64_t seed, const std::uint64_t* run, working<T> mean,
                            working<T> deviation, std::span<T> result) {
  if (const std::size_t i = global_id(); i < result.size())
    result[i] = static_cast<T>(mean + (deviation * philox(seed, i, *run).normal<working<T>>()));
}

[[kernel]] void count_run(std::uint64_t* run) { ++*run; }

requirements random_needs(const signature& applied, const tensor_type& type) {
  applied.expect_operands(0);
  require_real(type.dtype);
  return {.result = type, .state_bytes = sizeof(std::uint64_t)};
}

requirements check_uniform(const signature& applied) {
  const auto& options = applied.options<plans::uniform_options>();
  requirements needs = random_needs(applied, options.type);
  with_real_type(options.type.dtype, [&]<class T> {
    const auto width = widen(static_cast<T>(options.high)) - widen(static_cast<T>(options.low));
    require(width > 0 && std::isfinite(width), "`high` must exceed `low`, by a finite amount");
  });
  return needs;
}

requirements check_normal(const signature& applied) {
  const auto& options = applied.options<plans::normal_options>();
  require(std::isfinite(options.mean) && std::isfinite(options.deviation) && options.deviation >= 0,
          "`mean` and `deviation` must be finite, and `deviation` not negative");
  return random_needs(applied, options.type);
}

template <class T, class Kernel>
void enqueue_draw(const invocation& call, Kernel draw, std::uint64_t seed, double first, double second) {
  auto* run = reinterpret_cast<std::uint64_t*>(call.state.data());
  launch_async(call.stream, draw, cover(call.result_type.size()), seed, run, widen(static_cast<T>(first)),
               widen(static_cast<T>(second)), call.result<T>());
  launch_async(call.stream, count_run, config{}, run);
}

void enqueue_uniform(const invocation& call) {
  const auto& options = call.signature.options<plans::uniform_options>();
  with_real_type(call.result_type.dtype, [&]<class T> {
    enqueue_draw<T>(call, draw_uniform<T>, options.seed, options.low, options.high);
  });
}

void enqueue_normal(const invocation& call) {
  const auto& options = call.signature.options<plans::normal_options>();
  with_real_type(call.result_type.dtype, [&]<class T> {
    enqueue_draw<T>(call, draw_normal<T>, options.seed, options.mean, options.deviation);
  });
}

} // namespace

void add_sources(table& operations) {
  operations.emplace_back("uniform", plans::operation{check_uniform, enqueue_uniform});
  operations.emplace_back("normal", plans::operation{check_normal, enqueue_normal});
}

} // namespace kernelc::detail::builtin
