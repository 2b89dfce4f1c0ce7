// Streams that another library owns: ones that it captures into a graph, and CUDA's per-thread and legacy streams.
// The stand-in for the driver runs no kernel, but aborts at any call that would spoil a capture.
// RUN: %kernelc %s -o %t
// RUN: %gpu %t
// RUN: env KERNELC_DEVICE=cuda LD_LIBRARY_PATH=%fake_driver %t without-kernels
#include "check.hpp"

#include <kernelc/device.hpp>
#include <kernelc/graph.hpp>
#include <kernelc/kernelc.hpp>
#include <kernelc/ptx.hpp>

#include <dlfcn.h>

#include <optional>
#include <stdexcept>
#include <thread>
#include <vector>

namespace gpu = kernelc;

[[kernel]] void bump(std::span<int> x) { ++x[gpu::global_id()]; }
[[kernel]] void add(const std::vector<int>& by, std::span<int> x) {
  x[gpu::global_id()] += by[gpu::global_id()];
}
[[kernel]] void count_down(std::span<int> x) {
  if (x[gpu::global_id()]-- == 0)
    throw std::runtime_error("below zero");
}
[[kernel]] void through_the_heap(std::span<int> x, int count) {
  const std::vector<int> ones(static_cast<std::size_t>(count), 1);
  x[gpu::global_id()] += ones[gpu::global_id() % ones.size()];
}
[[kernel]] void write_late(std::span<int> x, int value) {
  for (int nap = 0; nap < 100 && gpu::on_gpu(); ++nap)
    gpu::inline_ptx<void>("nanosleep.u32 1000000;");
  x[0] = value;
}

constexpr gpu::config shape{.block = 256};
void* const legacy_stream = reinterpret_cast<void*>(1);     // NOLINT(performance-no-int-to-ptr)
void* const per_thread_stream = reinterpret_cast<void*>(2); // NOLINT(performance-no-int-to-ptr)
bool kernels_run = true;

template <class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW); // NOLINT(concurrency-mt-unsafe)
  const int code = reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name))(arguments...);
  if (code != 0)
    std::fprintf(stderr, "%s failed with %d\n", name, code);
  CHECK_EQ(code, 0);
}

#define CHECK_FIRST(memory, expected) CHECK_EQ(kernels_run ? (memory).to_vector()[0] : (expected), expected)

/// Made as another library would make it, in the strictest mode of capture.
class foreign_graph {
public:
  template <class Enqueue>
  foreign_graph(void* stream, Enqueue enqueue) : stream_(stream) {
    void* captured = nullptr;
    call_driver("cuStreamBeginCapture_v2", stream, 0);
    enqueue();
    call_driver("cuStreamEndCapture", stream, &captured);
    call_driver("cuGraphInstantiateWithFlags", &executable_, captured, 0ULL);
    call_driver("cuGraphDestroy", captured);
  }
  foreign_graph(const foreign_graph&) = delete;
  foreign_graph& operator=(const foreign_graph&) = delete;
  ~foreign_graph() { call_driver("cuGraphExecDestroy", executable_); }

  void run() const {
    call_driver("cuGraphLaunch", executable_, stream_);
    call_driver("cuStreamSynchronize", stream_);
  }

private:
  void* stream_;
  void* executable_ = nullptr;
};

void launches_replay(void* native) {
  auto x = gpu::buffer<int>::zeros(256);
  auto elsewhere = gpu::buffer<int>::zeros(256);
  const foreign_graph graph(native, [&] {
    gpu::launch_async(gpu::stream::wrap(native), bump, shape, x);
    gpu::launch_async(gpu::stream::wrap(native), add, shape, std::vector<int>(256, 10), x);
    const gpu::stream_scope scope(gpu::stream::wrap(native));
    gpu::launch(through_the_heap, shape, x, 3);
    gpu::parallel_for(256, [view = std::span<int>(x)](std::size_t i) { view[i] += 100; });
  });
  CHECK_FIRST(x, 0);
  // These would reuse the memory that holds the graph's copy of the vector.
  for (int round = 0; round < 16; ++round)
    gpu::launch(add, shape, std::vector<int>(256, 7), elsewhere);
  graph.run();
  graph.run();
  CHECK_FIRST(x, 224);
}

void a_graph_keeps_its_memory(void* native) {
  const gpu::stream wrapped = gpu::stream::wrap(native);
  auto result = gpu::buffer<int>::zeros(256);
  const int* temporary_address = nullptr;
  const foreign_graph graph(native, [&] {
    gpu::buffer<int> temporary(256);
    temporary_address = temporary.data();
    gpu::mem_set_async(temporary.data(), 1, temporary.size_bytes(), wrapped);
    gpu::mem_copy_async(result.data(), temporary.data(), temporary.size_bytes(), wrapped);
  });
  gpu::mem_trim();
  CHECK(gpu::buffer<int>(256).data() != temporary_address);
  graph.run();
  CHECK_EQ(result.to_vector()[0], 0x01010101);
}

void other_work_goes_on_meanwhile(void* native) {
  const gpu::stream wrapped = gpu::stream::wrap(native);
  auto x = gpu::buffer<int>::zeros(256);
  auto in_use = gpu::buffer<int>::zeros(256);
  const int* const in_use_address = in_use.data();
  gpu::launch_async(wrapped, write_late, {}, in_use, 13);
  const foreign_graph graph(native, [&] {
    const auto unrelated = [&] {
      auto own = gpu::buffer<int>::zeros(256);
      CHECK(own.data() != in_use_address);
      gpu::launch(bump, shape, own);
      CHECK_FIRST(own, 1);
    };
    in_use = {};
    unrelated();
    std::thread(unrelated).join();
    gpu::mem_trim();
    gpu::launch_async(wrapped, bump, shape, x);
  });
  graph.run();
  CHECK_FIRST(x, 1);
}

