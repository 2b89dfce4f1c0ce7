// The ways in which libraries report a failure. None stops the build, and each is a kernel_error.
// RUN: %kernelc %s -o %t
// RUN: %run %t 2> errors && FileCheck %s < errors
// RUN: not %kernelc -DGOES_ON -c %s 2>&1 | FileCheck %s --check-prefix=GOES-ON
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <execinfo.h>

#include <csignal>
#include <iostream>
#include <sstream>
#include <stdexcept>

namespace gpu = kernelc;

void log_error(const char* message) { std::cerr << message << '\n'; }

template <class... Parts>
std::string join(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

struct fatal_message {
  [[noreturn]] ~fatal_message() {
    log_error(text.str().c_str());
    std::abort();
  }
  std::ostringstream text;
};

void reject(const std::string& why) { throw std::invalid_argument(why); } // Not marked [[noreturn]].

std::string describe(int depth) {
  if (depth > 100)
    return join(depth);
  return depth == 0 ? "bottom" : describe(depth - 1);
}

[[kernel]] void fail(int how, int& survivors) {
  if (how == 1) {
    log_error("bad");
    std::abort();
  }
  if (how == 2)
    throw std::runtime_error(join("bad ", how));
  if (how == 3)
    fatal_message().text << "bad " << how;
  if (how == 4)
    reject(join(how));
  if (how == 5)
    reject(describe(how));
  if (how == 6) {
    // CHECK: before the backtrace
    std::fputs("before the backtrace\n", stderr);
    void* frames[8];
    backtrace_symbols_fd(frames, backtrace(frames, 8), 2);
    std::abort();
  }
  if (how == 7)
    std::raise(SIGTRAP);
  if (how == 8)
    asm volatile("int3");
  if (how == 9)
    asm volatile("int $3");
#ifdef GOES_ON
  // GOES-ON: failure_paths.cpp:18:{{.*}} error: streams and files are not available in device code
  if (how == 10)
    log_error("only a warning");
#endif
  ++survivors;
}

int main() {
  int survivors = 0;
  const auto run = [&](int how) { gpu::launch(fail, {}, how, survivors); };
  for (int how = 1; how <= 4; ++how)
    CHECK_THROWS(gpu::kernel_error, "its message is lost, since it is written with a stream", run(how));
  CHECK_THROWS(gpu::kernel_error, "std::invalid_argument: bottom", run(5));
  CHECK_THROWS(gpu::kernel_error,
               "failure_paths.cpp:60: the code failed, and would have gone on to use 'backtrace'", run(6));
  CHECK_THROWS(gpu::kernel_error, "raise(5) was called", run(7));
  CHECK_THROWS(gpu::kernel_error, "trap", run(8));
  CHECK_THROWS(gpu::kernel_error, "trap", run(9));
  run(0);
  CHECK_EQ(survivors, 1);
}
