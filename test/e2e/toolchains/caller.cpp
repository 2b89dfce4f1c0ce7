// g++ and kernelc agree on the symbols and layouts of what a caller passes, whichever g++ it is.
// RUN: %cxx -Wall -Wextra -Werror -c %s -o main.o
// RUN: %kernelc -c %s -o kernels.o
// RUN: %cxx main.o kernels.o %runtime -o %t
// RUN: %run %t
#include <kernelc/cuda.hpp>

#include "check.hpp"

#include <deque>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace gpu = kernelc;

struct ledger {
  std::map<std::string, int> counts;
  std::deque<int> queue;
  std::shared_ptr<int> total;
};

KERNELC_KERNEL void record(ledger& books, const std::string& name);
KERNELC_KERNEL void scale(std::span<gpu::half> x, gpu::bfloat16 factor);
__global__ void add(float4* sum, float4 step, __half2 pair);

#ifdef __KERNELC__

KERNELC_KERNEL void record(ledger& books, const std::string& name) {
  books.counts[name] = books.counts.at("first") + 1;
  books.queue.push_front(5);
  ++*books.total;
}

KERNELC_KERNEL void scale(std::span<gpu::half> x, gpu::bfloat16 factor) {
  x[gpu::global_id()] *= static_cast<float>(factor);
}

__global__ void add(float4* sum, float4 step, __half2 pair) { sum->w += step.w + __half2float(pair.y); }

#else

int main() {
  const std::string name = "a name that is too long for a short string";
  ledger books{{{"first", 1}}, {7}, std::make_shared<int>(9)};
  gpu::launch(record, {}, books, name);
  CHECK(books.counts.at(name) == 2 && books.queue == std::deque{5, 7} && *books.total == 10);
  books.counts.clear();
  CHECK_THROWS(gpu::kernel_error, "map::at", gpu::launch(record, {}, books, name));

  std::vector<gpu::half> x(4, gpu::half(1) + gpu::half(0.5));
  gpu::launch(scale, {.grid = 1, .block = 4}, x, gpu::bfloat16(3));
  CHECK(x[3] == 4.5F);

  gpu::buffer<float4> sum(std::vector<float4>{make_float4(0, 0, 0, 1)});
  gpu::launch(add, {}, sum.data(), make_float4(0, 0, 0, 2), __half2(0, 4));
  CHECK(sum.to_vector()[0].w == 7);
}

#endif
