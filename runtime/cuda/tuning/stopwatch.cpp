#include "cuda/tuning/stopwatch.hpp"

#include "cuda/stream_capture.hpp"

namespace kernelc::detail::cuda {

handle stopwatch::made(std::optional<owned>& event) {
  if (!event) {
    handle created = nullptr;
    driver.cuEventCreate(&created, 0);
    event.emplace(context_, driver.cuEventDestroy).set(created);
  }
  return event->get();
}

bool stopwatch::start(handle stream, std::size_t runner, double scale) {
  assert(count_ < laps_.size());
  lap& next = next_lap();
  next.runner = runner;
  next.scale = scale;
  made(next.stop); // Doing so after the launch could count as the kernel's time.
  return record_outside_capture(made(next.start), stream);
}

bool stopwatch::stop(handle stream) {
  if (!record_outside_capture(next_lap().stop->get(), stream))
    return false;
  ++count_;
  return true;
}

std::optional<stopwatch::reading> stopwatch::take() {
  if (count_ == 0)
    return std::nullopt;
  const lap& first = laps_[first_];
  const result code = driver.cuEventQuery.unchecked(first.stop->get());
  if (code == error_not_ready)
    return std::nullopt;
  if (code != success)
    throw_failure(driver.cuEventQuery.name, code);
  float milliseconds = 0;
  driver.cuEventElapsedTime(&milliseconds, first.start->get(), first.stop->get());
  first_ = (first_ + 1) % laps_.size();
  --count_;
  return reading{first.runner, milliseconds / 1e3 * first.scale};
}

} // namespace kernelc::detail::cuda
