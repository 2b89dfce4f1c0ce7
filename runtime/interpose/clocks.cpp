// A launch that did not wait must still seem to have ended when its thread looks at the time. The clocks of
// <chrono>, OpenMP and MPI all come here.
#include "interpose/allocator.hpp"
#include "interpose/replace.hpp"

namespace kernelc::interpose {

// None has more than two parameters, and each passes in a register.
#define KERNELC_CLOCK(name)                                                                                  \
  KERNELC_REPLACE(long, name, long first, long second) {                                                     \
    if (runtime != nullptr)                                                                                  \
      runtime->before_clock(__builtin_return_address(0), underlying_malloc());                               \
    return KERNELC_NEXT(name)(first, second);                                                                \
  }

KERNELC_CLOCK(clock_gettime)
KERNELC_CLOCK(gettimeofday)
KERNELC_CLOCK(timespec_get)
KERNELC_CLOCK(time)
KERNELC_CLOCK(clock)
KERNELC_CLOCK(times)
KERNELC_CLOCK(getrusage)

} // namespace kernelc::interpose
