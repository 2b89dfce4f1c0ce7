// `--report` says what a launch then does.
// RUN: %kernelc --report %s -o %t 2>&1 | FileCheck %s
// RUN: %run %t
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <span>
#include <vector>

namespace gpu = kernelc;

namespace {

using values = std::vector<int>;
const gpu::config one_thread{.grid = 1, .block = 1};
constexpr std::size_t count = 1000;

/// Checks how many arrays of `count` elements a launch moves each way.
template <class Launch>
void check_moves(std::size_t up, std::size_t back, Launch launch) {
  const gpu::statistics before = gpu::stats();
  launch();
  CHECK_EQ((gpu::stats().bytes_to_device - before.bytes_to_device) / (count * sizeof(int)), up);
  CHECK_EQ((gpu::stats().bytes_from_device - before.bytes_from_device) / (count * sizeof(int)), back);
}

// CHECK-LABEL: kernel {{.*}}measure
// CHECK-NEXT: measured ({{.*}}): nothing is copied; the kernel gets 16 of its bytes by value
// CHECK-NEXT: unused ({{.*}}): nothing is copied{{$}}
// CHECK-NEXT: scale (int): by value, 4 bytes
// CHECK-NEXT: result ({{.*}}): to the device and back; result{{$}}
[[kernel]] void measure(const values& measured, values& unused, int scale, std::size_t& result) {
  static_cast<void>(unused);
  result = measured.size() * scale;
}

struct stage {
  values input = values(count);
  values output = values(count);
  values spare = values(count);
};

// CHECK-LABEL: kernel {{.*}}step
// CHECK-NEXT: state ({{.*}}): to the device and back; state.output[]; and to the device only: state.input[]{{$}}
// CHECK-NEXT: weights ({{.*}}): to the device only; weights[] (device memory passes as it is)
// CHECK-NEXT: offsets ({{.*}}): already on the device
[[kernel]] void step(stage& state, std::span<int> weights, const gpu::buffer<int>& offsets) {
  const std::size_t i = gpu::global_id();
  state.output[i] = (state.input[i] * weights[i]) + offsets[i];
}

// CHECK-LABEL: kernel {{.*}}copy_rows
// CHECK-NEXT: from ({{.*}}): to the device only; from[], all that from[] leads to{{$}}
// CHECK-NEXT: to ({{.*}}): to the device and back; all that to[] leads to; and to the device only: to[]{{$}}
[[kernel]] void copy_rows(const std::vector<values>& from, std::vector<values>& to) {
  to[gpu::global_id()][0] = from[gpu::global_id()][0];
}

} // namespace

int main() {
  values first(count);
  values second(count);
  std::size_t result = 0;
  check_moves(0, 0, [&] { gpu::launch(measure, one_thread, first, second, 2, result); });
  CHECK_EQ(result, 2 * count);

  stage state;
  const auto offsets = gpu::buffer<int>::zeros(count);
  check_moves(3, 1, [&] { gpu::launch(step, one_thread, state, first, offsets); });

  const std::vector<values> from(3, first);
  std::vector<values> to(2, first);
  check_moves(5, 2, [&] { gpu::launch(copy_rows, one_thread, from, to); });
}
