// Many objects take few transfers, and deep ones take no stack.
// RUN: %kernelc -O1 %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <list>
#include <memory>
#include <vector>

namespace gpu = kernelc;

namespace {

void many_rows() {
  std::vector<std::vector<float>> rows(100'000, std::vector<float>(64, 1));
  const float* storage = rows[777].data();
  const std::uint64_t before = gpu::stats().transfers;
  gpu::parallel_for(rows.size(), [&](std::size_t i) { rows[i][i % 64] += static_cast<float>(i); });
  CHECK(gpu::stats().transfers - before <= 16 && rows[777].data() == storage);

  gpu::parallel_for(rows.size(), [&](std::size_t i) {
    if (i % 2 == 0)
      rows[i].push_back(rows[i][i % 64]);
  });
  for (std::size_t i = 0; i < rows.size(); ++i)
    CHECK(rows[i].size() == 65 - i % 2 && rows[i][i % 2 == 0 ? 64 : i % 64] == static_cast<float>(i + 1));
  CHECK(rows[777].data() == storage);
}

void spare_capacity() {
  std::vector<int> values{1};
  values.reserve(10'000'000);
  const int* storage = values.data();
  const gpu::statistics before = gpu::stats();
  gpu::parallel_for(1, [&](std::size_t) { values.insert(values.end(), 100, 2); });
  CHECK(values.size() == 101 && values.back() == 2 && values.data() == storage);
  const std::size_t little = 4096 + (is_tracked() ? 64 << 10 : 0);
  CHECK(gpu::stats().bytes_to_device - before.bytes_to_device < little);
  CHECK(gpu::stats().bytes_from_device - before.bytes_from_device < little);
}

void long_list() {
  std::list<int> numbers(1'000'000, 1);
  gpu::parallel_for(1, [&](std::size_t) {
    numbers.pop_front();
    numbers.push_back(numbers.back() + 1);
  });
  CHECK(std::distance(numbers.begin(), numbers.end()) == 1'000'000 && numbers.back() == 2);
}

struct link {
  std::unique_ptr<link> next;
  int depth = 0;
  const int* stray = nullptr;
};

void deep_chain() {
  link head;
  link* tail = &head;
  for (int i = 0; i < 200'000; ++i)
    tail = (tail->next = std::make_unique<link>()).get();
  auto number_links = [&](std::size_t) {
    int depth = 0;
    for (link* one = &head; one != nullptr; one = one->next.get())
      one->depth = one->stray != nullptr ? *one->stray : depth++;
  };
  gpu::parallel_for(1, number_links);
  CHECK_EQ(tail->depth, 200'000);

  const int elsewhere = 0;
  tail->stray = &elsewhere;
  CHECK_THROWS(gpu::marshal_error, " more)->next->next", gpu::parallel_for(1, number_links));
  while (head.next)
    head.next = std::move(head.next->next);
}

} // namespace

int main() {
  many_rows();
  spare_capacity();
  long_list();
  deep_chain();
}
