#include <kernelc/stats.hpp>

#include <algorithm>
#include <cstdio>
#include <execution>
#include <vector>

int twice(int x);

int main() {
  std::vector<int> v = {1, 2, 3};
  std::transform(std::execution::par, v.begin(), v.end(), v.begin(), [](int x) { return twice(x); });
  std::printf("%d %d %d after %lu launches\n", v[0], v[1], v[2], kernelc::stats().launches);
}
