// How the support library ends a thread with a `kernel_error`.
#pragma once

#include <kernelc/detail/abi.hpp>

#include <cstdarg>

/// For what stands between the user's code and a report: only once it is inlined there does `__kernelc_where`
/// know the user's line.
#define KERNELC_IN_CALLER __attribute__((always_inline))

namespace kernelc::support {

/// The message is the three texts in a row.
[[noreturn]] void fail_at(const char* where, const char* first, const char* second, const char* third);

/// `format` may hold `%zu` and `%s`.
[[noreturn]] void vfail_at(const char* where, const char* format, std::va_list arguments);

[[noreturn]] KERNELC_IN_CALLER inline void fail(const char* first, const char* second = "",
                                                const char* third = "") {
  fail_at(__kernelc_where(), first, second, third);
}

[[noreturn]] KERNELC_IN_CALLER inline void fail_formatted(const char* where, const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  vfail_at(where, format, arguments);
}

} // namespace kernelc::support
