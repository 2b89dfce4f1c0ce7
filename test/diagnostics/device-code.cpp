// RUN: rm -f %t.o; not %kernelc -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: test ! -e %t.o
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <kernelc/kernelc.hpp>
#include <mutex>

void inner(int value) {
  // CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: streams and files are not available in device code
  std::cout << value << std::endl;
}
// CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: note: 'inner' is called here, from 'outer'
void outer(int value) { inner(value); }
// CHECK: device-code.cpp:[[@LINE+3]]:{{[0-9]+}}: note: 'outer' is called here, from 'prints'
// CHECK: note: in kernel 'prints'
// CHECK: note: print with printf
[[kernel]] void prints(int value) { outer(value); }

thread_local int counter;
// CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: thread_local variable 'counter' is used in device code
[[kernel]] void per_thread(int& out) { out = counter; }

// CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: 'long double' and '__float128' are not supported
[[kernel]] void precise(double& x) { x = static_cast<double>(x / 3.0L + 0.1L); }

// CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: host assembly is not supported
[[kernel]] void assembly() { asm volatile("cpuid" ::: "eax", "ebx", "ecx", "edx"); }

[[kernel]] void catches(int& out) {
  try {
    out = 1;
    // CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: 'catch' is not supported in device code
  } catch (...) {
    out = 2;
  }
}

// CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: 'getenv' has no source that kernelc can see
[[kernel]] void environment(bool& out) { out = std::getenv("HOME"); }

[[kernel]] void nested(int& out) {
  // CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: device code cannot launch kernels
  kernelc::parallel_for(3, [&](std::size_t) { out = 1; });
}

struct job {
  [[host_only]] int descriptor;
  int result;
};
// CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: {{\[\[}}host_only]] member 'descriptor' is used in device code
[[kernel]] void peeks(job& j) { j.result = j.descriptor; }
[[kernel]] void unpacks(job& j) {
  auto& [descriptor, result] = j;
  // CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: {{\[\[}}host_only]] member 'descriptor' is used
  result = descriptor;
}
// CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: {{\[\[}}host_only]] member 'descriptor' is used
[[kernel]] void points(job& j) { j.result = j.*(&job::descriptor); }

struct {
  std::mutex lock;
  int count;
} state;
// CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: global 'state.lock' of type 'std::mutex' cannot travel
[[kernel]] void global() { ++state.count; }

// CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: kernel 'greedy' uses 65536 bytes of {{\[\[}}shared]] memory
[[kernel]] void greedy(int i, float& out) {
  [[shared]] float tile[16384];
  out = tile[i];
}

[[kernel]] void jumps(int i, int& out) {
  void* targets[] = {&&first, &&second, &&third};
  // CHECK: device-code.cpp:{{[0-9]+}}:{{[0-9]+}}: error: computed goto is not supported
  goto* targets[i];
first:
  out *= 3;
second:
  out += 5;
third:;
}

// Code that no kernel reaches may do anything.
void host() { std::cout << counter << std::getenv("HOME"); }
[[kernel]] void dead(int value) {
  if (sizeof(value) == 1)
    host();
}
