// A thread that outgrows its stack fails with a kernel_error that names the setting, and the device stays usable.
// RUN: %kernelc %s -o %t
// RUN: %run %t
// RUN: %run env KERNELC_STACK=96K %t large
// RUN: %kernelc -g %s -o %t.debug
// RUN: %cpu %t.debug
//
// Allocations of a constant size must not become part of a GPU's frames.
// RUN: %kernelc --emit=ptx %s -o - | FileCheck %s --implicit-check-not='[16000000]'
// CHECK: .entry call_repeated_alloca(
// CHECK-NOT: .entry
// CHECK: alloca.u64
#include "check.hpp"

#include <kernelc/device.hpp>
#include <kernelc/graph.hpp>
#include <kernelc/kernelc.hpp>

#include <alloca.h>
#include <pthread.h>

#include <array>
#include <string>
#include <vector>

namespace gpu = kernelc;

// NOLINTBEGIN(misc-no-recursion)
unsigned descend(unsigned depth) { return depth == 0 ? 1 : descend(depth - 1) * 3 % 1000 + depth; }
constexpr int line_of_descend = __LINE__ - 1;

struct step {
  virtual ~step() = default;
  virtual unsigned go(unsigned depth) const = 0;
  const step* other = nullptr;
};
template <unsigned Factor>
struct scaling_step : step {
  unsigned go(unsigned depth) const override { return depth == 0 ? 1 : other->go(depth - 1) * Factor % 1000; }
};

/// Writes all of the array, so that one which does not fit would fault.
[[gnu::noinline]] unsigned fill(unsigned* values, std::size_t count, unsigned seed) {
  for (std::size_t i = 0; i < count; ++i)
    values[i] = seed + static_cast<unsigned>(i);
  return values[seed % count];
}

template <std::size_t Count>
[[gnu::noinline]] unsigned with_array(unsigned seed) {
  std::array<unsigned, Count> values;
  return fill(values.data(), Count, seed);
}

unsigned large_frames(unsigned depth) {
  std::array<unsigned, 200> values;
  fill(values.data(), values.size(), depth);
  return depth == 0 ? 0 : large_frames(depth - 1) % 1000 + values[depth % 200];
}

unsigned large_leaves(unsigned depth) {
  const unsigned own = with_array<1500>(depth);
  return depth == 0 ? own : large_leaves(depth - 1) % 1000 + own;
}

/// Keeps more values across its call than there are registers.
unsigned many_values(unsigned depth) {
  std::array<unsigned, 320> values;
  fill(values.data(), values.size(), depth);
  std::array<unsigned, 320> kept;
#pragma unroll
  for (std::size_t i = 0; i < kept.size(); ++i)
    kept[i] = values[i] * values[i];
  unsigned result = fill(values.data(), values.size(), depth == 0 ? 0 : many_values(depth - 1));
#pragma unroll
  for (const unsigned value : kept)
    result = result * 3 ^ value;
  return result;
}
// NOLINTEND(misc-no-recursion)

unsigned run_time_array(unsigned count) {
#pragma clang diagnostic ignored "-Wvla-cxx-extension"
  unsigned values[count]; // NOLINT(modernize-avoid-c-arrays)
  return fill(values, count, 7);
}

/// Each round gets new memory, so the first round's keeps its values.
unsigned repeated_alloca(unsigned rounds) {
  const unsigned* first = nullptr;
  unsigned total = 0;
  for (unsigned round = 0; round < rounds; ++round) {
    auto* values = static_cast<unsigned*>(alloca(16 * sizeof(unsigned)));
    total += fill(values, 16, round);
    first = first != nullptr ? first : values;
    total += first[1];
  }
  return total;
}

unsigned virtual_pair(unsigned depth) {
  scaling_step<3> first;
  scaling_step<7> second;
  first.other = &second;
  second.other = &first;
  return first.go(depth);
}

template <unsigned (*Function)(unsigned)>
[[kernel]] void call(unsigned& result, unsigned size) {
  result = Function(size);
}

