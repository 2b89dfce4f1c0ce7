#include <kernelc/kernelc.hpp>

#include <span>
#include <vector>

namespace {
[[kernel]] void scale(float a, std::span<const float> x, std::span<float> y) {
  if (const std::size_t i = kernelc::global_id(); i < y.size())
    y[i] = a * x[i];
}
} // namespace

struct pair {
  int first;
  double second;
};

int offset = 100;

namespace ns {
[[kernel]] void combine(pair terms, const int* more, double& total) {
  total = terms.first + terms.second + *more + offset;
}
} // namespace ns

template <class T>
[[kernel]] void append(std::vector<T>& x, T item) noexcept {
  x.push_back(item);
}
template void append(std::vector<int>&, int) noexcept;

[[kernel]] void twice(int& x) { x *= 2; }
[[kernel]] void twice(float& x) { x *= 2; }

[[kernel]] void fail(int code) {
  if (code != 0)
    throw std::runtime_error("asked to fail");
}

// An unused kernel of internal linkage would not be compiled.
auto* const keep_scale [[gnu::used]] = scale;
