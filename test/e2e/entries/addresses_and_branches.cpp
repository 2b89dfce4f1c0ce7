// Shared addresses, flattened switches, hoisted branches and early loads leave every result as it was.
// RUN: %kernelc -O1 %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/kernelc.hpp>
#include <span>
#include <vector>

constexpr int side = 24;
using values = std::span<const unsigned>;

unsigned guarded_window(values in, int x, int y) {
  unsigned hash = 1;
  for (int dy = -1; dy <= 1; ++dy)
    for (int dx = -2; dx <= 2; ++dx)
      if (x + dx >= 0 && x + dx < side && y + dy >= 0 && y + dy < side)
        hash = hash * 31 + in[(y + dy) * side + x + dx];
  return hash;
}

/// For some threads, these indices wrap between two neighbours.
unsigned wrapping(values in, int x, int y) {
  const auto last = static_cast<unsigned>(x + y - 1);
  const auto narrow = static_cast<unsigned char>(240 + x);
  return in[last + 1] * 5 + in[last + 2] * 3 + in[narrow] * 7 + in[static_cast<unsigned char>(narrow + 1)];
}

unsigned count_kinds(values in, int x, int y) {
  unsigned ones = 0;
  unsigned twos = 0;
  unsigned others = 0;
  for (int k = 0; k < x + y; ++k)
    switch (in[k] % 7) {
    case 1:
      ++ones;
      break;
    case 2:
    case 5:
      twos += k;
      break;
    case 3:
      break;
    default:
      others = others * 3 + 1;
    }
  return ones * 10000 + twos * 100 + others;
}

unsigned either_way(values in, int x, int y) {
  unsigned hash = 1;
  for (int k = 0; k < y; ++k)
    if (x % 3 == 0)
      hash = hash * 31 + in[k];
    else if (x % 3 == 1)
      hash ^= in[in[k] % 100] + k;
  return hash;
}

unsigned filtered(values in, int x, int y) {
  unsigned hash = 1;
  for (int k = 0; k < 2 * y; ++k)
    if (in[x + k] % 3 == 0)
      hash = hash * 31 + in[hash % 256];
  return hash;
}

unsigned count_bits(values in, int x, int y) {
  unsigned count = 5;
  for (unsigned bits = in[x] >> y; bits != 0; bits &= bits - 1)
    count += 3;
  return count;
}

template <unsigned (*Compute)(values, int, int)>
[[kernel]] void each_cell(values in, std::span<unsigned> out) {
  const auto x = static_cast<int>(kernelc::thread_idx().x);
  const auto y = static_cast<int>(kernelc::block_idx().x);
  out[y * side + x] = Compute(in, x, y);
}

template <unsigned (*Compute)(values, int, int)>
void check_against_host() {
  std::vector<unsigned> in(side * side);
  for (unsigned i = 0; i < in.size(); ++i)
    in[i] = i * 2654435761U >> 7;
  std::vector<unsigned> got(in.size());
  kernelc::launch(each_cell<Compute>, {.grid = side, .block = side}, in, got);
  for (int i = 0; i < side * side; ++i)
    CHECK_EQ(got[i], Compute(in, i % side, i / side));
}

int main() {
  check_against_host<guarded_window>();
  check_against_host<wrapping>();
  check_against_host<count_kinds>();
  check_against_host<either_way>();
  check_against_host<filtered>();
  check_against_host<count_bits>();
}
