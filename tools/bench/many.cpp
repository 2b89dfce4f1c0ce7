// A file with COUNT kernels, each of which is launched. Its compile time should be linear in COUNT.
#include <kernelc/kernelc.hpp>

#include <utility>
#include <vector>

#ifndef COUNT
#define COUNT 100
#endif

template <int Number>
[[kernel]] void mark(std::vector<int>& marks) {
  marks[Number] += Number;
}

template <int... Numbers>
std::vector<void (*)(std::vector<int>&)> all_kernels(std::integer_sequence<int, Numbers...> /*numbers*/) {
  return {mark<Numbers>...};
}

int main() {
  std::vector<int> marks(COUNT, 1);
  for (const auto kernel : all_kernels(std::make_integer_sequence<int, COUNT>()))
    kernelc::launch(kernel, {.grid = 1, .block = 1}, marks);
  for (int number = 0; number < COUNT; ++number)
    if (marks[number] != number + 1)
      return 1;
}
