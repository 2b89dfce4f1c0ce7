// A trace ends with each kernel's totals, and names the remedy for data that went up again and again.
// NOT SANITIZED: it forks, and then does not end under compute-sanitizer.
// RUN: %kernelc -c %s -o %t.o && %kernelc %t.o -o %t && %kernelc --track-memory %t.o -o %t.tracked
// RUN: %run env KERNELC_TRACE=1 %t 2>&1 | grep -v ' entry)' > %t.out
// RUN: FileCheck %s --check-prefix=ARRAY < %t.out && FileCheck %s --check-prefix=MAP < %t.out
// RUN: FileCheck %s --check-prefix=QUIET < %t.out && test $(grep -c 'again and again' %t.out) = 2
// RUN: %cpu env KERNELC_TRACE=%t.json %t 2>&1 | FileCheck %s --check-prefix=ARRAY
// RUN: %cpu %t 2> %t.err && test ! -s %t.err
// RUN: %cpu env KERNELC_TRACE=1 %t.tracked static 2>&1 | FileCheck %s --check-prefix=TRACKED --implicit-check-not='same arrays'
#include <kernelc/kernelc.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <map>
#include <vector>

enum use {
  same_array,
  same_map,
  fresh_arrays,
  fresh_maps,
  small_array,
  only_twice,
  only_written,
  on_device,
  static_array
};

template <use>
[[kernel]] void bump(std::span<int> values) {
  ++values[kernelc::global_id()];
}

template <use>
[[kernel]] void look_up(const std::map<int, int>& table, int& found) {
  found = static_cast<int>(table.count(found));
}

int main(int count, char**) {
  std::map<int, int> table;
  for (int key = 0; key < 500; ++key)
    table[key] = key;
  std::vector<int> values(50'000), small(1000), rare(50'000), output(50'000);
  std::vector<std::vector<int>> arrays(5, values);
  const std::vector<std::map<int, int>> tables(5, table);
  auto kept = kernelc::buffer<int>::zeros(50'000);
  int found = 0;

  // ARRAY: summary of bump<same_array>: 5 launches; 100{{....}} bytes sent in {{.*}} ms running, 1000000 bytes returned
  // ARRAY-NEXT: the same arrays went up again and again (800000 bytes after the first time){{.*}} --track-memory
  // MAP: summary of look_up<same_map>: 5 launches
  // MAP-NEXT: the same structure of pointers {{.*}} kernelc::resident
  // QUIET-COUNT-8: summary of
  // QUIET-NOT: summary of
  for (std::size_t step = 0; step < 5; ++step) {
    kernelc::launch(bump<same_array>, {}, values);
    kernelc::launch(look_up<same_map>, {}, table, found);
    kernelc::launch(bump<fresh_arrays>, {}, arrays[step]);
    kernelc::launch(look_up<fresh_maps>, {}, tables[step], found);
    kernelc::launch(bump<small_array>, {}, small);
    kernelc::launch(bump<only_written>, {}, kernelc::out(output));
    kernelc::launch(bump<on_device>, {}, kept);
    if (step < 2)
      kernelc::launch(bump<only_twice>, {}, rare);
  }

  // With the option, only what it cannot track is sent again.
  // TRACKED: summary of bump<static_array>
  // TRACKED-NEXT: same arrays {{.*}} keep them in a kernelc::buffer
  static std::array<int, 50'000> outside_heap;
  for (int step = 0; step < 5 && count > 1; ++step)
    kernelc::launch(bump<static_array>, {}, outside_heap);

  // A child does not repeat its parent's summary.
  if (fork() == 0)
    std::exit(0); // NOLINT(concurrency-mt-unsafe)
  wait(nullptr);
}
