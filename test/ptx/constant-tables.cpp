// A table that is only read, searched or walked is part of the module, and does not travel.
// RUN: %kernelc --emit=ptx %s -o - | FileCheck %s
#include <kernelc/kernelc.hpp>

#include <algorithm>
#include <array>

// CHECK: .global {{.*}}[800] = {
constexpr std::array<int, 200> squares = [] {
  std::array<int, 200> all{};
  for (int i = 0; int& one : all)
    one = i * i, ++i;
  return all;
}();

[[kernel]] void root(int count, int* values) {
  int& value = values[kernelc::global_id()];
  value = static_cast<int>(std::lower_bound(squares.begin(), squares.end(), value) - squares.begin());
  for (const int square : std::span(squares).first(count))
    value += square;
}
