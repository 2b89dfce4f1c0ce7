// A failing thread writes its report and exits. A trap would be simpler, but it destroys the CUDA context.

#include "failure.hpp"

#include <cstddef>
#include <exception>

namespace kernelc::support {
namespace {

/// Fills one of the report's texts, dropping what does not fit.
class text_field {
public:
  template <std::size_t Size>
  explicit text_field(char (&field)[Size]) : next_(field), last_(field + Size - 1) {}
  text_field(const text_field&) = delete;
  text_field& operator=(const text_field&) = delete;
  ~text_field() { *next_ = '\0'; }

  void put(char letter) {
    if (next_ != last_)
      *next_++ = letter;
  }

  void put(const char* text) {
#pragma nounroll
    for (; text != nullptr && *text != '\0' && next_ != last_; ++text)
      *next_++ = *text;
  }

  void put(std::size_t number) {
    std::size_t unit = 1;
    while (number / unit >= 10)
      unit *= 10;
    for (; unit != 0; unit /= 10)
      put(static_cast<char>('0' + number / unit % 10));
  }

private:
  char* next_;
  char* last_;
};

/// Only the first thread to fail gets past this.
detail::failure_report& claim_report(const char* where) {
  if (__atomic_exchange_n(&__kernelc_failure.claimed, 1, __ATOMIC_RELAXED) != 0)
    __kernelc_exit();
  detail::failure_report& report = *__kernelc_failure.report;
  report.block[0] = __kernelc_special(detail::special_block);
  report.block[1] = __kernelc_special(detail::special_block + 1);
  report.block[2] = __kernelc_special(detail::special_block + 2);
  report.thread[0] = __kernelc_special(detail::special_thread);
  report.thread[1] = __kernelc_special(detail::special_thread + 1);
  report.thread[2] = __kernelc_special(detail::special_thread + 2);
  text_field(report.kernel).put(__kernelc_kernel_name);
  text_field(report.where).put(where);
  return report;
}

[[noreturn]] void publish(detail::failure_report& report) {
  __kernelc_fence(detail::fence_scope_system);
  __atomic_store_n(&report.failed, 1, __ATOMIC_RELAXED);
  __kernelc_exit();
}

} // namespace

[[gnu::noinline, gnu::cold]] void fail_at(const char* where, const char* first, const char* second,
                                          const char* third) {
  detail::failure_report& report = claim_report(where);
  {
    text_field message(report.message);
    message.put(first);
    message.put(second);
    message.put(third);
  }
  publish(report);
}

[[gnu::noinline, gnu::cold]] void vfail_at(const char* where, const char* format, std::va_list arguments) {
  detail::failure_report& report = claim_report(where);
  {
    text_field message(report.message);
    while (*format != '\0') {
      if (format[0] == '%' && format[1] == 's') {
        message.put(va_arg(arguments, const char*));
        format += 2;
      } else if (format[0] == '%' && format[1] == 'z' && format[2] == 'u') {
        message.put(va_arg(arguments, std::size_t));
        format += 3;
      } else {
        message.put(*format++);
      }
    }
  }
  publish(report);
}

} // namespace kernelc::support

using kernelc::support::fail;
using kernelc::support::fail_formatted;

[[noreturn]] KERNELC_IN_CALLER static void fail_to_exit(const char* function, long status) {
  fail_formatted(__kernelc_where(), status < 0 ? "%s(-%zu) was called" : "%s(%zu) was called", function,
                 static_cast<std::size_t>(status < 0 ? -status : status));
}

/// The compiler tells these failures from others by this name.
extern "C" [[noreturn, gnu::noinline, gnu::cold]] void __kernelc_fail_together(const char* where,
                                                                               const char* reason) {
  kernelc::support::fail_at(where, reason, "", "");
}

namespace kernelc::detail::tiles {
[[noreturn]] KERNELC_IN_CALLER void reject(const char* reason) {
  __kernelc_fail_together(__kernelc_where(), reason);
}
[[noreturn]] KERNELC_IN_CALLER void reject_alone(const char* reason) { fail(reason); }
} // namespace kernelc::detail::tiles

