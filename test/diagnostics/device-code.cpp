// RUN: rm -f %t.o; not %kernelc -fopenmp -mcx16 -ferror-limit=0 -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: test ! -e %t.o
#include <chrono>
#include <coroutine>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <kernelc/kernelc.hpp>
#include <kernelc/ptx.hpp>
#include <mutex>
#include <omp.h>

void inner(int value) {
  // CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: streams and files are not available in device code
  std::cout << value << std::endl;
}
// CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: note: 'inner' is called here, from 'outer'
void outer(int value) { inner(value); }
// CHECK: device-code.cpp:[[@LINE+3]]:{{[0-9]+}}: note: 'outer' is called here, from 'prints'
// CHECK: note: in kernel 'prints'
// CHECK: note: print with printf, or return the data
[[kernel]] void prints(int value) { outer(value); }

// CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: 'long double' and '__float128' are not supported
[[kernel]] void precise(double& x) { x = static_cast<double>(x / 3.0L + 0.1L); }
// CHECK: note: use double; for Boost.Math, define

// CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: host assembly is not supported
[[kernel]] void assembly() { asm volatile("rdtsc" ::: "eax", "edx"); }
// CHECK: note: use the library's portable code instead

[[kernel]] void catches(int& out) {
  try {
    out = 1;
    // CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: 'catch' is not supported in device code
  } catch (...) {
    out = 2;
  }
}
// CHECK: note: a throw ends the thread; catch kernelc::kernel_error

// CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: 'getenv' has no source that kernelc can see
[[kernel]] void environment(bool& out) { out = std::getenv("HOME"); }
// CHECK: note: do this on the host, and pass the result

[[kernel]] void nested(int& out) {
  // CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: device code cannot launch kernels
  kernelc::parallel_for(3, [&](std::size_t) { out = 1; });
}
// CHECK: note: use an ordinary loop or container here

struct job {
  [[host_only]] int descriptor;
  int result;
};
// CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: {{\[\[}}host_only]] member 'descriptor' is used in device code
[[kernel]] void peeks(job& j) { j.result = j.descriptor; }
// CHECK: note: it never travels to the device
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
// CHECK: note: use a switch

// CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: the host instruction 'x86.rdtsc' is not available in device code
[[kernel]] void cycles(long& out) { out = __builtin_ia32_rdtsc(); }

// CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: atomic operations on more than 8 bytes are not supported
[[kernel]] void wide(__int128& out) { __atomic_fetch_add(&out, 1, __ATOMIC_RELAXED); }

// CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: the text of inline PTX must be a string literal
[[kernel]] void variable_ptx(const char* text) { kernelc::inline_ptx<void>(text); }
// CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: inline PTX names operand %2, which it was not given
[[kernel]] void short_ptx(int& out) { out = kernelc::inline_ptx<int>("add.s32 %0, %1, %2;", out); }
// CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: operand %0 of inline PTX is an immediate, but its value is not a constant
[[kernel]] void variable_immediate(int n) { kernelc::inline_ptx<void>("bar.sync %0;", kernelc::immediate(n)); }
// CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: the width of a shuffle must be 1, 2, 4, 8, 16 or 32, but this one is 24
[[kernel]] void odd_width(int& x) { x = kernelc::shuffle_down(x, 1, kernelc::all_lanes, 24); }

// CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: '{{.*}}' has no source that kernelc can see
[[kernel]] void reads_clock(long& out) { out = std::chrono::file_clock::now().time_since_epoch().count(); }
// CHECK: note: in '{{.*}}', reached through 'now'

struct task {
  struct promise_type : std::suspend_never {
    task get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};
task resumable() { co_return; }
// CHECK: error: coroutines are not supported in device code
[[kernel]] void suspends() { resumable(); }

[[kernel]] void detaches(int& out) {
  omp_event_handle_t event;
  // CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: this OpenMP directive needs '__kmpc_task_allow_completion_event' of the host's OpenMP runtime
#pragma omp task detach(event) shared(out)
  out = 1;
}
// CHECK: note: leave out the clause or directive in functions that a kernel calls

[[kernel]] void peeks_in_region(job& j) {
#pragma omp parallel
  // CHECK: device-code.cpp:[[@LINE+1]]:{{[0-9]+}}: error: {{\[\[}}host_only]] member 'descriptor' is used
  j.result = j.descriptor;
}

[[kernel]] void keeps_last(int n, int& out) {
  // CHECK-COUNT-2: error: this OpenMP clause keeps its state in a global, which all device threads would share
#pragma omp parallel for lastprivate(conditional : out)
  for (int i = 0; i < n; ++i) if (i % 3 == 0) out = i;
}

// Code that no kernel reaches may do anything.
void host() { std::cout << std::getenv("HOME"); }
[[kernel]] void dead(int value) {
  if (sizeof(value) == 1)
    host();
}
