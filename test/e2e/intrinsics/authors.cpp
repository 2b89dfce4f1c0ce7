// Collectives, the random generator, fences, fast math and inline PTX.
// RUN: %kernelc %s -o %t
// RUN: %run %t

#include "check.hpp"
#include "same_on_device.hpp"

#include <kernelc/collectives.hpp>
#include <kernelc/fast_math.hpp>
#include <kernelc/random.hpp>

#include <array>

namespace gpu = kernelc;

/// `x -> scale * x + shift`. Composition is associative, and shows any change of order.
struct affine {
  unsigned scale = 1, shift = 0;
  bool operator==(const affine&) const = default;
};
constexpr auto then = [](affine f, affine g) {
  return affine{f.scale * g.scale, f.shift * g.scale + g.shift};
};
constexpr affine start = {7, 9};
affine value_of(unsigned thread) { return {2 * thread + 3, thread * thread + 1}; }

struct combined {
  affine total, inclusive, exclusive;
  bool operator==(const combined&) const = default;
};

[[kernel]] void across_block(std::vector<combined>& out, int& count) {
  const unsigned t = gpu::thread_idx().x + gpu::block_dim().x * gpu::thread_idx().y;
  const affine v = value_of(t);
  out[t] = {gpu::block_reduce(v, then), gpu::block_inclusive_scan(v, then),
            gpu::block_exclusive_scan(v, start, then)};
  if (const int all = gpu::block_reduce(1); t == 0)
    count = all;
}

[[kernel]] void across_warp(std::vector<combined>& out, unsigned lanes) {
  const unsigned t = gpu::thread_idx().x;
  if ((lanes >> t & 1) == 0)
    return;
  const affine v = value_of(t);
  out[t] = {gpu::warp_reduce(v, then), gpu::warp_inclusive_scan(v, then),
            gpu::warp_exclusive_scan(v, start, then)};
}

void check_combined(const std::vector<combined>& out, auto takes_part) {
  affine total, running;
  for (unsigned t = 0; t < out.size(); ++t)
    total = takes_part(t) ? then(total, value_of(t)) : total;
  for (unsigned t = 0; t < out.size(); ++t) {
    if (takes_part(t)) {
      CHECK(out[t] == combined{total, then(running, value_of(t)), then(start, running)});
      running = out[t].inclusive;
    }
  }
}

void collectives_keep_thread_order() {
  for (const gpu::dim3 block :
       {gpu::dim3(1), gpu::dim3(20), gpu::dim3(33), gpu::dim3(13, 10), gpu::dim3(1024)}) {
    std::vector<combined> out(block.x * block.y);
    int count = 0;
    gpu::launch(across_block, {.grid = 1, .block = block}, out, count);
    check_combined(out, [](unsigned) { return true; });
    CHECK_EQ(count, out.size());
  }
  for (const unsigned lanes : {~0U, 0x7ffU, 0xfffffffeU, 0x80f0a511U, 0x100U}) {
    std::vector<combined> out(32);
    gpu::launch(across_warp, gpu::cover(32, 32), out, lanes);
    check_combined(out, [&](unsigned t) { return (lanes >> t & 1) != 0; });
  }
}

void philox_is_the_published_generator() {
  gpu::philox zeros(0);
  for (const unsigned word : {0x6627e8d5U, 0xe169c58dU, 0xbc57ac4cU, 0x9b00dbd8U})
    CHECK_EQ(zeros(), word);
  check_same("philox", 100, [](std::size_t i) {
    gpu::philox g(5, i, 3);
    return std::array<double, 5>{double(g()), g.uniform(), g.uniform<double>(), double(g()), double(g())};
  });
  constexpr int n = 100'000;
  const auto moment = [](int power) {
    return gpu::transform_reduce(
               n, 0.0, std::plus<>(),
               [=](std::size_t i) { return std::pow(gpu::philox(1, i).normal<double>(), power); }) /
           n;
  };
  CHECK_NEAR(moment(1), 0, 0.02);
  CHECK_NEAR(moment(2), 1, 0.02);
  CHECK_NEAR(moment(4), 3, 0.15);
}

/// The last block to finish adds up what the others published.
[[kernel]] void publish(std::vector<int>& parts, unsigned& finished, int& total) {
  parts[gpu::block_idx().x] = static_cast<int>(gpu::block_idx().x);
  gpu::fence_block();
  gpu::fence_device();
  if (gpu::atomic_add(finished, 1) + 1 != parts.size())
    return;
  gpu::fence_system();
  for (const int part : parts)
    total += part;
}

[[kernel]] void reverse_bits(unsigned& x, bool& on_gpu) {
  on_gpu = gpu::on_gpu();
  x = gpu::inline_ptx<unsigned>("brev.b32 %0, %1;", x);
}

int main() {
  collectives_keep_thread_order();
  philox_is_the_published_generator();

  std::vector<int> parts(200);
  unsigned finished = 0;
  int total = 0;
  gpu::launch(publish, {.grid = 200, .block = 1}, parts, finished, total);
  CHECK_EQ(total, 199 * 100);

  check_same(
      "fast math", 30,
      [](std::size_t i) {
        namespace fast = gpu::fast;
        const float x = 0.1F * static_cast<float>(i + 1);
        return std::array{fast::exp(x), fast::exp2(x), fast::log(x),  fast::log2(x),  fast::pow(x, 1.5F),
                          fast::sin(x), fast::cos(x),  fast::sqrt(x), fast::rsqrt(x), fast::divide(3, x)};
      },
      within{1e-5});

  bool on_gpu = false;
  gpu::parallel_for(1, [&](std::size_t) { on_gpu = gpu::on_gpu(); });
  unsigned bits = 3;
  if (on_gpu) {
    gpu::launch(reverse_bits, gpu::cover(1, 1), bits, on_gpu);
    CHECK_EQ(bits, 0xc0000000);
  } else {
    CHECK_THROWS(gpu::kernel_error, "PTX", gpu::launch(reverse_bits, gpu::cover(1, 1), bits, on_gpu));
  }
}
