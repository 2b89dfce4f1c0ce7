#include "stencil.hpp"

[[kernel]] void diffuse(std::span<const double> now, std::span<double> next, std::size_t width) {
  const std::size_t i = kernelc::global_id() + width;
  if (i + width < now.size() && i % width != 0 && i % width != width - 1)
    next[i] =
        now[i] + (diffusion * (now[i - 1] + now[i + 1] + now[i - width] + now[i + width] - (4 * now[i])));
}
