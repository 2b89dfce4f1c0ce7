// Divisions and square roots that share a branch to their slow paths give the host's bits for any operands.
// An argument sets the number of rounds, each of which has other operands.
// RUN: %kernelc -O1 %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <bit>
#include <cmath>
#include <kernelc/kernelc.hpp>
#include <random>
#include <span>
#include <vector>

constexpr int terms = 16;
constexpr unsigned rows = 4096;

unsigned bits_of(float x) { return std::isnan(x) ? 1 : std::bit_cast<unsigned>(x); }

float quotient(float x, float y, float) { return x / y; }
float share(float x, float, float fixed) { return x / fixed; }
float third(float x, float, float) { return x / -3; }
float reciprocal(float, float y, float) { return 1 / y; }
float less_reciprocal(float x, float y, float) { return x - 1 / y; }
float root(float x, float, float) { return std::sqrt(x); }
float chain(float x, float y, float fixed) { return y / std::sqrt(std::abs(x / fixed)); }

using operation = float (*)(float, float, float);

template <operation Compute>
unsigned hash_row(std::span<const float> x, std::span<const float> y, int row, int length) {
  unsigned hash = 0;
  for (int k = 0; k < length; ++k)
    hash = hash * 31 + bits_of(Compute(x[row * terms + k], y[row * terms + k], y[row * terms]));
  return hash;
}

template <operation Compute>
[[kernel]] void hash_rows(std::span<const float> x, std::span<const float> y, int length,
                          std::span<unsigned> hashes) {
  const auto row = static_cast<int>(kernelc::global_id());
  hashes[row] = hash_row<Compute>(x, y, row, length);
}

/// A row's values have one sign and about one exponent, so that some rows lie just within each limit of the
/// short forms and others just beyond. A few are zeros, infinities or have extreme mantissas.
std::vector<float> operands(std::mt19937& random) {
  std::vector<float> values;
  for (unsigned row = 0; row < rows; ++row) {
    const auto top = static_cast<unsigned>(random() % 512 << 23);
    for (int k = 0; k < terms; ++k) {
      const auto mantissa = static_cast<unsigned>(random() % (1U << 23));
      const unsigned rare[] = {0, 1U << 31, 0xffU << 23, top, top + 1, top | 0x7fffff, top | 0x7ffffe};
      const auto choice = random() % 200;
      values.push_back(std::bit_cast<float>(choice < std::size(rare) ? rare[choice] : top | mantissa));
    }
  }
  return values;
}

template <operation... Compute>
void check_against_host(const std::vector<float>& x, const std::vector<float>& y) {
  std::vector<unsigned> got(rows);
  const auto check_one = [&]<operation One> {
    kernelc::launch(hash_rows<One>, kernelc::cover(rows), x, y, terms, got);
    for (unsigned row = 0; row < rows; ++row)
      CHECK_EQ(got[row], hash_row<One>(x, y, static_cast<int>(row), terms));
  };
  (check_one.template operator()<Compute>(), ...);
}

int main(int argc, char** argv) {
  std::mt19937 random(1);
  for (int rounds = argc > 1 ? std::stoi(argv[1]) : 4; rounds > 0; --rounds) {
    const std::vector<float> x = operands(random);
    check_against_host<quotient, share, third, reciprocal, less_reciprocal, root, chain>(x, operands(random));
  }
}
