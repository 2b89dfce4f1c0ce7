// libstdc++ adds to a floating-point `std::atomic` or `std::atomic_ref` with a loop of compare-and-swap,
// which thousands of threads at one address take turns to lose. These replace its four loops by the GPU's own
// addition. Subtracting a number and adding its negative round alike.

#include <atomic>

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define KERNELC_FLOAT_ATOMICS(Real)                                                                          \
  template <>                                                                                                \
  Real __fetch_add_flt(Real* sum, Real term, memory_order order) noexcept {                                  \
    return __atomic_fetch_add(sum, term, static_cast<int>(order));                                           \
  }                                                                                                          \
  template <>                                                                                                \
  Real __fetch_sub_flt(Real* sum, Real term, memory_order order) noexcept {                                  \
    return __atomic_fetch_add(sum, -term, static_cast<int>(order));                                          \
  }                                                                                                          \
  template <>                                                                                                \
  Real __add_fetch_flt(Real* sum, Real term) noexcept {                                                      \
    return __atomic_fetch_add(sum, term, __ATOMIC_SEQ_CST) + term;                                           \
  }                                                                                                          \
  template <>                                                                                                \
  Real __sub_fetch_flt(Real* sum, Real term) noexcept {                                                      \
    return __atomic_fetch_add(sum, -term, __ATOMIC_SEQ_CST) - term;                                          \
  }

// NOLINTEND(bugprone-macro-parentheses)

namespace std::__atomic_impl {

KERNELC_FLOAT_ATOMICS(float)
KERNELC_FLOAT_ATOMICS(double)

} // namespace std::__atomic_impl
