// How the blocks of a parallel algorithm stop waiting for a thread that has failed.

#include <kernelc/detail/abi.hpp>

/// The compiler makes this null in a kernel that cannot fail, and the address of `__kernelc_failure` in any
/// other.
extern "C" kernelc::detail::failure_state* const __kernelc_watched_failure;

namespace kernelc::detail::parallel {

bool launch_can_fail() noexcept { return __kernelc_watched_failure != nullptr; }

bool launch_has_failed() noexcept {
  return launch_can_fail() && __atomic_load_n(&__kernelc_watched_failure->claimed, __ATOMIC_RELAXED) != 0;
}

[[noreturn]] void end_thread() noexcept { __kernelc_exit(); }

} // namespace kernelc::detail::parallel
