// A kernel is given what another file put into a std::function and a std::any.
// RUN: %kernelc -c %S/Inputs/factories.cpp -o factories.o
// RUN: %kernelc %s factories.o -o %t
// RUN: %run %t

// That file has no kernel, and needs no runtime.
// RUN: echo 'int main() {}' | %gxx -x c++ - -x none factories.o -o %t.plain
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <any>
#include <functional>
#include <string>
#include <vector>

std::function<int(int)> make_lookup(std::vector<int> table);
std::any make_label();

int main() {
  const std::function<int(int)> lookup = make_lookup({5, 6});
  const std::any label = make_label();
  std::function<int(int)> copy;
  int sum = 0;
  kernelc::parallel_for(1, [&](std::size_t) {
    sum = lookup(1) + int(std::any_cast<const std::string&>(label).size());
    copy = lookup;
  });
  CHECK_EQ(sum, 146);
  CHECK(lookup(0) == 205 && copy(1) == 206);
}
