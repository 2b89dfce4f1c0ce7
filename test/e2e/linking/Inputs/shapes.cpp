#include "shapes.hpp"

#include <iostream>

namespace {
// The kernel's file has its own of both names.
int factor = 10;
int helper(int value) { return value * factor; }

struct ring final : shape {
  std::vector<int> sides;
  [[nodiscard]] int area() const override { return (sides[0] * sides[0]) - (sides[1] * sides[1]); }
};
} // namespace

shape::~shape() = default;

shape* make_ring(int outer, int inner) {
  std::cout << "host code may do anything\n";
  factor = 100;
  auto* made = new ring;
  made->sides = {outer, inner};
  return made;
}

int scaled(int value) { return helper(value); }
int triple(int value) { return 3 * value; }
const int primes[] = {2, 3, 5, 7};
std::vector<int> offsets(4, 1000); // NOLINT(cert-err58-cpp,bugprone-throwing-static-initialization)
