// One kernel library, run by name from C and from C++.
// NOT SANITIZED: it trims the memory pool, which such a run turns off.
// RUN: %kernelc -shared -fPIC %S/Inputs/kernels.cpp -o %t.so
// RUN: %cc -std=c11 -Wall -Werror -I%build/include -c %S/Inputs/host.c -o %t.o
// RUN: %cc %t.o -L%build/lib -Wl,-rpath,%build/lib -lkernelc -ldl -o %t.c
// RUN: %run %t.c %t.so
// RUN: %kernelc %s -o %t
// RUN: %run %t %t.so
#include "check.hpp"

#include <kernelc/kernelc.hpp>
#include <kernelc/library.hpp>

namespace gpu = kernelc;

[[kernel]] void in_the_program(int& x) { x = 1; }

int main(int argc, char** argv) {
  CHECK_EQ(argc, 2);
  const auto kernels = gpu::library::open(argv[1]);
  CHECK(kernels.kernel_names() ==
        std::vector<std::string>{"append<int>", "fail", "ns::combine", "scale", "twice"});

  std::vector<int> numbers = {1};
  gpu::launch(kernels.kernel<void(std::vector<int>&, int)>("append<int>"), {}, numbers, 2);
  CHECK(numbers == std::vector{1, 2});
  float half = 1.25F;
  gpu::launch(kernels.kernel<void(float&)>("twice"), {}, half);
  gpu::launch(kernels.kernel<void(int&)>("twice"), {}, numbers[1]);
  CHECK(half == 2.5F && numbers[1] == 4);

  CHECK_THROWS(gpu::error, "is void (int), not void (float)", (void)kernels.kernel<void(float)>("fail"));
  CHECK_THROWS(gpu::error, "no kernel 'in_the_program'", (void)kernels.kernel<void(int&)>("in_the_program"));
  CHECK_THROWS(gpu::error, "has no kernels", gpu::library::open("libm.so.6"));
}
