#include "kernels.hpp"

#include <algorithm>
#include <cstddef>

[[kernel]] void fill_ramp(std::span<float> x, float step) {
  if (const std::size_t i = kernelc::global_id(); i < x.size())
    x[i] = step * (static_cast<float>(i % 7) - 3);
}

[[kernel]] void clamp_below(float* x, int count, float floor) {
  if (const std::size_t i = kernelc::global_id(); i < static_cast<std::size_t>(count))
    x[i] = std::max(x[i], floor);
}
