// Loaded PTX, native handles, and variants that the driver compiles.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/detail/specialization.hpp>
#include <kernelc/device.hpp>
#include <kernelc/graph.hpp>
#include <kernelc/kernelc.hpp>
#include <kernelc/module.hpp>

#include <dlfcn.h>

#include <fstream>
#include <thread>

namespace gpu = kernelc;

const std::string ptx = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry store(.param .u32 value, .param .u64 target) {
  .reg .b32 %r<2>;
  .reg .b64 %rd<2>;
  ld.param.u32 %r1, [value];
  ld.param.u64 %rd1, [target];
  st.u32 [%rd1], %r1;
  ret;
})";

[[kernel]] void filter(std::span<const float> in, std::span<float> out, int taps, int shift) {
  float sum = 0;
  for (int tap = 0; tap < taps; ++tap)
    sum = sum * 0.37F + in[(gpu::global_id() + static_cast<std::size_t>(tap - shift)) % in.size()] / 3;
  out[gpu::global_id()] = sum;
}

/// Left to itself, the JIT compiler gives this more registers than a block of 1024 threads can have.
[[kernel]] void many_registers(std::span<unsigned> values, int rounds) {
  unsigned state[96];
#pragma unroll
  for (unsigned i = 0; i < 96; ++i)
    state[i] = values[i];
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (unsigned i = 0; i < 96; ++i)
      state[i] = state[i] * state[(i + 1) % 96] + gpu::thread_idx().x;
  }
  unsigned sum = 0;
#pragma unroll
  for (unsigned i = 0; i < 96; ++i)
    sum += state[i];
  values[96 + gpu::thread_idx().x] = sum;
}

void loaded_ptx_runs(const std::string& path) {
  std::ofstream(path) << ptx;
  CHECK(gpu::module::from_ptx(ptx).contains("store") && !gpu::module::from_ptx(ptx).contains("load"));
  const gpu::function store = gpu::module::from_file(path).function("store");
  gpu::buffer<int> target(1);
  store.launch({}, 7, target);
  CHECK_EQ(target.to_vector()[0], 7);
  gpu::graph([&] { store.launch({}, 8, target); }).run();
  CHECK_EQ(target.to_vector()[0], 8);
  CHECK(store.max_active_blocks(256) > 0);
  CHECK_THROWS(gpu::launch_error, "takes 2 arguments", store.launch({}, 7));
  CHECK_THROWS(gpu::launch_error, "argument 1 has 8 bytes", store.launch({}, 7.0, target));
  CHECK_THROWS(gpu::error, "no entry named 'load'", gpu::module::from_ptx(ptx).function("load"));
  CHECK_THROWS(gpu::driver_error, "nonsense", gpu::module::from_ptx(ptx + "\nnonsense;"));
  CHECK_THROWS(gpu::driver_error, "too new", gpu::module::from_ptx(".version 99.0" + ptx.substr(13)));

  const gpu::stream own;
  const gpu::stream wrapped = gpu::stream::wrap(own.native_handle());
  store.launch_async(wrapped, {}, 9, target);
  own.synchronize();
  CHECK_EQ(target.to_vector()[0], 9);
  store.launch_async(gpu::stream::wrap(nullptr), {}, 10, target);
  CHECK_EQ(target.to_vector()[0], 10);
  CHECK(gpu::device::from_context(gpu::current_device().native_handle()) == gpu::current_device());
}

void a_bound_thread_can_call_the_driver() {
  const auto get_device =
      reinterpret_cast<int (*)(int*)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxGetDevice"));
  std::thread([&, device = gpu::current_device()] {
    int found = -1;
    CHECK(get_device(&found) != 0);
    device.bind_to_thread();
    CHECK_EQ(get_device(&found), 0);
    CHECK_EQ(found, device.native_device());
  }).join();
}

void variants_give_the_same_bits() {
  std::vector<float> in(1024);
  for (std::size_t i = 0; i < in.size(); ++i)
    in[i] = 1.F / static_cast<float>(i + 1);
  const auto run = [&](int taps, int shift, int block) {
    std::vector<float> out(in.size());
    gpu::launch(filter, gpu::cover(in.size(), block), in, out, taps, shift);
    gpu::detail::wait_for_specialization();
    return out;
  };
  const std::vector<float> first = run(9, -3, 128);
  const std::vector<float> other_taps = run(8, -3, 128);
  for (int round = 0; round < 4; ++round)
    CHECK(run(9, -3, 128) == first);
  CHECK(run(9, -3, 64) == first);
  CHECK(run(8, -3, 128) == other_taps && other_taps != first);

  std::vector<unsigned> small(96 + 1024, 3);
  std::vector<unsigned> large = small;
  gpu::launch(many_registers, {.block = 32}, small, 5);
  gpu::launch(many_registers, {.block = 1024}, large, 5);
  CHECK(small[96 + 31] == large[96 + 31] && large.back() != 3);
}

int main(int, char** arguments) {
  variants_give_the_same_bits();
  CHECK_THROWS(gpu::error, "cannot read 'missing.ptx'", gpu::module::from_file("missing.ptx"));
  if (gpu::current_device().kind() == gpu::device_kind::cuda) {
    loaded_ptx_runs(arguments[0] + std::string(".ptx"));
    a_bound_thread_can_call_the_driver();
  } else {
    CHECK_THROWS(gpu::error, "CUDA-only", gpu::current_device().native_device());
    CHECK_THROWS(gpu::error, "CUDA-only", gpu::module::from_ptx(ptx));
    CHECK_THROWS(gpu::error, "CUDA-only", gpu::stream::wrap(nullptr));
  }
}