[[kernel]] void between_barriers(std::span<unsigned> results, unsigned depth) {
  gpu::sync_threads();
  results[gpu::global_id()] = descend(gpu::global_id() == 70 ? depth : 5);
  gpu::sync_threads();
}

/// Its own variables do not count against the stack.
[[kernel]] void with_large_variables(unsigned& result, unsigned depth) {
  std::array<unsigned, 4000> values;
  result = fill(values.data(), values.size(), 1) + descend(depth);
}

template <unsigned (*Function)(unsigned)>
void check_fits(unsigned size) {
  unsigned result = 0;
  gpu::launch(call<Function>, {}, result, size);
  CHECK_EQ(result, Function(size));
}

template <unsigned (*Function)(unsigned)>
void check_overflows(unsigned size) {
  unsigned result = 13;
  CHECK_THROWS(gpu::kernel_error, "KERNELC_STACK", gpu::launch(call<Function>, {}, result, size));
  CHECK_EQ(result, 13U);
}

constexpr unsigned too_deep = 10'000'000;

/// The stacks are first put back, so that they are no larger than this kernel has asked for.
template <unsigned (*Function)(unsigned)>
void check_limit(unsigned fitting, unsigned excessive = too_deep) {
  gpu::mem_trim();
  check_overflows<Function>(excessive);
  check_fits<Function>(fitting);
}

void every_way_to_outgrow_the_stack_is_checked() {
  check_limit<descend>(100);
  check_limit<virtual_pair>(50);
  check_limit<large_frames>(50);
  check_limit<large_leaves>(10);
  check_limit<many_values>(10);
  check_limit<run_time_array>(1500, 4000);
  check_overflows<run_time_array>(~0U);
  check_limit<repeated_alloca>(50);
  check_overflows<with_array<4'000'000>>(1);

  unsigned result = 0;
  gpu::mem_trim();
  CHECK_THROWS(gpu::kernel_error, "stack overflow", gpu::launch(with_large_variables, {}, result, too_deep));
  gpu::launch(with_large_variables, {}, result, 100U);
  CHECK_EQ(result, 2 + descend(100));
}

void the_error_says_where() {
  std::vector<unsigned> results(128);
  const std::string place =
      "block (1, 0, 0), thread (6, 0, 0), at " __FILE__ ":" + std::to_string(line_of_descend);
  CHECK_THROWS(gpu::kernel_error, place.c_str(), gpu::launch(between_barriers, {2, 64}, results, too_deep));
  gpu::launch(between_barriers, {2, 64}, results, 50U);
  CHECK_EQ(results[70], descend(50));
}

void the_callers_stack_does_not_matter() {
  pthread_attr_t small_stack{};
  pthread_attr_init(&small_stack);
  pthread_attr_setstacksize(&small_stack, std::size_t{128} << 10);
  pthread_t thread{};
  const auto overflow = [](void*) -> void* { return check_overflows<large_frames>(too_deep), nullptr; };
  CHECK_EQ(pthread_create(&thread, &small_stack, overflow, nullptr), 0);
  pthread_join(thread, nullptr);
}

void trimming_spares_the_stacks_of_a_graph() {
  auto results = gpu::buffer<unsigned>::zeros(128);
  gpu::mem_trim();
  {
    const gpu::graph deep([&] { gpu::launch(between_barriers, {2, 64}, results, 100U); });
    gpu::mem_trim();
    deep.run();
    CHECK_EQ(results.to_vector()[70], descend(100));
  }
  if (const gpu::device device = gpu::current_device(); device.kind() == gpu::device_kind::cuda) {
    const auto threads = static_cast<std::size_t>(device.properties().multiprocessors) * 1024;
    CHECK(gpu::mem_trim() > threads * 7 * 1024);
  }
}

int main(int count, char**) {
  if (count > 1) {
    check_limit<descend>(1000);
    check_limit<run_time_array>(20'000, 30'000);
    return 0;
  }
  every_way_to_outgrow_the_stack_is_checked();
  the_error_says_where();
  the_callers_stack_does_not_matter();
  trimming_spares_the_stacks_of_a_graph();
}
