// Arithmetic that LLVM's back end or NVIDIA's assembler translates wrongly unless kernelc steps in.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"
#include "same_on_device.hpp"

#include <kernelc/ptx.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <climits>
#include <cstdint>
#include <numeric>
namespace gpu = kernelc;

/// The inputs come from memory, so that the optimiser cannot work in a wider type.
template <class T, class F>
void check_each(const char* what, const std::vector<T>& inputs, F f) {
  check_same(what, inputs.size(), [&inputs, f](std::size_t i) { return f(inputs[i]); });
}

void sixteen_bits() {
  std::vector<short> all(65536);
  std::iota(all.begin(), all.end(), SHRT_MIN);
  using unsigned_short = unsigned short;
  check_each("abs to float", all, [](short x) { return static_cast<float>(std::abs(x)) / 32768; });
  check_each("abs to double", all, [](short x) { return static_cast<double>(unsigned_short(std::abs(x))); });
  check_each("abs that wraps", all, [](short x) { return long{static_cast<short>(std::abs(x))}; });
  check_each("negation that wraps", all, [](short x) { return int{static_cast<short>(-x)}; });
  check_each("negation to float", all, [](short x) { return static_cast<float>(static_cast<short>(-x)); });
  check_each("sign of a negation", all, [](short x) { return static_cast<short>(-x) < 0 ? 3 : 5; });
  check_each("saturating negation", all, [](short x) { return short(std::clamp(-x, SHRT_MIN, SHRT_MAX)); });
  check_each("min, then equality", all, [](short x) {
    const short least = std::min<short>(x, 4);
    return least == 4 ? 7 : least * 3;
  });
  check_each("max, then equality", all, [](short x) {
    const unsigned_short most = std::max<unsigned_short>(x, 40000);
    return most == 40000 ? 7 : most * 3;
  });
  check_each("min of two, then equality", all, [](short x) {
    return std::max(x, short(x * 37)) == 0 || std::min<unsigned_short>(x, x * 91) == 5 ? 7 : 9;
  });
  // Only the driver's compiler finds that this subtracts from zero.
  check_each("subtraction from zero", all, [](short x) {
    const short zero = gpu::on_gpu() ? gpu::inline_ptx<short>("mov.b16 %0, 0;") : short{0};
    return int{static_cast<short>(zero - x)};
  });
  using pair = short __attribute__((vector_size(4)));
  check_each("vectors", all, [](short x) {
    const pair both{x, static_cast<short>(~x)};
    const auto wrapped =
        std::bit_cast<pair>(-std::bit_cast<unsigned_short __attribute__((vector_size(4)))>(both));
    return int{wrapped[0]} * 3 + wrapped[1];
  });
  check_each("eight bits", all, [](short x) {
    const auto byte = static_cast<signed char>(x);
    return static_cast<float>(std::abs(byte)) + static_cast<float>(static_cast<signed char>(-byte)) * 256;
  });
}

void shifts() {
  const std::vector<std::uint64_t> amounts{0, 1, 31, 32, 63, 64, 1UL << 32, (1UL << 32) + 3, ~0UL};
  check_each("guarded left shift", amounts, [](std::uint64_t n) { return n < 64 ? 0x12345UL << n : 0; });
  check_each("guarded right shift", amounts, [](std::uint64_t n) { return n > 63 ? 0 : ~0UL >> n; });
  check_each("guarded narrow shift", amounts, [](std::uint64_t n) { return n < 32 ? 5U << n : 0; });
  check_each("shift into the sign", std::vector{0, -1}, [](int x) { return long{(x * 2) * (1 << 30)}; });
  check_each("product with the least int", std::vector{0, 1}, [](int x) { return long{x * INT_MIN}; });
}

void single_bits() {
  check_each("to one bit", std::vector{0.F, .5F, 1.F, 1.5F},
             [](float x) { return static_cast<int>(static_cast<unsigned _BitInt(1)>(x)); });
  check_each("minus one to bfloat", std::vector{0, 1}, [](int x) {
    return std::bit_cast<std::uint16_t>(static_cast<__bf16>(-static_cast<int>(x > 0)));
  });
}

