// A data job: keep the sales of the open shops, group them by product, and find the best seller.
//
//   kernelc -O2 sales_report.cpp -o sales_report && ./sales_report [SALES]
#include <kernelc/algorithm.hpp>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <random>
#include <unordered_set>
#include <vector>

namespace gpu = kernelc;

struct sale {
  int shop;
  int product;
  long cents;
};

constexpr int products = 1000;

std::vector<sale> make_sales(std::size_t count) {
  std::mt19937 random(1);
  std::vector<sale> sales(count);
  for (sale& made : sales)
    made = {static_cast<int>(random() % 50), static_cast<int>(random() % products),
            static_cast<long>(random() % 10'000)};
  return sales;
}

int main(int argc, char** argv) {
  const std::vector<sale> sales = make_sales(argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 200'000);
  const std::unordered_set<int> open = {2, 3, 5, 7, 11, 13, 17, 19, 23};

  // The sales go up once. What the steps hand to each other is in buffers, and so stays on the device.
  gpu::buffer<sale> kept(sales.size());
  sale* const end = std::copy_if(gpu::par, sales.begin(), sales.end(), kept.begin(),
                                 [&](const sale& s) { return open.contains(s.shop); });
  gpu::buffer<int> keys(end - kept.begin());
  gpu::buffer<long> amounts(keys.size());
  gpu::parallel_for(keys.size(), [&](std::size_t i) {
    keys[i] = kept[i].product;
    amounts[i] = kept[i].cents;
  });
  gpu::sort_by_key(keys, amounts);

  std::vector<int> sold(products);
  std::vector<long> totals(products);
  totals.resize(gpu::reduce_by_key(keys, amounts, sold, totals));
  if (const auto best = std::max_element(totals.begin(), totals.end()); best != totals.end())
    std::printf("of %zu products, number %d sold best: %ld cents\n", totals.size(),
                sold[best - totals.begin()], *best);

  // The same on the host.
  std::map<int, long> expected;
  for (const sale& s : sales)
    if (open.contains(s.shop))
      expected[s.product] += s.cents;
  std::map<int, long> found;
  for (std::size_t i = 0; i < totals.size(); ++i)
    found[sold[i]] = totals[i];
  return found == expected ? 0 : 1;
}
