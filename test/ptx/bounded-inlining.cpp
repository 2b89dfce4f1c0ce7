// Code grows with the source, not with the number of ways through it.
// RUN: %kernelc --emit=ptx %s -o %t.ptx
// RUN: FileCheck %s --implicit-check-not=mix < %t.ptx
// RUN: test $(wc -l < %t.ptx) -lt 6000
#include <cstdlib>

// CHECK-DAG: .func {{.*}}grow
static int* grow(int* old, int size) {
  auto* larger = static_cast<int*>(std::malloc(2 * size * sizeof(int)));
  for (int k = 0; k < size; ++k)
    larger[k] = old[k] * old[size - 1 - k] + k / size;
  std::free(old);
  return larger;
}

static int mix(int value, int size) {
  for (int k = 0; k < size; ++k)
    value = value * value + k / size;
  return value;
}

#define FOUR_TIMES(statement) statement statement statement statement

[[kernel]] void often(int** data, int size) {
  FOUR_TIMES(FOUR_TIMES(*data = grow(*data, mix(**data, size));))
}

// 2^40 ways lead to the innermost function.
template <int Depth>
static unsigned descend(unsigned value) {
  if constexpr (Depth == 0)
    return value;
  else
    return value % 3 != 0 ? descend<Depth - 1>(value * Depth + 1) * 5 : descend<Depth - 1>(value >> 1) ^ value;
}

// CHECK-DAG: .func {{.*}}descend
[[kernel]] void deep(unsigned* value) { *value = descend<40>(*value); }
