// Buffers, untyped and pinned memory, and the device's description.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/device.hpp>
#include <kernelc/kernelc.hpp>
#include <kernelc/occupancy.hpp>

#include <list>
#include <numeric>

namespace gpu = kernelc;
using ints = std::vector<int>;

[[kernel]] void add(std::span<int> values, int amount) {
  if (gpu::global_id() < values.size())
    values[gpu::global_id()] += amount;
}

[[kernel]] void reverse_through_shared(std::span<int> values) {
  const std::span<int> staged = gpu::dynamic_shared<int>();
  for (std::size_t i = gpu::thread_idx().x; i < staged.size(); i += gpu::block_dim().x)
    staged[i] = values[i];
  gpu::sync_threads();
  for (std::size_t i = gpu::thread_idx().x; i < staged.size(); i += gpu::block_dim().x)
    values[i] = staged[staged.size() - 1 - i];
}

void buffers_own_and_share() {
  gpu::buffer<int> whole(std::list{1, 2, 3, 4});
  const gpu::buffer<int> copy = whole.clone();
  gpu::buffer<int> middle = whole.slice(1, 2);
  gpu::launch(add, gpu::cover(2), middle, 10);
  CHECK(whole.to_vector() == ints({1, 12, 13, 4}));
  CHECK(copy.to_vector() == ints({1, 2, 3, 4}));
  whole = {};
  whole = gpu::buffer<int>::zeros(4);
  CHECK(middle.to_vector() == ints({12, 13}));
  CHECK_THROWS(gpu::error, "do not fit", whole.slice(3, 2));
  CHECK_THROWS(gpu::error, "size mismatch", whole.copy_from(ints(3)));
  CHECK_THROWS(gpu::error, "does not start", middle.release());
  CHECK(gpu::buffer<int>(0).to_vector().empty());

  int* loose = whole.release();
  gpu::buffer<int>::borrow(loose + 2, 2).copy_from({7, 8});
  CHECK(gpu::buffer<int>::adopt(loose, 4).to_vector() == ints({0, 0, 7, 8}));
  CHECK_THROWS(gpu::error, "already freed", gpu::mem_free(loose));

  struct alignas(4096) page {
    char first;
  };
  CHECK_EQ(reinterpret_cast<std::uintptr_t>(gpu::buffer<page>(3).data()) % 4096, 0);
}

