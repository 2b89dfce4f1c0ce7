// A library function that is called too often to be inlined still reports the line of the call that failed.
// RUN: %kernelc %s -o %t
// RUN: %run %t
// RUN: %kernelc --emit=ptx %s -o %t.ptx && grep -q '^.func .*reserve' %t.ptx

#include "check.hpp"

#include <kernelc/launch.hpp>

#include <string>
#include <vector>

#define FOUR_TIMES(statement) statement statement statement statement

constexpr int failing_line = __LINE__ + 3;
[[kernel]] void grow(std::vector<int>& values, std::size_t last) {
  FOUR_TIMES(FOUR_TIMES(values.reserve(values.capacity() + 1);))
  values.reserve(last);
  values.reserve(values.capacity() + 1);
}

int main() {
  std::vector<int> values = {7};
  kernelc::launch(grow, {.grid = 1, .block = 1}, values, 100);
  CHECK(values.capacity() == 101 && values[0] == 7);
  const std::string position = "line_through_library.cpp:" + std::to_string(failing_line);
  CHECK_THROWS(kernelc::kernel_error, position.c_str(),
               kernelc::launch(grow, {.grid = 1, .block = 1}, values, ~std::size_t{0}));
}
