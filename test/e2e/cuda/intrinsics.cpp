// The intrinsics give nvcc's results, bit for bit. This file also compiles with nvcc, and Inputs/intrinsics.txt is
// what it then printed on an H100:
//
//   nvcc -std=c++20 -arch=sm_90 -x cu intrinsics.cpp -o reference && ./reference > Inputs/intrinsics.txt
//
// Given a file's name, it writes every result there, also those of the approximations.
// RUN: %kernelc %s -o %t
// RUN: %cpu %t | diff %S/Inputs/intrinsics.txt -
// RUN: %gpu %t | diff %S/Inputs/intrinsics.txt -

#ifdef __KERNELC__
#include <kernelc/cuda.hpp>
#endif

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <random>
#include <vector>

namespace cg = cooperative_groups;

struct operands {
  int i, j;
  unsigned u, v, w;
  long long l, m;
  float x, y, z;
  double d, e, f;
  __half h1, h2, h3;
  __half2 hh1, hh2, hh3;
  __nv_bfloat16 b1, b2, b3;
  __nv_bfloat162 bb1, bb2, bb3;
};

// A result's bits. All NaNs count as one.
template <class T>
__device__ std::uint64_t bits_of(T value) {
  std::uint64_t bits = 0;
  memcpy(&bits, &value, sizeof value);
  return value != value ? ~std::uint64_t{0} : bits;
}
__device__ std::uint64_t bits_of(__half2 pair) { return bits_of(pair.x) * 65537 + bits_of(pair.y); }
__device__ std::uint64_t bits_of(__nv_bfloat162 pair) { return bits_of(pair.x) * 65537 + bits_of(pair.y); }

template <class T>
__device__ std::uint64_t then(T old, const T& now) {
  return bits_of(old) * 3 + bits_of(now);
}

struct expression {
  const char* text;
  bool is_exact;
};

#define EXACT(...) {#__VA_ARGS__, true},
#define CLOSE(...) {#__VA_ARGS__, false},
const std::vector<expression> expressions = {
#include "Inputs/intrinsics.def"
};
#undef EXACT
#undef CLOSE

constexpr unsigned samples = 2048;

/// Each row of blocks evaluates one expression. `copies` are for those that write to memory.
__global__ void evaluate(const operands* all, operands* copies, std::uint64_t* results) {
  const unsigned sample = blockIdx.x * blockDim.x + threadIdx.x;
  const auto& [i, j, u, v, w, l, m, x, y, z, d, e, f, h1, h2, h3, hh1, hh2, hh3, b1, b2, b3, bb1, bb2, bb3] =
      all[sample];
  std::uint64_t& result = results[blockIdx.y * samples + sample];
  operands& own = copies[blockIdx.y * samples + sample] = all[sample];
  constexpr int first = __COUNTER__ + 1;
#define EXACT(...)                                                                                           \
  case __COUNTER__ - first:                                                                                  \
    result = bits_of(__VA_ARGS__);                                                                           \
    break;
#define CLOSE EXACT
  switch (blockIdx.y) {
#include "Inputs/intrinsics.def"
  }
}

/// Random bits that favour the cases that go wrong: zeros, extremes, ties, and numbers of a similar size.
class generator {
public:
  template <class... Ts>
  void fill(int fraction_bits, Ts&... targets) {
    (store(targets,
           fraction_bits == 0 ? integer(8 * sizeof targets) : real(8 * sizeof targets, fraction_bits)),
     ...);
  }

private:
  template <class T>
  static void store(T& target, std::uint64_t bits) {
    std::memcpy(static_cast<void*>(&target), &bits, sizeof target);
  }

  std::uint64_t integer(int width) {
    const std::uint64_t bits = random_();
    const std::uint64_t shift = random_() % width;
    switch (random_() % 8) {
    case 0:
      return bits % 5 - 2;
    case 1:
      return (std::uint64_t{1} << (width - 1)) - bits % 2;
    case 2:
      return bits & 0x8181818181818181;
    case 3:
      return bits >> (64 - width) >> shift;
    case 4:
      return bits << shift;
    default:
      return bits;
    }
  }

  std::uint64_t real(int width, int fraction_bits) {
    const std::uint64_t top = (std::uint64_t{1} << (width - 1 - fraction_bits)) - 1;
    const std::uint64_t any = random_();
    const std::uint64_t exponents[] = {0, top, top - 1, 1, any % top, any % top, (top / 2 + any % 66) % top};
    const std::uint64_t choice = random_() % 16;
    const std::uint64_t exponent = choice < 7 ? exponents[choice] : top / 2 - 6 + any % 12;
    const std::uint64_t fraction = integer(fraction_bits) % (std::uint64_t{1} << fraction_bits);
    return random_() % 2 << (width - 1) | exponent << fraction_bits | fraction;
  }

  std::mt19937_64 random_;
};

void launch(const std::vector<operands>& all, std::vector<std::uint64_t>& results) {
  const dim3 grid(samples / 64, expressions.size());
#ifdef __KERNELC__
  kernelc::buffer<operands> on_device(all), copies(results.size());
  kernelc::buffer<std::uint64_t> out(results.size());
  kernelc::launch(evaluate, {grid, 64}, on_device, copies, out);
  results = out.to_vector();
#else
  operands* on_device = nullptr;
  std::uint64_t* out = nullptr;
  cudaMalloc(&on_device, (samples + results.size()) * sizeof(operands));
  cudaMalloc(&out, results.size() * sizeof *out);
  cudaMemcpy(on_device, all.data(), samples * sizeof(operands), cudaMemcpyDefault);
  evaluate<<<grid, 64>>>(on_device, on_device + samples, out);
  if (cudaMemcpy(results.data(), out, results.size() * sizeof *out, cudaMemcpyDefault) != cudaSuccess)
    std::abort();
#endif
}

int main(int argc, char** argv) {
  std::vector<operands> all(samples);
  generator random;
  for (operands& o : all) {
    random.fill(0, o.i, o.j, o.u, o.v, o.w, o.l, o.m);
    random.fill(23, o.x, o.y, o.z);
    random.fill(52, o.d, o.e, o.f);
    random.fill(10, o.h1, o.h2, o.h3, o.hh1.x, o.hh1.y, o.hh2.x, o.hh2.y, o.hh3.x, o.hh3.y);
    random.fill(7, o.b1, o.b2, o.b3, o.bb1.x, o.bb1.y, o.bb2.x, o.bb2.y, o.bb3.x, o.bb3.y);
  }
  std::vector<std::uint64_t> results(expressions.size() * samples);
  launch(all, results);

  for (std::size_t row = 0; row < expressions.size(); ++row) {
    std::uint64_t digest = 0;
    for (std::size_t sample = 0; sample < samples; ++sample)
      digest = (digest ^ digest >> 29 ^ results[row * samples + sample]) * 0x9e3779b97f4a7c15 + 1;
    if (expressions[row].is_exact)
      std::printf("%08x %s\n", static_cast<unsigned>(digest >> 32), expressions[row].text);
  }
  if (std::FILE* file = argc > 1 ? std::fopen(argv[1], "w") : nullptr) {
    for (const expression& each : expressions)
      std::fprintf(file, "%s\n", each.text);
    std::fputc('\n', file);
    std::fwrite(results.data(), sizeof results[0], results.size(), file);
    std::fwrite(all.data(), sizeof all[0], all.size(), file);
    return std::fclose(file);
  }
}
