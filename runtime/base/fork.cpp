#include "base/fork.hpp"

#include <kernelc/error.hpp>

#include <pthread.h>

#include <atomic>

namespace kernelc::detail {
namespace {

constinit std::atomic<bool> is_watching = false;
constinit std::atomic<bool> forked = false;

} // namespace

void watch_for_forks() {
  check_not_forked();
  if (!is_watching.exchange(true))
    pthread_atfork(nullptr, nullptr, [] { forked = true; });
}

bool is_forked() noexcept { return forked.load(std::memory_order_relaxed); }

void check_not_forked() {
  if (is_forked())
    throw driver_error("this process was forked after its parent had used a device, which a child cannot "
                       "inherit; fork before the first use, or exec");
}

} // namespace kernelc::detail
