// The standard exception classes, so that device code can make one and throw it.

#include "failure.hpp"

#include <functional>
#include <memory>
#include <new>
#include <stdexcept>
#include <typeinfo>
#include <utility>

namespace {

const char* copy_text(const char* text, std::size_t length) {
  char* copy = new char[length + 1];
  __builtin_memcpy(copy, text, length);
  copy[length] = '\0';
  return copy;
}

/// A literal is not copied, so a kernel that only throws needs no heap. Deleting one does nothing.
KERNELC_IN_CALLER const char* keep_text(const char* text) {
  const std::size_t size = __builtin_object_size(text, 2);
  const char first = text[0];
  const char last = size == 0 ? first : text[size - 1];
  if (size != 0 && __builtin_constant_p(first) && __builtin_constant_p(last))
    return text;
  return copy_text(text, __builtin_strlen(text));
}

} // namespace

namespace std {

__cow_string::__cow_string() : _M_p("") {}
__cow_string::__cow_string(const string& text) : _M_p(copy_text(text.data(), text.size())) {}
__cow_string::__cow_string(const __cow_string& other) noexcept : _M_p(keep_text(other._M_p)) {}
__cow_string::__cow_string(__cow_string&& other) noexcept : _M_p(exchange(other._M_p, "")) {}
__cow_string::~__cow_string() { delete[] _M_p; }
__cow_string& __cow_string::operator=(const __cow_string& other) noexcept {
  return *this = __cow_string(other);
}

__cow_string& __cow_string::operator=(__cow_string&& other) noexcept {
  swap(_M_p, other._M_p);
  return *this;
}

#define KERNELC_PLAIN_EXCEPTION(name, text)                                                                  \
  name::~name() noexcept = default;                                                                          \
  const char* name::what() const noexcept { return text; }

KERNELC_PLAIN_EXCEPTION(exception, "std::exception")
KERNELC_PLAIN_EXCEPTION(bad_alloc, "std::bad_alloc")
KERNELC_PLAIN_EXCEPTION(bad_array_new_length, "std::bad_array_new_length")
KERNELC_PLAIN_EXCEPTION(bad_cast, "std::bad_cast")
KERNELC_PLAIN_EXCEPTION(bad_exception, "std::bad_exception")
KERNELC_PLAIN_EXCEPTION(bad_function_call, "bad_function_call")
KERNELC_PLAIN_EXCEPTION(bad_typeid, "std::bad_typeid")
KERNELC_PLAIN_EXCEPTION(bad_weak_ptr, "bad_weak_ptr")

#define KERNELC_MESSAGE_EXCEPTION(name)                                                                      \
  KERNELC_PLAIN_EXCEPTION(name, _M_msg._M_p)                                                                 \
  name::name(const string& text) : _M_msg(text) {}                                                           \
  KERNELC_IN_CALLER name::name(const char* text) { _M_msg._M_p = keep_text(text); }                          \
  name::name(const name&) noexcept = default;                                                                \
  name::name(name&&) noexcept = default;                                                                     \
  name& name::operator=(const name&) noexcept = default;                                                     \
  name& name::operator=(name&&) noexcept = default;

KERNELC_MESSAGE_EXCEPTION(logic_error)
KERNELC_MESSAGE_EXCEPTION(runtime_error)

#define KERNELC_DERIVED_EXCEPTION(name, base)                                                                \
  name::name(const string& text) : base(text) {}                                                             \
  KERNELC_IN_CALLER name::name(const char* text) : base(text) {}                                             \
  name::~name() noexcept = default;

KERNELC_DERIVED_EXCEPTION(domain_error, logic_error)
KERNELC_DERIVED_EXCEPTION(invalid_argument, logic_error)
KERNELC_DERIVED_EXCEPTION(length_error, logic_error)
KERNELC_DERIVED_EXCEPTION(out_of_range, logic_error)
KERNELC_DERIVED_EXCEPTION(overflow_error, runtime_error)
KERNELC_DERIVED_EXCEPTION(range_error, runtime_error)
KERNELC_DERIVED_EXCEPTION(underflow_error, runtime_error)

// A thread that throws ends at once, so no destructor ever sees an exception in flight.
int uncaught_exceptions() noexcept { return 0; }

} // namespace std
