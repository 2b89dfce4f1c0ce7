// RUN: %kernelc --emit=ptx %s -o %t.ptx
// RUN: FileCheck %s --implicit-check-not=__local_depot < %t.ptx
// RUN: %ptxas %t.ptx
#include <array>

struct odd {
  char a, b, c;
};
struct nothing {};

// The x86 ABI would merge the first and drop the second.
// CHECK-LABEL: .entry small(
// CHECK: st.global.b32
[[kernel]] void small(odd o, nothing /*unused*/, bool negate, __int128 wide, int* out) {
  *out = (negate ? -1 : 1) * (o.a + o.b + o.c + static_cast<int>(wide >> 64));
}

// An array that is indexed at run time is read in place.
// CHECK-LABEL: .entry indexed(
// CHECK: .param .align 8 .b8 indexed_param_{{[0-9]+}}[272]
[[kernel]] void indexed(std::array<float, 64> table, unsigned i, float* out) { *out = table[i]; }

// Past 4 KB it is in memory.
// CHECK-LABEL: .entry large(
// CHECK-NOT: .b8
// CHECK: ld.global.nc.b32
[[kernel]] void large(std::array<float, 2048> table, unsigned i, float* out) { *out = table[i]; }

// Names stay readable, and any name is an identifier.
// CHECK-LABEL: .entry physics_step_float_3(
// CHECK-LABEL: .entry gr_e(
namespace physics {
template <class T, int N> [[kernel]] void step(T* out) { *out = N; }
template void step<float, 3>(float*);
} // namespace physics
[[kernel]] void größe(int* out) { *out = 1; } // NOLINT(misc-misleading-identifier,readability-identifier-naming)