extern "C" {

// Called by the compiler.

[[noreturn]] KERNELC_IN_CALLER void __kernelc_fail(const char* message) { fail(message); }

[[noreturn]] KERNELC_IN_CALLER void __kernelc_throw(const std::exception* thrown, const char* type_name) {
  if (thrown == nullptr)
    fail("threw an exception of type ", type_name);
  fail(type_name, ": ", thrown->what());
}

[[noreturn]] KERNELC_IN_CALLER void __kernelc_out_of_bounds(std::size_t index, std::size_t size) {
  fail_formatted(__kernelc_where(), "index %zu is out of bounds for size %zu", index, size);
}

// Called by the C library's headers, and by what Clang generates.

[[noreturn]] KERNELC_IN_CALLER void __assert_fail(const char* expression, const char*, unsigned,
                                                  const char*) noexcept {
  fail("assertion failed: ", expression);
}

[[noreturn]] KERNELC_IN_CALLER void abort() noexcept { fail("abort() was called"); }
[[noreturn]] KERNELC_IN_CALLER void exit(int status) noexcept { fail_to_exit("exit", status); }
// NOLINTBEGIN(readability-identifier-naming): the C library chose these names.
[[noreturn]] KERNELC_IN_CALLER void _Exit(int status) noexcept { fail_to_exit("_Exit", status); }
[[noreturn]] KERNELC_IN_CALLER void _exit(int status) { fail_to_exit("_exit", status); }
// NOLINTEND(readability-identifier-naming)
[[noreturn]] KERNELC_IN_CALLER void quick_exit(int status) noexcept { fail_to_exit("quick_exit", status); }
/// No handler can run on the device.
KERNELC_IN_CALLER int raise(int signal) noexcept {
  if (signal != 0)
    fail_to_exit("raise", signal);
  return 0;
}
[[noreturn]] KERNELC_IN_CALLER void __cxa_pure_virtual() { fail("a pure virtual function was called"); }
[[noreturn]] KERNELC_IN_CALLER void __cxa_deleted_virtual() { fail("a deleted virtual function was called"); }
[[noreturn]] KERNELC_IN_CALLER void __cxa_bad_cast() { fail("std::bad_cast"); }
[[noreturn]] KERNELC_IN_CALLER void __cxa_bad_typeid() { fail("std::bad_typeid"); }
[[noreturn]] KERNELC_IN_CALLER void __cxa_throw_bad_array_new_length() { fail("std::bad_array_new_length"); }
}

namespace std {

KERNELC_IN_CALLER void terminate() noexcept { fail("std::terminate() was called"); }

// These have GCC's attribute, as in libstdc++'s own declarations, which the standard one may not follow.

[[gnu::noreturn]] KERNELC_IN_CALLER void __glibcxx_assert_fail(const char*, int, const char*,
                                                               const char* condition) noexcept {
  fail("assertion failed: ", condition);
}

/// The same in libstdc++ 11.
[[gnu::noreturn]] KERNELC_IN_CALLER void __replacement_assert(const char*, int, const char*,
                                                              const char* condition) {
  fail("assertion failed: ", condition);
}

// No device thread can catch, so libstdc++'s throwers report without making an exception.
#define KERNELC_THROWER(name)                                                                                \
  [[gnu::noreturn]] KERNELC_IN_CALLER void __throw_##name() { fail("std::" #name); }
#define KERNELC_THROWER_OF_TEXT(name)                                                                        \
  [[gnu::noreturn]] KERNELC_IN_CALLER void __throw_##name(const char* text) {                                \
    fail("std::" #name ": ", text);                                                                          \
  }

KERNELC_THROWER(bad_alloc)
KERNELC_THROWER(bad_array_new_length)
KERNELC_THROWER(bad_cast)
KERNELC_THROWER(bad_exception)
KERNELC_THROWER(bad_function_call)
KERNELC_THROWER(bad_typeid)
KERNELC_THROWER_OF_TEXT(domain_error)
KERNELC_THROWER_OF_TEXT(invalid_argument)
KERNELC_THROWER_OF_TEXT(length_error)
KERNELC_THROWER_OF_TEXT(logic_error)
KERNELC_THROWER_OF_TEXT(out_of_range)
KERNELC_THROWER_OF_TEXT(overflow_error)
KERNELC_THROWER_OF_TEXT(range_error)
KERNELC_THROWER_OF_TEXT(runtime_error)
KERNELC_THROWER_OF_TEXT(underflow_error)

[[gnu::noreturn]] KERNELC_IN_CALLER void __throw_out_of_range_fmt(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  kernelc::support::vfail_at(__kernelc_where(), format, arguments);
}

[[gnu::noreturn]] KERNELC_IN_CALLER void __throw_system_error(int code) {
  fail_formatted(__kernelc_where(), "std::system_error %zu", static_cast<size_t>(code));
}

} // namespace std
