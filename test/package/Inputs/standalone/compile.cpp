#include <kernelc/kernelc.hpp>
#include <kernelc/library.hpp>

int main() {
  const auto kernels = kernelc::library::compile("[[kernel]] void store(int& x) { x = NUMBER; }",
                                                 {.flags = {"-DNUMBER=7"}, .cache_folder = "cache"});
  int x = 0;
  kernelc::launch(kernels.kernel<void(int&)>("store"), {}, x);
  return x == 7 ? 0 : 1;
}
