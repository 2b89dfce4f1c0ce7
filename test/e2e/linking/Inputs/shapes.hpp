#pragma once

#include <vector>

struct shape {
  virtual ~shape();
  [[nodiscard]] virtual int area() const = 0;
};

shape* make_ring(int outer, int inner);
int scaled(int value);
int triple(int value);
extern const int primes[];
extern std::vector<int> offsets;
