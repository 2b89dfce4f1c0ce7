// A child forked before the first use has a device of its own. One forked later is told why it has none.
// NOT SANITIZED: a forked child crashes under compute-sanitizer.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <vector>

namespace gpu = kernelc;

void double_all() {
  std::vector<int> x(100'000, 21);
  gpu::parallel_for(x.size(), [&](std::size_t i) { x[i] *= 2; });
  CHECK(x == std::vector<int>(x.size(), 42));
}

template <class Body>
void in_child(Body body) {
  const pid_t child = fork();
  CHECK(child >= 0);
  if (child == 0) {
    body();
    std::exit(0); // With the exit handlers, which must not wait for the parent's threads.
  }
  int status = -1;
  CHECK_EQ(waitpid(child, &status, 0), child);
  CHECK_EQ(status, 0);
}

int main() {
  in_child(double_all);
  double_all();
  static gpu::buffer<int> inherited(std::vector{1, 2, 3});
  static const gpu::stream queue;
  in_child([] {
    CHECK_THROWS(gpu::driver_error, "fork", double_all());
    CHECK_THROWS(gpu::driver_error, "fork", gpu::buffer<int>(10));
    CHECK_THROWS(gpu::driver_error, "fork", inherited.to_vector());
    CHECK_THROWS(gpu::driver_error, "fork", queue.synchronize());
  });
  double_all();
  CHECK(inherited.to_vector() == std::vector{1, 2, 3});
}
