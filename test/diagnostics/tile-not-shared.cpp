// A shared_tile in a thread's own memory would hold only what that thread loaded.
// RUN: not %kernelc -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=error:

#include <kernelc/tiles.hpp>

#include <array>

using square = kernelc::shared_tile<float, 16, 16>;

[[kernel]] void forgets(float& out) {
  // CHECK: tile-not-shared.cpp:[[@LINE+2]]:{{[0-9]+}}: error: 'factor' holds a shared_tile, but is not in shared memory
  // CHECK: note: declare the variable {{\[\[}}shared]]
  square factor;
  out = factor(0, 0);
}

[[kernel]] void forgets_for_several(float& out) {
  // CHECK: tile-not-shared.cpp:[[@LINE+1]]:{{[0-9]+}}: error: 'stages' holds a shared_tile
  std::array<square, 2> stages;
  out = stages[1](0, 0);
}

template <class Tile>
[[kernel]] void remembers(float& out) {
  [[shared]] Tile stages[2];
  const Tile& first = stages[0];
  out = first(0, 0);
}
template void remembers<square>(float&);
