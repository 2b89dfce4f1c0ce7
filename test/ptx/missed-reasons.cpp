// Each reason that `--report` can give for a missing merged entry or a loop that is not unrolled.
// RUN: %kernelc --emit=ptx --report %s -o %t.ptx 2>&1 | FileCheck %s
#include <kernelc/kernelc.hpp>

#include <array>
#include <utility>

using kernelc::global_id;

/// Straight code of about three instructions a round.
template <int Rounds>
unsigned scramble(unsigned value) {
#pragma unroll
  for (int round = 0; round < Rounds; ++round)
    value = value * value + (value >> 7);
  return value;
}

// CHECK-LABEL: kernel long_body
// CHECK: its threads have too little work in common
// CHECK: its body is long
[[kernel]] void long_body(unsigned* x, int n) { unsigned v = global_id(); for (int i = 0; i < n; ++i) v = scramble<40>(v + x[i]); x[global_id()] = v; }

// CHECK-LABEL: kernel no_loads
// CHECK: it has no loads to overlap
[[kernel]] void no_loads(unsigned* x, int n) { unsigned v = global_id(); for (int i = 0; i < n; ++i) v = scramble<1>(v); x[global_id()] = v; }

// CHECK-LABEL: kernel chases
// CHECK: its index does not rise towards a fixed bound
[[kernel]] void chases(const unsigned* next, unsigned* x) { unsigned at = global_id(); while (next[at] != 0) at = next[at]; x[global_id()] = at; }

// CHECK-LABEL: kernel searches_row
// CHECK: it may end early, and its length differs between threads
[[kernel]] void searches_row(const int* starts, const int* in, int* x) { for (int k = starts[global_id()]; k < starts[global_id() + 1]; ++k) if (in[k] == 0) { x[global_id()] = k; break; } }

// CHECK-LABEL: kernel many_loops
// CHECK: the kernel's other loops have used up the room
[[kernel]] void many_loops(const unsigned* in, unsigned* x, int n) { unsigned v = global_id(); const auto pass = [&](unsigned k) { for (int i = 0; i < n; ++i) v = v * v + (in[i] ^ k); }; [&]<unsigned... K>(std::integer_sequence<unsigned, K...>) { (pass(K), ...); }(std::make_integer_sequence<unsigned, 14>()); x[global_id()] = v; }

// CHECK-LABEL: kernel indexes_argument
// CHECK: it reads its arguments as a block
[[kernel]] void indexes_argument(const std::array<int, 64> table, int* x) { x[global_id()] = table[global_id() % 64]; }

// CHECK-LABEL: kernel loads_much
// CHECK: each thread already loads enough to keep memory busy
[[kernel]] void loads_much(const double* in, double* x) { const double* own = in + 4 * global_id(); x[global_id()] = own[0] + own[1] + own[2] + own[3]; }

// CHECK-LABEL: kernel long_kernel
// CHECK: it is too long to copy for each merged thread
[[kernel]] void long_kernel(unsigned* x) { x[global_id()] = scramble<220>(x[global_id()]); }

// CHECK-LABEL: kernel shuffles
// CHECK: it can fail, or has a call, a warp operation or a computed goto
[[kernel]] void shuffles(float* x) { x[global_id()] = kernelc::shuffle_xor(x[global_id()], 1); }

// CHECK-LABEL: kernel local_table
// CHECK: it keeps a variable in local memory
[[kernel]] void local_table(unsigned* x, unsigned a, unsigned b) { unsigned table[16] = {}; table[a] = 1; table[b] += 2; x[global_id()] = table[global_id() % 16]; }

// CHECK-LABEL: kernel polls
// CHECK: it has an atomic or volatile access, by which a thread may wait for another
[[kernel]] void polls(volatile int* flag) { while (*flag == 0) {} }

// CHECK-LABEL: kernel parts
// CHECK: a barrier stands where threads may have parted
[[kernel]] void parts(int* x) { if (x[global_id()] != 0) { kernelc::sync_threads(); x[global_id()] = 1; } }

// CHECK-LABEL: kernel carries
// CHECK: a loop carries too many values for the registers of a merged thread
[[kernel]] void carries(unsigned* x, int n) { std::array<unsigned, 10> v{}; v[0] = global_id(); for (int i = 0; i < n; ++i) for (int k = 0; k < 10; ++k) v[k] = v[k] * v[k] + v[(k + 1) % 10]; x[global_id()] = v[0]; }
