// Stored device code means the same after LLVM has dropped all of its metadata.
// RUN: %kernelc -c %s -o %t.kernels.o
// RUN: %kernelc -c %s -DCALLEE -o %t.callee.o
// RUN: env KERNELC_DROP_METADATA=1 %kernelc %t.kernels.o %t.callee.o -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <array>
#include <cstddef>
#include <random>
#include <typeinfo>

struct root {
  virtual int value() const = 0;
  int offset = 100;
};

int inspect(const root& object, std::size_t index);

namespace {

// Each file has its own class of this name, which no other can name.
struct local : virtual root {
#ifdef CALLEE
  int value() const override { return 20; }
  virtual int extra() const { return 3000; }
#else
  int value() const override { return 1; }
  virtual int extra() const { return 4000; }
#endif
};

[[gnu::noinline]] int add_up(const local& object, int (local::*member)() const) {
  return object.offset + object.value() + object.extra() + (object.*member)();
}

} // namespace

#ifdef CALLEE
int inspect(const root& object, std::size_t index) {
  const std::array<int, 2> values = {object.value(), typeid(object) == typeid(root) ? -1 : 0};
#line 500
  const int chosen = values.at(index);
  return chosen + add_up(local(), &local::extra);
}
#else
[[kernel]] void run(const local& object, std::size_t index, int& out) {
  out = inspect(object, index) + add_up(object, &local::extra);
}

// The library scales by a long double here, which goes away only if its loop is found and unrolled.
double first_draw(unsigned seed) {
  std::mt19937 engine(seed);
  return std::generate_canonical<double, 53>(engine);
}
[[kernel]] void draw(unsigned seed, double& out) { out = first_draw(seed); }

int main() {
  double drawn = 0;
  kernelc::launch(draw, {}, 7, drawn);
  CHECK_EQ(drawn, first_draw(7));

  const local object;
  int out = 0;
  kernelc::launch(run, {}, object, 0, out);
  CHECK_EQ(out, 1 + 6120 + 8101);
  kernelc::launch(run, {}, object, 1, out);
  CHECK_EQ(out, 6120 + 8101);
  // The position is the user's, and not the library's.
  CHECK_THROWS(kernelc::kernel_error, "without_metadata.cpp:500", kernelc::launch(run, {}, object, 2, out));
}
#endif
