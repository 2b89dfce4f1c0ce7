#include <algorithm>
#include <cmath>
#include <execution>
#include <vector>

int main() {
  std::vector<double> x(100'000, 1);
  std::for_each(std::execution::par, x.begin(), x.end(), [](double& value) { value = std::exp(value); });
  return std::abs(x.back() - 2.718281828459045) < 1e-12 ? 0 : 1;
}
