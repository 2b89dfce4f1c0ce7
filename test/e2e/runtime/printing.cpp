// A GPU holds what kernels print in a buffer. Output that does not fit is announced, with a size that makes it fit.
// RUN: %kernelc %s -o %t
// RUN: %run %t 10 > %t.out 2> %t.err && test ! -s %t.err && FileCheck %s < %t.out
// RUN: %gpu env KERNELC_PRINTF=1M %t 6000 2>&1 > %t.out | FileCheck %s --check-prefix=FULL
// RUN: %run env KERNELC_PRINTF=2M %t 6000 > %t.out 2> %t.err && test ! -s %t.err && test $(grep -c ^line %t.out) = 12000
// RUN: %gpu env KERNELC_PRINTF=1M %t 2000 long 2>&1 > %t.out | FileCheck %s --check-prefix=LONG
// RUN: %run env KERNELC_PRINTF=2M %t 2000 long > %t.out 2> %t.err && test ! -s %t.err && test $(grep -c ^x %t.out) = 2000
#include <kernelc/kernelc.hpp>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <string>

int main(int count, char** arguments) {
  // LONG: takes 1500 KB{{.*}} set KERNELC_PRINTF=2M
  if (count == 3) {
    const std::string text(300, 'x');
    kernelc::parallel_for(std::strtoul(arguments[1], nullptr, 10), [&](std::size_t i) {
      std::printf("%s %zu %.*s\n", text.c_str(), i, 200, text.c_str());
    });
    return 0;
  }

  // The count starts again once the host has waited.
  // FULL-COUNT-2: takes 1500 KB{{.*}} set KERNELC_PRINTF=2M
  for (int round = 0; round < 2; ++round) {
    kernelc::parallel_for(std::strtoul(arguments[1], nullptr, 10), [](std::size_t i) {
      if (i % 2 == 0)
        std::printf("line %zu\n", i);
      else
        std::puts("line");
    });
  }

  // CHECK: 1.500000|INF|  -INF|NAN |1.50|inf
  const double infinity = std::numeric_limits<double>::infinity();
  const double not_a_number = std::numeric_limits<double>::quiet_NaN();
  kernelc::parallel_for(1, [=](std::size_t i) {
    std::printf("%F|%F|%6F|%-4F|%.*F|%f\n", 1.5, infinity, -infinity, not_a_number, static_cast<int>(i) + 2,
                1.5, infinity);
  });

  // Formats that are chosen at run time.
  // CHECK-NEXT: even INF 5000000000
  // CHECK-NEXT: first 1.500000
  // CHECK-NEXT: odd INF 5000000001
  // CHECK-NEXT: second 1.5
  for (std::size_t choice = 0; choice < 2; ++choice) {
    kernelc::parallel_for(1, [=](std::size_t) {
      static constexpr std::array formats{"first %F\n", "second %.1F\n", "third\n"};
      std::printf(choice == 0 ? "even %F %zu\n" : "odd %F %zu\n", infinity, choice + 5'000'000'000);
      std::printf(formats[choice], 1.5);
    });
  }
}
