// A constant that is compiled into the module has the bytes that it has on the host. Kernels may have any name.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"
#include "same_on_device.hpp"

#include <cstdint>
namespace gpu = kernelc;

/// Reads through an index that the optimiser cannot know, so that the constant stays in memory.
template <const auto& Constant>
void check_bytes(const char* what, std::size_t first = 0, std::size_t end = sizeof(Constant)) {
  check_same(what, end - first,
             [first](std::size_t i) { return reinterpret_cast<const unsigned char*>(&Constant)[first + i]; });
}

using three_floats = float __attribute__((ext_vector_type(3)));
using four_halves = _Float16 __attribute__((vector_size(8)));
using sixteen_bits = bool __attribute__((ext_vector_type(16)));

struct after_padded_vector {
  three_floats position;
  int tag;
};
struct after_long_double {
  long double unused;
  _Float16 gain;
};

const _Float16 half = 2.5;
const __bf16 bfloat = -3.25;
const _Float16 halves[] = {1, -2, .375};
const four_halves half_vector{1, 2, 3, 4};
const __int128 wide = __int128{0x0102030405060708} << 61;
const unsigned _BitInt(65) odd_width = static_cast<unsigned _BitInt(65)>(3) << 63;
const sixteen_bits bits{true, false, true, true, false, false, false, false, false, true};
const after_padded_vector padded{{1, 2, 3}, 0x01020304};
const after_long_double mixed{1.5L, 7};

const int numbers[] = {10, 20, 30, 40};
struct [[gnu::packed]] unaligned_entry {
  char tag;
  const int* number;
  _Float16 weight;
};
const unaligned_entry unaligned[] = {{'a', numbers + 1, 2}, {'b', numbers + 3, 4}};
const std::uintptr_t addresses[] = {reinterpret_cast<std::uintptr_t>(numbers) + 4,
                                    reinterpret_cast<std::uintptr_t>(numbers) + 16,
                                    reinterpret_cast<std::uintptr_t>(numbers) - 4};

void constants() {
  check_bytes<half>("half");
  check_bytes<bfloat>("bfloat");
  check_bytes<halves>("array of halves");
  check_bytes<half_vector>("vector of halves");
  check_bytes<wide>("128 bits");
  check_bytes<odd_width>("65 bits", 0, 9);
  check_bytes<bits>("vector of bits");
  check_bytes<padded>("after a padded vector", offsetof(after_padded_vector, tag), 20);
  check_bytes<mixed>("after a long double", offsetof(after_long_double, gain), 18);
  check_same("unaligned pointers", 2, [](std::size_t i) {
    return unaligned[i].tag + *unaligned[i].number * static_cast<int>(unaligned[i].weight);
  });
  check_same("addresses as integers", 3, [](std::size_t i) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return *reinterpret_cast<const int*>(addresses[i] + (i == 2 ? 8 : -4));
  });
}

[[gnu::noinline]] int doubled(int x) { return 2 * x; }

// Each of these names is also one that LLVM, the assembler or kernelc gives to something else.
// NOLINTBEGIN(readability-identifier-naming)
#define KERNEL(name, digit)                                                                                  \
  [[kernel]] void name(std::vector<long>& x) { x[0] = doubled(static_cast<int>(x[0])) + (digit); }
KERNEL(k_param_0, 1)
KERNEL(k, 2)
KERNEL(k_general, 3)
KERNEL(k_merged, 4)
KERNEL(k_general_param_0, 5)
KERNEL(k_merged_param_1, 6)
KERNEL(k_param_0_, 7)
KERNEL(param0, 8)
KERNEL(retval0, 9)
KERNEL(func_retval0, 10)
KERNEL(generic, 11)
KERNEL(k_param, 12)
KERNEL(k_param_, 13)
KERNEL(ядро, 14)
// NOLINTEND(readability-identifier-naming)

template <auto... Kernels>
void names() {
  std::vector<long> x{0};
  long digit = 0;
  long expected = 0;
  ((gpu::launch(Kernels, {.grid = 1, .block = 1}, x), expected = 2 * expected + ++digit), ...);
  CHECK_EQ(x[0], expected);
}

int main() {
  constants();
  names<k_param_0, k, k_general, k_merged, k_general_param_0, k_merged_param_1, k_param_0_, param0, retval0,
        func_retval0, generic, k_param, k_param_, ядро>();
}
