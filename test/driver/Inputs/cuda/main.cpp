#include <kernelc/kernelc.hpp>

#include <vector>

// CUDA's names are free in this file.
struct float4 {};

void count(unsigned* total);

int main() {
  kernelc::buffer<unsigned> total(std::vector{0U});
  kernelc::launch(count, {1, 10}, total);
  return total.to_vector()[0] == 45 ? 0 : 1;
}
