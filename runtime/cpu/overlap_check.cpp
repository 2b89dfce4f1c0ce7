// The runtime's half of compiler/Gpu/OverlapChecks.cpp.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <span>

namespace {

/// Both ends were accessed. All zeros stand for no access.
struct touched {
  std::uintptr_t inverted_lowest;
  std::uintptr_t highest;

  bool contains(std::uintptr_t location) const { return ~inverted_lowest <= location && location <= highest; }
  bool contains_an_end_of(const touched& other) const {
    return other.highest != 0 && (contains(~other.inverted_lowest) || contains(other.highest));
  }
};

struct route {
  touched read;
  touched written;
};

/// All that lies between the ends of a parameter's route is that parameter's. That is not so for route 0.
bool intrudes(const route& other, const route& parameter) {
  return parameter.written.contains_an_end_of(other.read) ||
         parameter.written.contains_an_end_of(other.written) ||
         parameter.read.contains_an_end_of(other.written);
}

} // namespace

extern "C" void __kernelc_cpu_check_overlap(const void* bounds, unsigned count) {
  const std::span routes(static_cast<const route*>(bounds), count);
  for (const route& parameter : routes.subspan(1))
    for (const route& other : routes)
      if (&other != &parameter && intrudes(other, parameter)) {
        std::fputs(
            "kernelc: the checking mode saw a tuned entry reach the same memory through two pointers that it "
            "assumes to be apart. Either an index is out of bounds, or this is a fault in kernelc\n",
            stderr);
        std::abort();
      }
}
