// A trace stays valid JSON whatever a kernel is called and however many processes write it.
// The folder's name, which the lambda's type holds, has a quote, a backslash, a tab, good UTF-8 and bad.
// RUN: folder=$(printf 'a"b\\c\td\303\251\377\355\240\200') && mkdir "$folder" && cp %s "$folder/main.cpp"
// RUN: %kernelc "$folder/main.cpp" -o %t
// UNSUPPORTED: bundle
//
// Each process starts the next, and launches before and after that.
// RUN: %cpu env KERNELC_TRACE="$folder/trace.json" %t 3
// RUN: %python %S/Inputs/count_events.py "$folder/trace.json" | FileCheck %s --check-prefix=SHARED
// SHARED: 3 processes: 0 compile, 120 kernel
// SHARED: a\"b{{.+}}c\td\u00e9\ufffd\ufffd\ufffd\ufffd/main.cpp
//
// A later run starts afresh. Only a launch that had to wait for code has a compile event.
// RUN: env KERNELC_DEVICE=cuda LD_LIBRARY_PATH=%fake_driver KERNELC_TRACE="$folder/trace.json" %t 1
// RUN: %python %S/Inputs/count_events.py "$folder/trace.json" | FileCheck %s --check-prefix=AFRESH
// AFRESH: 1 processes: 1 compile, 40 kernel
// RUN: env KERNELC_DEVICE=cuda LD_LIBRARY_PATH=%fake_driver KERNELC_TRACE=1 %t 1 2>&1 | FileCheck %s --check-prefix=LINE
// LINE: entry), and {{[0-9.]+}} ms to compile and load
// LINE-NOT: compile
//
// A file that cannot grow keeps the launches that fitted.
// RUN: (trap '' XFSZ; ulimit -f 2; %cpu env KERNELC_TRACE=full.json %t 1 2>&1 | cat > full.err)
// RUN: %python %S/Inputs/count_events.py full.json | cat - full.err | FileCheck %s --check-prefix=FULL
// FULL: 1 processes: 0 compile, {{[1-9]}} kernel
// FULL: launches are missing from full.json: File too large
#include <kernelc/kernelc.hpp>

#include <cstdlib>
#include <string>
#include <thread>

void launch_ten() {
  for (int round = 0; round < 10; ++round)
    kernelc::parallel_for(1, [](std::size_t) {});
}

void launch_on_two_threads() {
  launch_ten();
  std::thread(launch_ten).join();
}

int main(int, char** arguments) {
  launch_on_two_threads();
  const int others = std::stoi(arguments[1]) - 1;
  const std::string next = "'" + std::string(arguments[0]) + "' " + std::to_string(others);
  const std::jthread meanwhile(launch_on_two_threads);
  return others == 0 ? 0 : std::system(next.c_str()); // NOLINT(cert-env33-c,concurrency-mt-unsafe)
}
