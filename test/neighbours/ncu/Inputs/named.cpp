#include <kernelc/kernelc.hpp>

#include <vector>

namespace physics {
template <class T>
[[kernel]] void advance(std::vector<T>& x) {
  x[kernelc::global_id()] += 1;
}
} // namespace physics

int main() {
  std::vector<float> x(256);
  kernelc::launch(physics::advance<float>, kernelc::cover(x.size()), x);
  kernelc::parallel_for(x.size(), [&](std::size_t i) { x[i] *= 2; });
  return x.back() == 2 ? 0 : 1;
}
