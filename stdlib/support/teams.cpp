// How the blocks of a parallel algorithm, or of a grid with barriers, stop waiting for a thread that has
// failed.

#include <kernelc/detail/abi.hpp>

/// The compiler makes this null in a kernel that cannot fail, and the address of `__kernelc_failure` in any
/// other.
extern "C" kernelc::detail::failure_state* const __kernelc_watched_failure;

namespace kernelc::detail::parallel {

bool launch_can_fail() noexcept { return __kernelc_watched_failure != nullptr; }

bool launch_has_failed() noexcept {
  return launch_can_fail() && __atomic_load_n(&__kernelc_watched_failure->claimed, __ATOMIC_RELAXED) != 0;
}

/// All threads of a grid ask at once, and the block's scope lets the L1 cache answer.
bool launch_had_failed() noexcept {
  if (!launch_can_fail())
    return false;
  void* const claimed = __kernelc_in_scope(&__kernelc_watched_failure->claimed, fence_scope_block);
  return __atomic_load_n(static_cast<std::uint32_t*>(claimed), __ATOMIC_RELAXED) != 0;
}

[[noreturn]] void end_thread() noexcept { __kernelc_exit(); }

} // namespace kernelc::detail::parallel
