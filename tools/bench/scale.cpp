// usage: scale rows|list|map|chain COUNT
// The time, host memory and transfers for COUNT objects to go to the device and back. Each measurement has a
// process to itself, so that no pool has been filled by an earlier one.
#include "measure.hpp"
#include "resident_memory.hpp"

#include <kernelc/kernelc.hpp>

#include <list>
#include <map>
#include <memory>

namespace gpu = kernelc;

namespace {

struct chain_link {
  int value = 0;
  std::unique_ptr<chain_link> next;
};

// Writing one element makes the whole structure come back, while the kernel itself takes no time.
int& first(std::vector<std::vector<int>>& rows) { return rows[0][0]; }
int& first(std::list<int>& list) { return list.front(); }
int& first(std::map<int, int>& map) { return map.begin()->second; }
int& first(chain_link& chain) { return chain.next->value; }

template <class T>
[[kernel]] void touch(T& data) {
  ++first(data);
}

template <class T>
void measure(T& data) {
  int launches = 0;
  const auto there_and_back = [&] {
    gpu::launch(touch<T>, gpu::cover(1, 1), data);
    ++launches;
  };
  bench::report("bytes", bench::peak_bytes_added(there_and_back));
  const std::uint64_t before = gpu::stats().transfers;
  there_and_back();
  bench::report("transfers", static_cast<double>(gpu::stats().transfers - before));
  bench::report("seconds", bench::median(3, [&] { return bench::seconds(there_and_back); }));
  bench::require(first(data) == launches, "scale");
}

void measure_chain(int count) {
  chain_link chain;
  chain_link* last = &chain;
  for (int i = 0; i < count; ++i)
    last = (last->next = std::make_unique<chain_link>()).get();
  measure(chain);
  // The destructor would recurse once for each link.
  while (chain.next)
    chain.next = std::move(chain.next->next);
}

} // namespace

int main(int argc, char** argv) {
  const std::string shape = argc == 3 ? argv[1] : "";
  const int count = argc == 3 ? std::max(1, std::atoi(argv[2])) : 0;

  // Starts the device and loads the module, whose memory is not what is measured.
  std::list<int> one(1);
  gpu::launch(touch<std::list<int>>, gpu::cover(1, 1), one);

  if (shape == "rows") {
    std::vector<std::vector<int>> rows(count, std::vector<int>(16));
    measure(rows);
  } else if (shape == "list") {
    std::list<int> list(count);
    measure(list);
  } else if (shape == "map") {
    std::map<int, int> map;
    for (int i = 0; i < count; ++i)
      map.emplace_hint(map.end(), i, 0);
    measure(map);
  } else if (shape == "chain") {
    measure_chain(count);
  } else {
    std::fputs("usage: scale rows|list|map|chain COUNT\n", stderr);
    return 2;
  }
}
