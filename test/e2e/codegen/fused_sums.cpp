// A sum of products that a warp goes on to reduce, whose terms are fused for a GPU.
// RUN: %kernelc %s -o %t && %run %t
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <span>
#include <vector>

namespace {

constexpr int lanes = 32;

[[kernel]] void dot(std::span<const float> a, std::span<const float> b, float& total) {
  float sum = 0;
  for (std::size_t i = kernelc::thread_idx().x; i < a.size(); i += lanes)
    sum += a[i] * b[i];
  for (int bits = lanes / 2; bits > 0; bits /= 2)
    sum += kernelc::shuffle_xor(sum, bits);
  if (kernelc::thread_idx().x == 0)
    kernelc::atomic_add(total, sum);
}

} // namespace

int main() {
  // Small integers, so that fusing changes nothing.
  std::vector<float> a;
  std::vector<float> b;
  float expected = 0;
  for (int i = 0; i < 1001; ++i)
    expected += a.emplace_back(i % 7 - 2) * b.emplace_back(i % 11);
  float total = 0;
  kernelc::launch(dot, {.grid = 1, .block = lanes}, a, b, total);
  CHECK_EQ(total, expected);
}
