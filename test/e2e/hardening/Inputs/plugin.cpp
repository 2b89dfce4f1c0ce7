#include <kernelc/kernelc.hpp>

#include <vector>

[[kernel]] void scale(std::vector<int>& x) { x[kernelc::global_id()] *= FACTOR; }

extern "C" int scaled(int value) {
  std::vector<int> x(256, value);
  kernelc::launch(scale, kernelc::cover(x.size()), x);
  return x.back();
}
