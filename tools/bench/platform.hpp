// The few host operations that the kernel suite needs, on kernelc's runtime and on CUDA's.
#pragma once

#include "dialect.hpp"
#include "measure.hpp"

#ifdef __CUDACC__

inline void check(cudaError_t status) { bench::require(status == cudaSuccess, cudaGetErrorString(status)); }

template <class T>
class device_array {
public:
  explicit device_array(std::size_t count) { check(cudaMalloc(&data_, count * sizeof(T))); }
  explicit device_array(const std::vector<T>& host) : device_array(host.size()) {
    check(cudaMemcpy(data_, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
  }
  device_array(const device_array&) = delete;
  ~device_array() { cudaFree(data_); }

  T* data() const { return data_; }
  operator T*() const { return data_; }

private:
  T* data_;
};

template <auto Kernel, class... Args>
void enqueue(dim3 grid, dim3 block, Args&&... args) {
  Kernel<<<grid, block>>>(args...);
}

inline void enqueue_copy(void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault));
}

inline void enqueue_fill(void* to, int byte, std::size_t bytes) { check(cudaMemsetAsync(to, byte, bytes)); }

inline void synchronize() {
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

inline std::uint64_t launches_while_tuning() { return 0; }
inline void wait_for_specialization() {}

template <class F>
double device_seconds(F&& work) {
  cudaEvent_t start, stop;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  check(cudaEventRecord(start));
  work();
  check(cudaEventRecord(stop));
  synchronize();
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, stop));
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  return milliseconds / 1e3;
}

#else

#include <kernelc/detail/specialization.hpp>

template <class T>
using device_array = kernelc::buffer<T>;

template <auto Kernel, class... Args>
void enqueue(dim3 grid, dim3 block, Args&&... args) {
  kernelc::launch_async(kernelc::current_stream(), Kernel, {.grid = grid, .block = block}, args...);
}

inline void enqueue_copy(void* to, const void* from, std::size_t bytes) {
  kernelc::mem_copy_async(to, from, bytes, kernelc::current_stream());
}

inline void enqueue_fill(void* to, int byte, std::size_t bytes) {
  kernelc::mem_set_async(to, byte, bytes, kernelc::current_stream());
}

inline void synchronize() { kernelc::current_stream().synchronize(); }

using kernelc::detail::launches_while_tuning, kernelc::detail::wait_for_specialization;

template <class F>
double device_seconds(F&& work) {
  kernelc::event start;
  kernelc::event stop;
  start.record();
  work();
  stop.record();
  synchronize();
  return kernelc::elapsed_ms(start, stop) / 1e3;
}

#endif

template <class T>
std::vector<T> download(const device_array<T>& source, std::size_t count) {
  std::vector<T> host(count);
  enqueue_copy(host.data(), source.data(), count * sizeof(T));
  synchronize();
  return host;
}
