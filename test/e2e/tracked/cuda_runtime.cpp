// CUDA's own copies see the current values of a block that stays on the device.
// REQUIRES: cuda-headers
// RUN: %kernelc --track-memory -isystem %cuda/include %s %cuda/lib64/libcudart_static.a -o %t
// RUN: %gpu %t

#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <cuda_runtime_api.h>

#include <algorithm>
#include <vector>

namespace {

constexpr std::size_t count = 1 << 20;
constexpr std::size_t bytes = count * sizeof(int);

void add(std::vector<int>& values, int amount) {
  kernelc::parallel_for(values.size(), [&](std::size_t i) { values[i] += amount; });
}

/// Has `copy` take the source's values to the target, while both are on the device alone.
template <class Copy>
void check_copy(std::vector<int>& source, std::vector<int>& target, Copy copy) {
  std::ranges::fill(source, 1);
  add(source, 2);
  add(target, 100);
  copy();
  CHECK_EQ(cudaDeviceSynchronize(), cudaSuccess);
  CHECK_EQ(cudaGetLastError(), cudaSuccess);
  add(target, 4);
  CHECK_EQ(std::ranges::count(target, 7), count);
}

} // namespace

int main() {
  std::vector<int> source(count), target(count);
  void* between = nullptr;
  CHECK_EQ(cudaMalloc(&between, bytes), cudaSuccess);
  const auto there_and_back = [&] {
    cudaMemcpy(between, source.data(), bytes, cudaMemcpyHostToDevice);
    cudaMemcpy(target.data(), between, bytes, cudaMemcpyDeviceToHost);
  };
  check_copy(source, target, there_and_back);
  check_copy(source, target, [&] { cudaMemcpy(target.data(), source.data(), bytes, cudaMemcpyDefault); });
  check_copy(source, target, [&] {
    cudaMemcpyAsync(between, source.data(), bytes, cudaMemcpyDefault, cudaStreamPerThread);
    cudaMemcpyAsync(target.data(), between, bytes, cudaMemcpyDefault, cudaStreamPerThread);
  });
  check_copy(source, target, [&] {
    constexpr std::size_t row = 4096;
    cudaMemcpy2D(between, row, source.data(), row, row, bytes / row, cudaMemcpyHostToDevice);
    cudaMemcpy2D(target.data(), row, between, row, row, bytes / row, cudaMemcpyDeviceToHost);
  });

  // The copy engine reads and writes registered pages whatever their protection.
  add(source, 1);
  CHECK_EQ(cudaHostRegister(source.data(), bytes, cudaHostRegisterDefault), cudaSuccess);
  CHECK_EQ(cudaHostRegister(target.data(), bytes, cudaHostRegisterDefault), cudaSuccess);
  check_copy(source, target, there_and_back);
  CHECK(cudaHostUnregister(source.data()) == cudaSuccess && cudaHostUnregister(target.data()) == cudaSuccess);
}