void copies_go_in_every_direction() {
  for (const std::size_t count : {5, 100'003, 13'000'001}) {
    ints values(count);
    std::iota(values.begin(), values.end(), 0);
    const std::size_t bytes = count * sizeof(int);
    const gpu::statistics before = gpu::stats();
    auto* first = static_cast<int*>(gpu::mem_alloc(bytes));
    gpu::buffer<int> second(count);
    gpu::mem_copy_async(first, values.data(), bytes, gpu::current_stream());
    gpu::mem_copy(second.data(), first, bytes);
    CHECK(second.to_vector() == values);
    CHECK_EQ(gpu::stats().bytes_to_device - before.bytes_to_device, bytes);
    CHECK_EQ(gpu::stats().bytes_from_device - before.bytes_from_device, bytes);
    CHECK_EQ(gpu::stats().transfers - before.transfers, 2);

    second.copy_from(values);
    CHECK(second.to_vector() == values);

    gpu::mem_copy(first + 1, first, bytes - sizeof(int));
    gpu::mem_set(first, 0xff, sizeof(int));
    gpu::mem_copy(values.data(), first, bytes);
    for (std::size_t i = 0; i < count; ++i)
      CHECK_EQ(values[i], static_cast<int>(i) - 1);
    CHECK_THROWS(gpu::error, "overrun", gpu::mem_set(first + 1, 0, bytes));
    gpu::mem_free(first);
  }
}

void stream_ordered_calls_follow_one_another() {
  const gpu::stream work;
  std::vector<int, gpu::pinned_allocator<int>> pinned(1000, 1);
  ints pageable(500, 2);
  auto* memory = static_cast<int*>(gpu::mem_alloc_async(4000, work));
  gpu::mem_copy_async(memory, pinned.data(), 4000, work);
  gpu::mem_copy_async(memory, pageable.data(), 2000, work);
  pageable.assign(500, 99);
  gpu::mem_set_async(memory, 0, 4, work);
  gpu::launch_async(work, add, gpu::cover(1000), std::span(memory, 1000), 10);
  gpu::mem_copy_async(pinned.data(), memory, 4000, work);
  gpu::mem_free_async(memory, work);
  work.synchronize();
  CHECK(pinned[0] == 10 && pinned[499] == 12 && pinned[500] == 11);
}

void untyped_pinned_memory() {
  auto* pinned = static_cast<int*>(gpu::mem_alloc_pinned(1000 * sizeof(int)));
  CHECK_EQ(reinterpret_cast<std::uintptr_t>(pinned) % 256, 0);
  gpu::mem_set(pinned, 0, 4000); // Ordinary host memory would be refused.
  gpu::launch(add, gpu::cover(1000), std::span(pinned, 1000), 3);
  CHECK_EQ(pinned[999], 3);
  gpu::mem_free(pinned);
  CHECK_THROWS(gpu::error, "already freed", gpu::mem_free(pinned));
  CHECK(gpu::mem_alloc_pinned(0) == nullptr);
  CHECK_THROWS(gpu::out_of_memory, "", gpu::mem_alloc_pinned(std::size_t{1} << 50));
}

void attributes_have_names_and_numbers() {
  const gpu::device device = gpu::current_device();
  CHECK_EQ(device.attribute("warp_size"), 32);
  CHECK_EQ(device.attribute("CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y"), 65535);
  CHECK_EQ(device.attribute(16), device.properties().multiprocessors);
  CHECK_THROWS(gpu::error, "no device attribute is named 'warp'", device.attribute("warp"));
  CHECK_THROWS(gpu::error, "has no attribute 9999", device.attribute(9999));
  CHECK_THROWS(gpu::error, "has no attribute -1", device.attribute(-1));
  if (device.kind() == gpu::device_kind::cuda)
    CHECK(device.attribute("global_memory_bus_width") >= 32);
  else
    CHECK_THROWS(gpu::error, "cpu has no attribute 33 (PCI_BUS_ID)", device.attribute("pci_bus_id"));
}

void bad_requests_leave_the_device_usable() {
  CHECK_THROWS(gpu::out_of_memory, "bytes on", gpu::mem_alloc(std::size_t{1} << 50));
  CHECK_THROWS(gpu::out_of_memory, "bytes on", gpu::mem_alloc(~std::size_t{0}));
  CHECK_THROWS(gpu::error, "overflows", gpu::buffer<double>{std::size_t{1} << 62});
  ints values(15'000);
  CHECK_THROWS(gpu::launch_error, "0 threads", gpu::launch(add, gpu::cover(5, 0), values, 1));
  CHECK_THROWS(gpu::launch_error, "1056 threads",
               gpu::launch(add, {.grid = 1, .block = {32, 33}}, values, 1));
  CHECK_THROWS(gpu::launch_error, "negative", gpu::launch(add, gpu::cover(-1), values, 1));
  CHECK_THROWS(gpu::launch_error, "32 bits",
               gpu::launch(add, {.grid = (1L << 32) + 1, .block = 1}, values, 1));
  CHECK_THROWS(gpu::launch_error, "65535", gpu::launch(add, {.grid = {1, 65536}, .block = 1}, values, 1));
  CHECK_THROWS(gpu::launch_error, "shared", gpu::launch(add, {.shared_bytes = 1 << 20}, values, 1));
  CHECK_THROWS(gpu::error, "on the host", gpu::global_id());
  gpu::launch(add, gpu::cover(0), values, 1);

  std::iota(values.begin(), values.end(), 0);
  gpu::launch(reverse_through_shared, {.grid = 1, .block = 100, .shared_bytes = 60'000}, values);
  CHECK(values.front() == 14'999 && values.back() == 0);
}

void the_device_describes_itself() {
  const gpu::device device = gpu::current_device();
  CHECK(device.index() < gpu::device_count() && !device.name().empty());
  CHECK_EQ(device.compute_capability() >= 75, device.kind() == gpu::device_kind::cuda);
  CHECK(gpu::occupancy(add, 256).blocks_per_device >= device.properties().multiprocessors);
  gpu::profiler_start();
  gpu::profiler_stop();

  gpu::mem_trim();
  const gpu::memory_info before = device.memory();
  CHECK(before.cached == 0 && before.free <= before.total);
  const gpu::buffer<char> held(1 << 20);
  CHECK_EQ(device.memory().used - before.used, 1 << 20);
}

int main() {
  buffers_own_and_share();
  copies_go_in_every_direction();
  stream_ordered_calls_follow_one_another();
  untyped_pinned_memory();
  attributes_have_names_and_numbers();
  bad_requests_leave_the_device_usable();
  the_device_describes_itself();
}
