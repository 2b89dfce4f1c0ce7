// What a `__global__` function allocates stays until one frees it.
// RUN: %kernelc -save-temps %s -o %t
// RUN: %run env KERNELC_HEAP=1M %t

#include "check.hpp"

#include <kernelc/cuda.hpp>
#include <kernelc/graph.hpp>

#include <vector>

namespace gpu = kernelc;

constexpr int count = 64;
constexpr int tenth_of_heap = 100'000;

struct shape {
  __device__ virtual ~shape() = default;
  __device__ virtual int area() const = 0;
};

struct square : shape {
  int side;
  __device__ explicit square(int length) : side(length) {}
  __device__ int area() const override { return side * side; }
};

template <class Shape>
__global__ void create(shape** world, int first) {
  world[threadIdx.x] = new Shape(first + threadIdx.x);
}
__global__ void measure(shape** world, int* areas) { areas[threadIdx.x] = world[threadIdx.x]->area(); }
__global__ void destroy(shape** world) { delete world[threadIdx.x]; }

void check_squares(gpu::buffer<shape*>& world, int first) {
  gpu::buffer<int> areas(count);
  gpu::launch(measure, {1, count}, world, areas);
  for (const int area : areas.to_vector()) {
    CHECK_EQ(area, first * first);
    ++first;
  }
}

void test_objects() {
  gpu::buffer<shape*> one(count), other(count);
  gpu::stream stream;
  gpu::launch_async(stream, create<square>, {1, count}, one, 0);
  gpu::launch(create<square>, {1, count}, other, 100);
  stream.synchronize();
  check_squares(one, 0);
  check_squares(other, 100);

  const gpu::graph renew([&] {
    gpu::launch_async(gpu::current_stream(), destroy, {1, count}, one);
    gpu::launch_async(gpu::current_stream(), create<square>, {1, count}, one, 7);
  });
  renew.run();
  check_squares(one, 7);
  check_squares(other, 100);
}

__device__ char* kept;

__global__ void keep(char value) {
  kept = static_cast<char*>(malloc(tenth_of_heap));
  kept[tenth_of_heap - 1] = value;
}
__global__ void take(char& value) {
  value = kept[tenth_of_heap - 1];
  free(kept);
}

// These two get a heap that ends with the launch.
__global__ void grow(std::vector<char>& bytes) { bytes.resize(tenth_of_heap); }
[[kernel]] void leak(char** out) { *out = static_cast<char*>(malloc(tenth_of_heap)); }

void test_reuse() {
  gpu::buffer<char*> pointer(1);
  for (char round = 0; round < 20; ++round) {
    gpu::launch(keep, {}, round);
    std::vector<char> bytes;
    gpu::launch(grow, {}, bytes);
    gpu::launch(leak, {}, pointer);
    char value = -1;
    gpu::launch(take, {}, value);
    CHECK_EQ(value, round);
  }
  const auto keep_many = [] {
    for (int round = 0; round < 20; ++round)
      gpu::launch(keep, {}, 0);
  };
  CHECK_THROWS(gpu::kernel_error, "the device heap is exhausted", keep_many());
}

int main() {
  gpu::buffer<shape*> world(1);
  CHECK_THROWS(gpu::error, "the first launch of a __global__ function that allocates",
               gpu::graph([&] { gpu::launch_async(gpu::current_stream(), create<square>, {}, world, 0); }));
  test_objects();
  test_reuse();
}
