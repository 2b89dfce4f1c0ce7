// A string that is passed for a pointer brings its terminating null.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <string>

[[kernel]] void measure(const char* text, std::size_t& length) { length = std::strlen(text); }

int main() {
  // Longest first, so that what an earlier launch left behind is no null.
  for (const std::size_t size : {100, 33, 3, 0}) {
    const std::string text(size, 'x');
    std::size_t length = 1;
    kernelc::launch(measure, {}, kernelc::raw(text), length);
    CHECK_EQ(length, size);
  }
}
