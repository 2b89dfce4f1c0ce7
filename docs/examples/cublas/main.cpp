// Kernels fill two buffers, cuBLAS multiplies them into memory from cudaMalloc, and a kernel clamps that. All
// three share one stream, so the host waits only once. An ordinary compiler builds this file.
#include "kernels.hpp"

#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace gpu = kernelc;

namespace {

constexpr int n = 256;
constexpr std::size_t count = std::size_t{n} * n;

void check(int status, const char* call) {
  if (status != 0) {
    std::fprintf(stderr, "%s failed with status %d\n", call, status);
    std::exit(1);
  }
}

bool matches_host(const std::vector<float>& a, const std::vector<float>& b, const std::vector<float>& got) {
  for (std::size_t i = 0; i < count; ++i) {
    float expected = 0; // Small integers, so every order of summation is exact.
    for (std::size_t k = 0; k < n; ++k)
      expected += a[(k * n) + (i % n)] * b[(i / n * n) + k];
    if (got[i] != std::max(expected, 0.F))
      return false;
  }
  return *std::max_element(got.begin(), got.end()) > 0;
}

bool multiply_on(const gpu::stream& shared, float step) {
  gpu::buffer<float> a(count);
  gpu::buffer<float> b(count);
  float* product = nullptr;
  check(cudaMalloc(&product, count * sizeof(float)), "cudaMalloc");
  cublasHandle_t blas = nullptr;
  check(cublasCreate(&blas), "cublasCreate");
  check(cublasSetStream(blas, static_cast<cudaStream_t>(shared.native_handle())), "cublasSetStream");

  const float one = 1;
  const float zero = 0;
  gpu::launch_async(shared, fill_ramp, gpu::cover(count), a, 1.F);
  gpu::launch_async(shared, fill_ramp, gpu::cover(count), b, step);
  check(
      cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a.data(), n, b.data(), n, &zero, product, n),
      "cublasSgemm");
  gpu::launch_async(shared, clamp_below, gpu::cover(count), product, n * n, 0.F);
  shared.synchronize();

  const bool right =
      matches_host(a.to_vector(), b.to_vector(), gpu::buffer<float>::borrow(product, count).to_vector());
  check(cublasDestroy(blas), "cublasDestroy");
  check(cudaFree(product), "cudaFree");
  return right;
}

} // namespace

int main() {
  // The stream can be kernelc's or the CUDA runtime's.
  cudaStream_t theirs = nullptr;
  check(cudaStreamCreateWithFlags(&theirs, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
  const bool right = multiply_on(gpu::stream(), 2.F) && multiply_on(gpu::stream::wrap(theirs), -3.F);
  check(cudaStreamDestroy(theirs), "cudaStreamDestroy");
  std::puts(right ? "both products match the host" : "a product differs from the host's");
  return right ? 0 : 1;
}