struct wide_integers {
  __int128 first;
  _BitInt(256) second;
  int last;
  _BitInt(384) pair[2];
};

/// These types have no traits, so they travel as bytes.
void layout_of_wide_integers() {
  struct alignas(wide_integers) storage {
    std::array<unsigned char, 2 * sizeof(wide_integers)> bytes;
  };
  check_same("wide integers", 2, [](std::size_t i) {
    storage space{};
    wide_integers& item = reinterpret_cast<wide_integers*>(space.bytes.data())[i];
    item.second = 2;
    item.last = 3;
    item.pair[i] = 4;
    return space.bytes;
  });
}

void denormal_sums() {
  constexpr float tiny = 0x1p-140F;
  std::vector<float> sums{0, tiny, 1, -0.F};
  std::vector<float> seen(1000);
  gpu::parallel_for(seen.size(), [&](std::size_t i) {
    seen[i] = gpu::atomic_add(sums[0], tiny);
    gpu::atomic_add(sums[1], seen[i] * 0);
    gpu::atomic_add(sums[2], i % 2 == 0 ? tiny : 1);
    gpu::atomic_add(sums[3], 0);
  });
  CHECK_EQ(sums, std::vector{1000 * tiny, tiny, 501.F, 0.F});
  CHECK(!std::signbit(sums[3]));
  std::ranges::sort(seen);
  for (std::size_t i = 0; i < seen.size(); ++i)
    CHECK_EQ(seen[i], static_cast<float>(i) * tiny);
}

template <std::size_t Size, std::size_t Alignment>
void wide_copies() {
  typedef char wide __attribute__((vector_size(Size), aligned(Alignment))); // NOLINT(modernize-use-using)
  struct alignas(16) storage {
    std::array<char, 3 * Size> bytes;
  };
  std::vector<storage> got(4);
  for (storage& row : got)
    std::iota(row.bytes.begin(), row.bytes.end(), 1);
  std::vector<storage> expected = got;
  auto move_about = [](std::size_t how, char* bytes) {
    auto at = [bytes](std::size_t offset) { return reinterpret_cast<wide*>(bytes + offset); };
    const wide whole = *at(16);
    if (how == 0) {
      *at(32) = whole;
    } else if (how == 1) {
      *at(0) = whole;
    } else if (how == 2) {
      bytes[20] = 0;
      *at(2 * Size) = whole;
    } else {
      *at(16) = *at(2 * Size);
      *at(2 * Size) = whole;
    }
  };
  for (std::size_t how = 0; how < got.size(); ++how)
    move_about(how, expected[how].bytes.data());
  gpu::parallel_for(1, [&](std::size_t) { move_about(0, got[0].bytes.data()); });
  gpu::parallel_for(1, [&](std::size_t) {
    move_about(1, got[1].bytes.data());
    move_about(2, got[2].bytes.data());
    move_about(3, got[3].bytes.data());
  });
  for (std::size_t how = 0; how < got.size(); ++how)
    CHECK_EQ(got[how].bytes, expected[how].bytes);
}

long hop(const char* from, std::size_t hops) {
  long sum = 0;
  for (; hops != 0; --hops) {
    from = __builtin_align_up(from + 1, 16);
    sum = 3 * sum + from[0] + from[1];
  }
  return sum + *__builtin_align_down(from + 7, 4);
}

void aligned_pointers() {
  struct alignas(16) bytes {
    char each[128];
  };
  std::vector<bytes> global(1);
  std::iota(global[0].each, global[0].each + 128, char{0});
  check_same("masks of global memory", 7, [&global](std::size_t i) { return hop(global[0].each + i, i); });
  check_same("masks of local memory", 7, [](std::size_t i) {
    bytes local;
    std::iota(local.each, local.each + 128, static_cast<char>(-i));
    return hop(local.each + i, i);
  });
}

int main() {
  sixteen_bits();
  shifts();
  single_bits();
  layout_of_wide_integers();
  denormal_sums();
  aligned_pointers();
  wide_copies<128, 1>();
  wide_copies<256, 16>();
}
