// Failing functions, comparisons that are no order, and ranges that are none. The macro makes the CPU device run the
// code that a GPU does, in which blocks wait for each other.
// NOT TRACKED: it checks that ranges are untouched after a failure, which tracked blocks are not.
// RUN: %kernelc --check -DKERNELC_DETAIL_ALWAYS_IN_BLOCKS %s -o %t
// RUN: %cpu %t
// RUN: %gpu %t long
#include "Inputs/compare.hpp"

#include <stdexcept>

constexpr int poison = -1;

int checked(int number) {
  if (number == poison)
    throw std::invalid_argument("met the poison");
  return number;
}

/// Salt 0 is an order, 1 calls all elements less, 2 calls equal ones less, and any other is a coin toss.
struct comparison {
  unsigned salt;

  bool operator()(int a, int b) const {
    if (salt < 3)
      return checked(a) < checked(b) || salt == 1 || (salt == 2 && a == b);
    return ((a * 2654435761U + b * 40503U + salt) * 2246822519U) >> 31;
  }
};

void test_failures(std::size_t size) {
  for (const std::size_t place : {std::size_t{0}, size / 2, size - 1}) {
    auto input = random_elements(size, 1000, [](std::uint64_t n) { return static_cast<int>(n); });
    input[place] = poison;
    std::vector<int> v = input;
    std::vector<int> out(size, 7);
    CHECK_THROWS(gpu::kernel_error, "met the poison", std::sort(gpu::par, ALL(v), comparison{0}));
    CHECK_THROWS(gpu::kernel_error, "std::inclusive_scan",
                 std::inclusive_scan(gpu::par, ALL(v), out.begin(),
                                     [](int a, int b) { return checked(a) ^ checked(b); }));
    CHECK_THROWS(gpu::kernel_error, "met the poison",
                 std::remove_if(gpu::par, ALL(v), [](int a) { return checked(a) < 9; }));
    CHECK(v == input && out == std::vector<int>(size, 7));
  }
}

void test_no_order(std::size_t size) {
  for (const unsigned salt : {1, 2, 3, 4}) {
    auto input = random_elements(size, 1000, [](std::uint64_t n) { return static_cast<int>(n); });
    std::vector<int> v = input;
    std::sort(gpu::par, ALL(v), comparison{salt});
    std::vector<int> out(size + 1, poison);
    const auto middle = input.begin() + std::ssize(input) / 3;
    const auto end =
        std::set_union(gpu::par, input.begin(), middle, middle, input.end(), out.begin(), comparison{salt});
    CHECK(std::find(ALL(out), poison) == end);
    std::ranges::sort(v);
    std::ranges::sort(input);
    CHECK(v == input);
  }
}

void test_bad_ranges() {
  std::vector<int> v(1000);
  std::vector<int> other(1000);
  std::vector<int> reserved;
  reserved.reserve(1000);
  gpu::buffer<int> small(999);
  CHECK_THROWS(gpu::error, "std::sort: last is before first",
               std::sort(gpu::par, v.end(), v.begin(), comparison{0}));
  CHECK_THROWS(gpu::error, "container", std::sort(gpu::par, v.begin(), other.end(), comparison{0}));
  CHECK_THROWS(gpu::error, "container", std::sort(gpu::par, other.begin(), v.end(), comparison{0}));
  CHECK_THROWS(gpu::error, "std::copy: the output is too short", std::copy(gpu::par, ALL(v), small.begin()));
  CHECK_THROWS(gpu::error, "the output is too short", std::copy(gpu::par, ALL(v), other.begin() + 1));
  CHECK_THROWS(gpu::error, "the output is too short", std::copy(gpu::par, ALL(v), std::begin(reserved)));
  const auto second = other.begin() + 1;
  CHECK_THROWS(gpu::error, "the output is too short", std::copy(gpu::par, ALL(v), second));
  // Without --check, this may mean the reserved storage.
  CHECK_THROWS(gpu::error, "the output is too short", std::copy(gpu::par, ALL(v), reserved.data()));
}

int main(int argc, char**) {
  test_failures(argc > 1 ? 5'000'000 : 20'000);
  test_no_order(argc > 1 ? 1'000'000 : 7000);
  test_bad_ranges();
}
