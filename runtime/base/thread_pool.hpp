// The threads that run the CPU device's blocks and stage large transfers.
#pragma once

#include <functional>
#include <thread>

namespace kernelc::detail {

/// The number of cores that this process may use.
unsigned core_count() noexcept;

/// A thread of the runtime, with a name for debuggers. Throws `error`.
std::thread start_thread(const char* name, std::function<void()> work);

void run_together(unsigned threads, void (*work)(void*) noexcept, void* context);

/// Calls `work` on this thread, and at the same time on up to `threads - 1` idle threads of the pool, then
/// waits for all calls. There may be no idle thread, so each call must take tasks until none is left.
template <class Work>
void run_together(unsigned threads, Work work) {
  run_together(threads, [](void* context) noexcept { (*static_cast<Work*>(context))(); }, &work);
}

} // namespace kernelc::detail
