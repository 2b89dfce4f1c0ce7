#include <physics.hpp>

#include <cstdio>

#ifdef __KERNELC__
#error "the application is for the project's own compiler"
#endif

int main() {
  std::vector<int> out(5);
  kernelc::launch(forces, kernelc::cover(1, 1), out);
  std::printf("gravity %d, units %d, mass %d, spring %d, release %d\n", out[0], out[1], out[2], out[3],
              out[4]);
}
