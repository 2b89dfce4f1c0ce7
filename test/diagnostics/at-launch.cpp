// Types that are refused only when a launch meets them.
// RUN: %kernelc %s -o %t
// RUN: %cpu %t | FileCheck %s
#include <cstdio>
#include <kernelc/launch.hpp>
#include <memory>
#include <set>

[[kernel]] void count(const std::set<int*>& all, int& out) { out = all.size(); }
[[kernel]] void make(std::shared_ptr<int>& out) { out.reset(new int, [](int* made) { delete made; }); }

void print_error(auto kernel, auto... arguments) try {
  kernelc::launch(kernel, {}, arguments...);
} catch (const kernelc::marshal_error& error) {
  std::puts(error.what());
}

int main() {
  // CHECK: it is keyed by address, and addresses differ on the device{{.*}}key it by an index or an identifier
  print_error(count, std::set<int*>{nullptr}, 0);
  // CHECK: a kernel made it with a custom deleter or allocator{{.*}}use std::make_shared
  print_error(make, std::shared_ptr<int>());
}
