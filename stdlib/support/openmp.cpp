// OpenMP in device code, where each thread is a team of its own. compiler/Portable/OpenMp.cpp does the
// directives.

#include "heap.hpp"

#include <kernelc/detail/abi.hpp>

#include <cstdint>

namespace kernelc::support {
namespace {

/// One lock serves all `critical` sections. Those with different names may nest, so its owner can take it
/// again.
struct critical_lock {
  std::uint64_t owner; ///< Zero if there is none.
  std::uint64_t depth;
};
static_assert(sizeof(critical_lock) <= spare_control_bytes);

critical_lock& lock_of_launch() {
  return *reinterpret_cast<critical_lock*>(reinterpret_cast<std::byte*>(&__kernelc_heap) +
                                           detail::heap_control_bytes - spare_control_bytes);
}

/// Counts the threads of a launch from one.
std::uint64_t own_number() {
  using namespace detail;
  const auto add_axis = [](std::uint64_t number, int axis) {
    number = number * __kernelc_special(special_grid_dim + axis) + __kernelc_special(special_block + axis);
    return number * __kernelc_special(special_block_dim + axis) + __kernelc_special(special_thread + axis);
  };
  return add_axis(add_axis(add_axis(0, 2), 1), 0) + 1;
}

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

void __kernelc_enter_critical() noexcept {
  critical_lock& lock = lock_of_launch();
  const std::uint64_t self = own_number();
  for (;;) {
    std::uint64_t owner = __atomic_load_n(&lock.owner, __ATOMIC_RELAXED);
    if (owner == self || (owner == 0 && __atomic_compare_exchange_n(&lock.owner, &owner, self, false,
                                                                    __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)))
      break;
    // A thread that fails never leaves its section.
    if (__atomic_load_n(&__kernelc_failure.claimed, __ATOMIC_RELAXED) != 0)
      __kernelc_exit();
  }
  ++lock.depth;
}

void __kernelc_leave_critical() noexcept {
  critical_lock& lock = lock_of_launch();
  if (--lock.depth == 0)
    __atomic_store_n(&lock.owner, 0, __ATOMIC_RELEASE);
}

int omp_get_thread_num() noexcept { return 0; }
int omp_get_num_threads() noexcept { return 1; }
int omp_get_max_threads() noexcept { return 1; }
int omp_get_thread_limit() noexcept { return 1; }
int omp_get_num_procs() noexcept { return 1; }
int omp_get_team_num() noexcept { return 0; }
int omp_get_num_teams() noexcept { return 1; }
int omp_in_parallel() noexcept { return 0; }
int omp_get_active_level() noexcept { return 0; }
int omp_get_max_active_levels() noexcept { return 0; }
int omp_get_dynamic() noexcept { return 0; }
int omp_get_nested() noexcept { return 0; }
int omp_get_cancellation() noexcept { return 0; }
void omp_set_num_threads(int) noexcept {}
void omp_set_max_active_levels(int) noexcept {}
void omp_set_dynamic(int) noexcept {}
void omp_set_nested(int) noexcept {}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

} // namespace kernelc::support
