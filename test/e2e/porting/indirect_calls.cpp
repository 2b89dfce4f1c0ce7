// A function that a kernel reaches through an argument may use all that one which it calls by name may.
// RUN: %kernelc --check -frounding-math %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <cstdio>
#include <functional>
#include <immintrin.h>
#include <mutex>
#include <string>
#include <vector>

namespace gpu = kernelc;

double on_device(const std::function<double(int)>& f, int argument) {
  double result = 0;
  gpu::parallel_for(1, [&](std::size_t) { result = f(argument); });
  return result;
}

double digits(int number) {
  char text[16];
  return std::snprintf(text, sizeof text, "%d", number);
}

double at_least_two(int number) {
  return _mm_cvtss_f32(_mm_max_ps(_mm_set1_ps(static_cast<float>(number)), _mm_set1_ps(2)));
}

double reads_input(int) { return std::fgetc(stdin); }

struct {
  std::mutex lock;
  std::vector<double> values{1};
} guarded;

double reads_guarded(int i) { return guarded.values.at(i); }

int main() {
  const std::vector<double> table{1.5, 2.5};
  const auto with_at = [table](int i) { return table.at(i); };
  const auto with_subscript = [table](int i) { return table[i]; };
  CHECK_EQ(on_device(with_at, 1), 2.5);
  CHECK_EQ(on_device(with_subscript, 0), 1.5);
  CHECK_THROWS(gpu::kernel_error, "index 2 is out of bounds for size 2", on_device(with_subscript, 2));
  CHECK_EQ(on_device(digits, 1234), 4);
  CHECK_EQ(on_device(at_least_two, 1), 2);
  CHECK_EQ(on_device([](int i) { return std::stoi(std::string("123").substr(i)); }, 1), 23);
  CHECK_THROWS(gpu::marshal_error, "not compiled for the device", on_device(reads_input, 0));
  CHECK_THROWS(gpu::marshal_error, "not compiled for the device", on_device(reads_guarded, 0));
}
