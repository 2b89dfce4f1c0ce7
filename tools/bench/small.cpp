// A small program with five standard headers, whose compilation is timed. Both kernelc and nvcc compile it.
#include "dialect.hpp"

#include <algorithm>
#include <iostream>
#include <numeric>
#include <string>
#include <vector>

KERNEL void saxpy(int n, float a, array<const float> x, array<float> y) {
  const int i = block_idx().x * block_dim().x + thread_idx().x;
  if (i < n)
    y[i] += a * x[i];
}

int main() {
  const int n = 1024;
  std::vector<float> x(n, 1), y(n, 2);
#ifdef __CUDACC__
  float *device_x, *device_y;
  cudaMalloc(&device_x, n * sizeof(float));
  cudaMalloc(&device_y, n * sizeof(float));
  cudaMemcpy(device_x, x.data(), n * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemcpy(device_y, y.data(), n * sizeof(float), cudaMemcpyHostToDevice);
  saxpy<<<n / 256, 256>>>(n, 3, device_x, device_y);
  cudaMemcpy(y.data(), device_y, n * sizeof(float), cudaMemcpyDeviceToHost);
#else
  kernelc::launch(saxpy, kernelc::cover(n), n, 3.0F, x, y);
#endif
  std::cout << std::accumulate(y.begin(), y.end(), 0.0) << '\n';
}
