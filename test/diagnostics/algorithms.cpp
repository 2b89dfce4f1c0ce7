// With kernelc::par, what cannot run on the device is an error, which names the call.
// RUN: not %kernelc -c %s 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: not %kernelc -c %s -DCAPTURE 2>&1 | FileCheck %s --check-prefix=CAPTURE
// RUN: %kernelc --stdpar -Wno-pass-failed -c %s -DQUIET 2>&1 | (! grep .)
// RUN: not %kernelc -fsyntax-only %s -DLIST 2>&1 | FileCheck %s --check-prefix=LIST
#include <kernelc/algorithm.hpp>

#ifdef QUIET
#include <execution>
#endif
#include <list>
#include <mutex>

void scale(std::vector<double>& v, std::mutex& lock, std::list<int>& list) {
#if defined(CAPTURE)
  // CAPTURE: algorithms.cpp:[[@LINE+1]]:3: error: {{.*}} cannot travel to the device
  std::for_each(kernelc::par, v.begin(), v.end(), [&](double& x) { x = lock.try_lock(); });
#elif defined(QUIET)
  // Under --stdpar these are warnings, which can be turned off.
  std::fill(std::execution::par, list.begin(), list.end(), 0);
  std::for_each(std::execution::par, v.begin(), v.end(), [](double& x) { x = x / 3.0L + 0.1L; });
#elif defined(LIST)
  // LIST: error: {{.*}}the iterators of a parallel algorithm must be random-access
  std::fill(kernelc::par, list.begin(), list.end(), 0);
#else
  // CHECK: algorithms.cpp:[[@LINE+1]]:{{[0-9]+}}: error: 'long double' and '__float128' are not supported
  const auto third = [](double& x) { x = static_cast<double>(x / 3.0L + 0.1L); };
  // CHECK: algorithms.cpp:[[@LINE+1]]:3: note: in kernel 'std::for_each'
  std::for_each(kernelc::par, v.begin(), v.end(), third);
#endif
}
