// Two libraries with a kernel of the same name take turns, most likely at the same address. The program runs
// both with a runtime of its own and with only the one that the libraries bring.
// RUN: %kernelc -shared -fPIC -DFACTOR=2 %S/Inputs/plugin.cpp -o %t.2.so
// RUN: %kernelc -shared -fPIC -DFACTOR=3 %S/Inputs/plugin.cpp -o %t.3.so
// RUN: %cxx %s -o %t.plain -ldl
// RUN: %kernelc -DHAS_RUNTIME %s -o %t
// RUN: %run %t.plain %t.2.so %t.3.so
// RUN: %run %t %t.2.so %t.3.so
#include "check.hpp"

#ifdef HAS_RUNTIME
#include <kernelc/stats.hpp>
#endif

#include <dlfcn.h>

int main(int argc, char** argv) {
  CHECK_EQ(argc, 3);
  constexpr int cycles = 40;
  for (int cycle = 0; cycle < cycles; ++cycle) {
    const char* path = argv[1 + cycle % 2];
    void* plugin = dlopen(path, RTLD_NOW);
    CHECK(plugin != nullptr);
    CHECK_EQ(reinterpret_cast<int (*)(int)>(dlsym(plugin, "scaled"))(cycle), cycle * (2 + cycle % 2));
    CHECK_EQ(dlclose(plugin), 0);
    CHECK(dlopen(path, RTLD_NOW | RTLD_NOLOAD) == nullptr);
  }
#ifdef HAS_RUNTIME
  CHECK_EQ(kernelc::stats().launches, cycles);
#endif
}
