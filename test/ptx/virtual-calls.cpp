// Virtual calls become direct, and only the functions that device code calls are compiled for it.
// RUN: %kernelc --emit=ptx %s -o %t.ptx
// RUN: FileCheck %s --implicit-check-not=callprototype < %t.ptx
// RUN: %ptxas %t.ptx
#include <iostream>

struct shape {
  virtual ~shape() = default;
  [[nodiscard]] virtual int corners() const = 0;
  virtual void print() const { std::cout << corners(); }
};

// CHECK-LABEL: .entry count(
// CHECK-DAG: 4004
// CHECK-DAG: 3003
[[kernel]] void count(const shape& s, int& out) { out = s.corners(); }

struct square final : shape {
  [[nodiscard]] int corners() const override { return 4004; }
};
struct triangle final : shape {
  [[nodiscard]] int corners() const override { return 3003; }
};
