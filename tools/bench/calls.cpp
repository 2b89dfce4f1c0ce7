// What launches, transfers, reductions and graphs cost the host. calls.cu is the twin.
#include "calls.hpp"
#include "resident_memory.hpp"

#include <kernelc/graph.hpp>
#include <kernelc/kernelc.hpp>

#include <functional>
#include <new>

namespace gpu = kernelc;

namespace {

thread_local std::size_t allocations = 0;

[[kernel]] void add_spans(std::span<const float> x, std::span<float> y) {
  const std::size_t i = gpu::global_id();
  if (i < y.size())
    y[i] += x[i];
}

[[kernel]] void add_vectors(const std::vector<float>& x, std::vector<float>& y) {
  const std::size_t i = gpu::global_id();
  if (i < y.size())
    y[i] += x[i];
}

[[kernel]] void twice(std::vector<std::vector<float>>& rows, std::size_t length) {
  const std::size_t i = gpu::global_id();
  if (i < rows.size() * length)
    rows[i / length][i % length] *= 2;
}

void time_device_calls() {
  const gpu::buffer<float> x(std::vector<float>(bench::small_count, 1));
  auto y = gpu::buffer<float>::zeros(x.size());
  gpu::stream stream;
  const gpu::stream_scope scope(stream);
  const auto enqueue = [&] {
    gpu::launch_async(gpu::current_stream(), add_spans, gpu::cover(y.size()), x, y);
  };
  const auto wait = [&] { stream.synchronize(); };

  const gpu::graph graph([&] {
    for (int i = 0; i < bench::graph_length; ++i)
      enqueue();
  });
  const auto replay = [&] { graph.run(); };
  replay();
  bench::require(y.to_vector().back() == bench::graph_length, "graph");
  bench::report("graph", bench::steady_seconds(501, replay));

  // The first launches are timed and specialised, which allocates.
  for (int round = 0; round < 20; ++round) {
    for (int i = 0; i < bench::enqueue_batch; ++i)
      enqueue();
    wait();
  }
  const std::size_t before = allocations;
  for (int i = 0; i < bench::enqueue_batch; ++i)
    enqueue();
  const std::size_t made = allocations - before;
  bench::report("enqueue.allocations", static_cast<double>(made) / bench::enqueue_batch);
  wait();
}

void add(const std::vector<float>& x, std::vector<float>& y) {
  gpu::launch(add_vectors, gpu::cover(y.size()), x, y);
}

void measure_staging() {
  const std::vector<float> x(bench::large_count, 1);
  std::vector<float> y(x.size(), 1);
  bench::report("large.staging", bench::peak_bytes_added([&] { add(x, y); }));
}

void time_transform_reduce() {
  gpu::buffer<float> values(bench::reduced_count);
  gpu::mem_set(values.data(), bench::reduced_byte, values.size_bytes());
  bench::time_reduction([&] {
    return gpu::transform_reduce(values.size(), 0.0F, std::plus<>(),
                                 [&](std::size_t i) { return values[i]; });
  });
}

void time_rows() {
  const std::uint64_t before = gpu::stats().transfers;
  int calls = 0;
  bench::time_rows(9, [&](std::vector<std::vector<float>>& rows) {
    gpu::launch(twice, gpu::cover(rows.size() * bench::row_length), rows, bench::row_length);
    ++calls;
  });
  bench::report("rows.transfers", static_cast<double>(gpu::stats().transfers - before) / calls);
}

} // namespace

void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes))
    return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

int main() {
  time_device_calls();
  bench::time_addition("small", bench::small_count, 501, add);
  measure_staging();
  bench::time_addition("large", bench::large_count, 7, add);
  time_transform_reduce();
  time_rows();
}