void branches_join(void* native) {
  const gpu::stream wrapped = gpu::stream::wrap(native);
  const gpu::stream side;
  auto x = gpu::buffer<int>::zeros(256);
  gpu::event before;
  before.record(side);
  gpu::event marker;
  const foreign_graph graph(native, [&] {
    wrapped.wait(before);
    const gpu::stream branch = wrapped.fork();
    gpu::launch_async(branch, write_late, {}, x, 5);
    wrapped.join(branch);
    marker.record(wrapped);
    side.wait(marker);
    gpu::launch_async(side, bump, shape, x);
    wrapped.join(side);
    CHECK_THROWS(gpu::error, "captured", marker.synchronize());
  });
  graph.run();
  CHECK_FIRST(x, 6);
  gpu::launch_async(side, bump, shape, x);
  side.synchronize();
  CHECK_FIRST(x, 7);
}

void refusals_leave_the_capture_valid(void* native) {
  const gpu::stream wrapped = gpu::stream::wrap(native);
  auto x = gpu::buffer<int>::zeros(256);
  const gpu::graph own([&] { gpu::launch(bump, shape, x); });
  const foreign_graph graph(native, [&] {
    const gpu::stream_scope scope(wrapped);
    std::vector<int> on_host(256);
    CHECK_THROWS(gpu::marshal_error, "in a graph", gpu::launch(bump, shape, on_host));
    CHECK_THROWS(gpu::error, "another library is capturing", wrapped.synchronize());
    CHECK_THROWS(gpu::error, "another library is capturing", wrapped.is_done());
    CHECK_THROWS(gpu::error, "another library is capturing", x.to_vector());
    CHECK_THROWS(gpu::error, "another library is capturing", x.copy_from(on_host));
    CHECK_THROWS(gpu::error, "another library is capturing", gpu::buffer<int>::zeros(1));
    CHECK_THROWS(gpu::error, "another library is capturing", own.run_async());
    CHECK_THROWS(gpu::error, "another library is capturing", gpu::current_device().synchronize());
    gpu::launch(bump, shape, x);
  });
  graph.run();
  CHECK_FIRST(x, 1);
}

void failures_of_a_replay_are_reported(void* native) {
  gpu::buffer<int> x(std::vector<int>(256, 1));
  const foreign_graph graph(native,
                            [&] { gpu::launch_async(gpu::stream::wrap(native), count_down, shape, x); });
  graph.run();
  gpu::stream::wrap(native).synchronize();
  if (!kernels_run)
    return;
  graph.run();
  CHECK_THROWS(gpu::kernel_error, "below zero", gpu::stream::wrap(native).synchronize());
  gpu::mem_set(x.data(), 0, x.size_bytes());
  graph.run();
  CHECK_THROWS(gpu::kernel_error, "below zero", gpu::current_device().synchronize());
}

void the_legacy_stream_waits_for_a_capture_to_end() {
  const gpu::stream legacy = gpu::stream::wrap(legacy_stream);
  auto x = gpu::buffer<int>::zeros(256);
  gpu::launch_async(legacy, bump, shape, x);
  const foreign_graph graph(per_thread_stream, [&] {
    CHECK_THROWS(gpu::error, "null stream", gpu::launch_async(legacy, bump, shape, x));
    CHECK_THROWS(gpu::error, "null stream", gpu::launch_async(gpu::stream::wrap(nullptr), bump, shape, x));
    const gpu::buffer<int> freed_during_the_capture(256);
    gpu::launch_async(gpu::stream::wrap(per_thread_stream), bump, shape, x);
  });
  graph.run();
  CHECK_FIRST(x, 2);
}

/// A fill follows each slow kernel, so that the stand-in has work to put off too.
void the_per_thread_stream_is_one_queue() {
  const gpu::stream wrapped = gpu::stream::wrap(per_thread_stream);
  const auto write_slowly = [&](gpu::buffer<int>& target, int byte) {
    gpu::launch_async(wrapped, write_late, {}, target, -1);
    gpu::mem_set_async(target.data(), byte, sizeof(int), wrapped);
  };
  gpu::buffer<int> freed(1000);
  gpu::buffer<int> next;
  write_slowly(freed, 1);
  std::thread([&] {
    freed = {};
    next = gpu::buffer<int>::zeros(1000);
  }).join();
  wrapped.synchronize();
  CHECK_EQ(next.to_vector()[0], 0);

  std::thread([&] { write_slowly(next, 2); }).join();
  wrapped.synchronize();
  CHECK_EQ(next.to_vector()[0], 0x02020202);

  write_slowly(next, 3);
  std::thread([&] {
    gpu::mem_set_async(next.data(), 4, 1, wrapped);
    call_driver("cuStreamSynchronize", per_thread_stream);
  }).join();
  CHECK_EQ(next.to_vector()[0], 0x03030304);
}

int main(int count, char**) {
  kernels_run = count == 1;
  call_driver("cuCtxSetCurrent", gpu::current_device().native_handle());
  void* native = nullptr;
  call_driver("cuStreamCreateWithPriority", &native, 1U, 0);
  launches_replay(native);
  a_graph_keeps_its_memory(native);
  other_work_goes_on_meanwhile(native);
  branches_join(native);
  refusals_leave_the_capture_valid(native);
  failures_of_a_replay_are_reported(native);
  the_legacy_stream_waits_for_a_capture_to_end();
  the_per_thread_stream_is_one_queue();
}
