#include <gnu/libc-version.h>

#include <cstdio>

int main() {
  std::printf("libstdc++ %d, glibc %d.%d, running on %s\n", _GLIBCXX_RELEASE, __GLIBC__, __GLIBC_MINOR__,
              gnu_get_libc_version());
}
