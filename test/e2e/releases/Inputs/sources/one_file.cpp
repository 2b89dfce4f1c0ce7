// Kernels whose module is complete in this object. Between them they use each part of the module format.
#include "check.hpp"
#include "stored.hpp"

#include <kernelc/collectives.hpp>

#include <map>
#include <memory>
#include <optional>

namespace gpu = kernelc;

// Its merged entry runs several blocks in one.
[[kernel]] void halve(std::span<float> values) {
  if (gpu::global_id() < values.size())
    values[gpu::global_id()] /= 2;
}

namespace {

// Its merged entry runs several threads in one, and its loop is worth specialising.
[[kernel]] void horner(std::span<const float> factors, std::span<float> x) {
  float sum = 0;
  for (const float factor : factors)
    sum = (sum * x[gpu::global_id()]) + factor;
  x[gpu::global_id()] = sum;
}

[[kernel]] void copy_then_read(const std::vector<int>& in, std::vector<int>& out) {
  out[0] = in[1];
  out[2] = in[0];
}

class samples {
public:
  samples() : data_(new int[size]{1, 2, 3}) {}
  samples(const samples&) = delete;
  samples& operator=(const samples&) = delete;
  ~samples() { delete[] data_; }
  int& operator[](int i) { return data_[i]; }
  void __to_gpu__(gpu::marshaller& m) const { m.owns(data_, size); }

private:
  static constexpr int size = 3;
  int* data_;
};

struct record {
  std::map<int, int> table;
  std::shared_ptr<int> shared;
  std::optional<std::unique_ptr<int>> owned;
  int (*function)(int);
  samples values;
};

struct large_value {
  int items[2000];
};

int negate(int value) { return -value; }
int launches_seen = 0;

[[kernel]] void update(record& item, large_value from, int index) {
  **item.owned = item.table.find(1)->second + *item.shared + from.items[index];
  item.values[2] = item.function(item.values[1]);
  ++launches_seen;
}

[[kernel]] void append(std::vector<int>& values, int value) { values.push_back(value); }

// NOLINTNEXTLINE(misc-no-recursion)
int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

[[kernel]] void sum_fibonacci(int& total) {
  const int sum = gpu::block_reduce(fibonacci(static_cast<int>(gpu::thread_idx().x % 8)));
  if (gpu::thread_idx().x == 0)
    total = sum;
}

} // namespace

void check_entries() {
  constexpr std::size_t count = std::size_t{1} << 22;
  std::vector<float> x(count, 4);
  gpu::launch(halve, gpu::cover(count), x);
  gpu::launch(horner, gpu::cover(count), std::vector<float>{1, 2, 3}, x);
  CHECK(x == std::vector<float>(count, 11));

  std::vector<int> both{1, 2, 3};
  gpu::launch(copy_then_read, {}, both, both);
  CHECK(both == std::vector{2, 2, 2});

  gpu::parallel_for(both.size(), [&](std::size_t i) { both[i] += static_cast<int>(i); });
  CHECK_EQ(gpu::transform_reduce(both.size(), 0, std::plus<>(), [&](std::size_t i) { return both[i]; }), 9);
}

void check_arguments() {
  record item{{{1, 10}}, std::make_shared<int>(200), std::make_unique<int>(0), negate, {}};
  large_value from{};
  from.items[1999] = 3000;
  gpu::launch(update, {}, item, from, 1999);
  CHECK(item.owned && **item.owned == 3210);
  CHECK_EQ(item.values[2], -2);
  CHECK_EQ(launches_seen, 1);

  std::vector<float> lent{2, 4};
  gpu::parallel_for(2, [p = gpu::raw(lent)](std::size_t i) { p[i] += 1; });
  CHECK(lent == std::vector<float>{3, 5});
}

void check_services() {
  gpu::resident values(std::vector{1});
  gpu::launch(append, {}, values, 2);
  CHECK(values.get() == std::vector{1, 2});

  int total = 0;
  gpu::launch(sum_fibonacci, {.block = 64}, total);
  CHECK_EQ(total, 8 * 33);
}
