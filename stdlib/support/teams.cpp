// How the blocks of a parallel algorithm stop waiting for a thread that has failed.

#include <kernelc/detail/abi.hpp>

namespace kernelc::detail::parallel {

bool launch_has_failed() noexcept {
  return __atomic_load_n(&__kernelc_failure.claimed, __ATOMIC_RELAXED) != 0;
}

[[noreturn]] void end_thread() noexcept { __kernelc_exit(); }

} // namespace kernelc::detail::parallel
