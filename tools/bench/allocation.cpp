// Host code that allocates many small objects. It is built with and without --track-memory.
#include "measure.hpp"

#include <map>
#include <memory>
#include <thread>

namespace {

using namespace bench;

const int count = quick ? 1000 : 50'000;

/// Builds and drops a tree of strings.
void fill_map() {
  std::map<unsigned, std::string> names;
  for (int i = 0; i < count; ++i)
    names.emplace(unsigned(i) * 2654435761U, std::string(20 + i % 40, 'x'));
  require(names.size() == std::size_t(count), "map");
}

/// Does next to nothing but allocate and free.
void churn() {
  std::vector<std::unique_ptr<char[]>> live(1024);
  unsigned state = 1;
  for (int i = 0; i < 20 * count; ++i) {
    state = state * 1664525 + 1013904223;
    std::unique_ptr<char[]>& slot = live[state >> 22];
    if (slot && slot[0] != 1)
      require(false, "churn");
    slot.reset(new char[8 + (state >> 8) % 248]);
    slot[0] = 1;
  }
}

double time_on_threads(int thread_count, void (*work)()) {
  return steady_seconds(7, [&] {
    std::vector<std::jthread> threads;
    for (int i = 0; i < thread_count; ++i)
      threads.emplace_back(work);
  });
}

} // namespace

int main() {
  for (const int threads : {1, 8}) {
    report("map." + std::to_string(threads), time_on_threads(threads, fill_map));
    report("churn." + std::to_string(threads), time_on_threads(threads, churn));
  }
}
