// The host and the device number lambdas differently, so classes that are named after one must still match.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/kernelc.hpp>
#include <memory>

struct source {
  virtual ~source() = default;
  [[nodiscard]] virtual int get() const = 0;
};

template <class F>
struct erased final : source {
  explicit erased(F callable) : function(callable) {}
  [[nodiscard]] int get() const override { return function(); }
  F function;
};

template <class F>
std::unique_ptr<source> erase(F function) {
  return std::make_unique<erased<F>>(function);
}

[[kernel]] void read_all(const std::unique_ptr<source> (&sources)[3], int (&got)[3]) {
  got[kernelc::global_id()] = sources[kernelc::global_id()]->get();
}

int main() {
  const auto make_local = [] {
    struct local final : source {
      [[nodiscard]] int get() const override { return 300; }
    };
    return std::unique_ptr<source>(new local);
  };
  const std::unique_ptr<source> sources[] = {make_local(), erase([] { return 20; }), erase([] { return 1; })};
  int got[3] = {};
  kernelc::launch(read_all, kernelc::cover(3, 3), sources, got);
  kernelc::parallel_for(3, [&](std::size_t i) { got[i] += sources[i]->get(); });
  CHECK(got[0] == 600 && got[1] == 40 && got[2] == 2);
}
