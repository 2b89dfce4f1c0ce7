// RUN: not %kernelc -c %s -o %t.o -DARGUMENTS 2>&1 | FileCheck %s --check-prefix=ARGUMENTS
// RUN: not %kernelc -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=error:
#include <functional>
#include <kernelc/kernelc.hpp>
#include <vector>

[[kernel]] void fill(std::vector<int>& out, int value) { out[0] = value; }

void run(std::vector<int>& data, const std::vector<int>& fixed) {
#ifdef ARGUMENTS
  // ARGUMENTS: launches.cpp:[[@LINE+1]]:{{[0-9]+}}: error: no matching function for call to 'launch'
  kernelc::launch(fill, kernelc::cover(1), data);
  // ARGUMENTS: launches.cpp:[[@LINE+1]]:{{[0-9]+}}: error: no matching function for call to 'launch'
  kernelc::launch(fill, kernelc::cover(1), fixed, 1);
#endif
  kernelc::parallel_for(data.size(), [&](std::size_t i) {
    data[i] = fixed[i];
    // CHECK: launches.cpp:[[@LINE+1]]:{{[0-9]+}}: error: barriers and warp operations cannot be used inside parallel_for
    kernelc::sync_threads();
    // CHECK: note: write a {{\[\[}}kernel]] and launch it
  });
  data[0] = kernelc::transform_reduce(fixed.size(), 0, std::plus<>(), [&](std::size_t i) {
    // CHECK: launches.cpp:[[@LINE+1]]:{{[0-9]+}}: error: barriers and warp operations cannot be used inside
    return kernelc::shuffle_xor(fixed[i], 1);
  });
}
