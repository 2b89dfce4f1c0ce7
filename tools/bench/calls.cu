// The twin of calls.cpp, as one would write it on CUDA's runtime, driver and CUB.
#include "calls.hpp"
#include "platform.hpp"

#include <cub/device/device_reduce.cuh>
#include <cuda.h>

namespace {

__global__ void add(std::size_t n, const float* x, float* y) {
  const std::size_t i = blockIdx.x * std::size_t{blockDim.x} + threadIdx.x;
  if (i < n)
    y[i] += x[i];
}

__global__ void twice(float* const* rows, std::size_t count, std::size_t length) {
  const std::size_t i = blockIdx.x * std::size_t{blockDim.x} + threadIdx.x;
  if (i < count * length)
    rows[i / length][i % length] *= 2;
}

void check_driver(CUresult status) {
  bench::require(status == CUDA_SUCCESS, "driver error " + std::to_string(status));
}

unsigned blocks(std::size_t threads) { return (threads + 255) / 256; }

void time_driver_calls() {
  std::size_t n = bench::small_count;
  const device_array<float> x(std::vector<float>(n, 1));
  const device_array<float> y(std::vector<float>(n, 0));
  float* pointers[] = {x, y};
  void* arguments[] = {&n, &pointers[0], &pointers[1]};
  CUfunction function;
  CUstream stream;
  check(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(add)));
  check_driver(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
  const auto enqueue = [&] {
    check_driver(cuLaunchKernel(function, blocks(n), 1, 1, 256, 1, 1, 0, stream, arguments, nullptr));
  };
  const auto wait = [&] { check_driver(cuStreamSynchronize(stream)); };

  CUgraph graph;
  CUgraphExec executable;
  check_driver(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
  for (int i = 0; i < bench::graph_length; ++i)
    enqueue();
  check_driver(cuStreamEndCapture(stream, &graph));
  check_driver(cuGraphInstantiate(&executable, graph, 0));
  const auto replay = [&] {
    check_driver(cuGraphLaunch(executable, stream));
    wait();
  };
  replay();
  bench::require(download(y, n).back() == bench::graph_length, "graph");
  bench::report("graph", bench::steady_seconds(501, replay));
}

void add_through(float* device_x, float* device_y, const std::vector<float>& x, std::vector<float>& y) {
  const std::size_t bytes = x.size() * sizeof(float);
  check(cudaMemcpy(device_x, x.data(), bytes, cudaMemcpyHostToDevice));
  check(cudaMemcpy(device_y, y.data(), bytes, cudaMemcpyHostToDevice));
  add<<<blocks(x.size()), 256>>>(x.size(), device_x, device_y);
  check(cudaMemcpy(y.data(), device_y, bytes, cudaMemcpyDeviceToHost));
}

void time_host_vectors(const std::string& name, std::size_t count, int samples) {
  bench::time_addition(name, count, samples, [&](const auto& x, auto& y) {
    add_through(device_array<float>(count), device_array<float>(count), x, y);
  });
  const device_array<float> kept_x(count);
  const device_array<float> kept_y(count);
  bench::time_addition(name + ".kept", count, samples,
                       [&](const auto& x, auto& y) { add_through(kept_x, kept_y, x, y); });
}

void twice_row_by_row(std::vector<std::vector<float>>& rows) {
  const std::size_t bytes = bench::row_length * sizeof(float);
  std::vector<float*> pointers(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    check(cudaMalloc(&pointers[i], bytes));
    check(cudaMemcpy(pointers[i], rows[i].data(), bytes, cudaMemcpyHostToDevice));
  }
  const device_array<float*> table(pointers);
  twice<<<blocks(rows.size() * bench::row_length), 256>>>(table, rows.size(), bench::row_length);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    check(cudaMemcpy(rows[i].data(), pointers[i], bytes, cudaMemcpyDeviceToHost));
    check(cudaFree(pointers[i]));
  }
}

void time_cub() {
  const int n = bench::reduced_count;
  const device_array<float> values(n);
  const device_array<float> result(1);
  enqueue_fill(values, bench::reduced_byte, n * sizeof(float));
  std::size_t bytes = 0;
  check(cub::DeviceReduce::Sum(nullptr, bytes, values.data(), result.data(), n));
  const device_array<char> scratch(bytes);
  bench::time_reduction([&] {
    float sum = 0;
    check(cub::DeviceReduce::Sum(scratch.data(), bytes, values.data(), result.data(), n));
    check(cudaMemcpy(&sum, result, sizeof sum, cudaMemcpyDeviceToHost));
    return sum;
  });
}

} // namespace

int main() {
  time_driver_calls();
  time_host_vectors("small", bench::small_count, 501);
  time_host_vectors("large", bench::large_count, 3);
  time_cub();
  bench::time_rows(1, twice_row_by_row);
}
