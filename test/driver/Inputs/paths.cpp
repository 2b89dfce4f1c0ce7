// Has each thing that puts a path into an object, and tables whose order in PTX could vary.
#include "paths.hpp"

#include <kernelc/parallel_for.hpp>

#include <cstddef>
#include <span>

struct shape {
  virtual int sides() const { return 3; }
  [[host_only]] int handle = 0;
};

struct {
  int calls;
} unnamed;

// The type information of each names that of the one before, and a text.
template <int Depth>
struct derived : derived<Depth - 1> {};
template <>
struct derived<0> : shape {};

[[kernel]] void count(const shape& figure, int& out) {
  [[shared]] int total;
  total = 0;
#pragma omp parallel for
  for (int i = 0; i < figure.sides(); ++i)
    total += dynamic_cast<const derived<8>*>(&figure) != nullptr;
  out = total + ++unnamed.calls;
}

int run(std::span<int> values, shape& figure) {
  kernelc::parallel_for(values.size(), [values](std::size_t i) { values[i] = checked(values[i]); });
  return figure.handle + derived<8>().sides();
}
