// Declares the standard's overloads for kernelc's policies. Each is more specialised than libstdc++'s own, so
// it is chosen whether or not <execution> is included.
#pragma once

#include <kernelc/detail/algorithms/policy.hpp>

#include <utility>

// The annotation lets the compiler name a function's kernels after it, and report their problems at its
// calls. With `prefers_device` those are warnings, and the kernels are left out. The rest says whether the
// iterators are random-access.
#ifdef __KERNELC__
#define KERNELC_DETAIL_ALGORITHM(prefers_device, ...)                                                        \
  [[clang::annotate("kernelc::algorithm", prefers_device, __VA_ARGS__)]]
#else
#define KERNELC_DETAIL_ALGORITHM(prefers_device, ...)
#endif

#define KERNELC_OVERLOAD(name, result, types, iterators, parameters, arguments, extent)                      \
  template <kernelc::detail::parallel::policy_kind Kind, KERNELC_DETAIL_LIST types>                          \
  KERNELC_DETAIL_ALGORITHM(kernelc::detail::parallel::prefers_device(Kind),                                  \
                           kernelc::detail::parallel::all_random_access<KERNELC_DETAIL_LIST iterators>)      \
  KERNELC_DETAIL_LIST result                                                                                 \
  name(kernelc::detail::parallel::policy<Kind>, KERNELC_DETAIL_LIST parameters,                              \
       kernelc::detail::parallel::call_site site = kernelc::detail::parallel::call_site());

namespace std {
#include <kernelc/detail/algorithms/overloads.def>
} // namespace std
