// `stdout` and `stderr`, the only files that device code has. The first is `printf`'s. Text for the second
// goes into a buffer that the host writes out when it next waits.

#include "failure.hpp"

#include <cstdarg>
#include <cstddef>
#include <cstdint>

using std::size_t;

extern "C" {
int printf(const char* format, ...);
int vprintf(const char* format, std::va_list arguments);
int vsnprintf(char* start, size_t size, const char* format, std::va_list arguments);
size_t strlen(const char* text);
}

namespace kernelc::support {

/// A `FILE*`: one of these two, or the host's address of one.
using file = const void*;
extern const std::uintptr_t standard_output __asm__("stdout");
extern const std::uintptr_t standard_error __asm__("stderr");
const std::uintptr_t standard_output = 1;
const std::uintptr_t standard_error = 2;

namespace {

KERNELC_IN_CALLER bool is_standard_error(file stream) {
  const auto number = reinterpret_cast<std::uintptr_t>(stream);
  if (number == standard_output || number == standard_error)
    return number == standard_error;
  if (stream != __kernelc_failure.host_stdout && stream != __kernelc_failure.host_stderr)
    fail("device code can write only to stdout and stderr");
  return stream == __kernelc_failure.host_stderr;
}

struct room {
  char* start;
  size_t size; ///< Less than was asked for, if the buffer is full.
};

room reserve_error_text(size_t size) {
  const size_t offset = __atomic_fetch_add(&__kernelc_error_output.error_bytes, size, __ATOMIC_RELAXED);
  detail::failure_report& report = *__kernelc_error_output.report;
  if (offset == 0)
    __atomic_store_n(&report.has_error_text, 1, __ATOMIC_RELAXED);
  const size_t left = offset < report.error_capacity ? report.error_capacity - offset : 0;
  return {report.error_text + (left != 0 ? offset : 0), size < left ? size : left};
}

[[gnu::noinline]] void write_error(const char* text, size_t length) {
  const room place = reserve_error_text(length);
#pragma nounroll
  for (size_t i = 0; i < place.size; ++i)
    place.start[i] = text[i];
}

[[gnu::noinline]] int print_error(const char* format, std::va_list arguments) {
  std::va_list again;
  va_copy(again, arguments);
  const room place = reserve_error_text(static_cast<size_t>(vsnprintf(nullptr, 0, format, again)) + 1);
  va_end(again);
  return vsnprintf(place.start, place.size, format, arguments);
}

/// The text need not end in a null, so it is printed in parts that do.
[[gnu::noinline]] void write_output(const char* text, size_t length) {
  char part[256];
  for (size_t done = 0; done < length;) {
    size_t count = 0;
#pragma nounroll
    for (; count + 1 < sizeof part && done < length; ++done)
      if (text[done] != '\0')
        part[count++] = text[done];
    part[count] = '\0';
    printf("%s", part);
  }
}

} // namespace

extern "C" {

KERNELC_IN_CALLER int vfprintf(file stream, const char* format, std::va_list arguments) {
  return is_standard_error(stream) ? print_error(format, arguments) : vprintf(format, arguments);
}

KERNELC_IN_CALLER int fprintf(file stream, const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  const int count = vfprintf(stream, format, arguments);
  va_end(arguments);
  return count;
}

KERNELC_IN_CALLER size_t fwrite(const void* data, size_t size, size_t count, file stream) {
  if (is_standard_error(stream))
    write_error(static_cast<const char*>(data), size * count);
  else
    write_output(static_cast<const char*>(data), size * count);
  return size != 0 ? count : 0;
}

KERNELC_IN_CALLER int fputs(const char* text, file stream) {
  if (is_standard_error(stream))
    write_error(text, strlen(text));
  else
    printf("%s", text);
  return 1;
}

KERNELC_IN_CALLER int fputc(int letter, file stream) {
  const char text[] = {static_cast<char>(letter), '\0'};
  fputs(text, stream);
  return static_cast<unsigned char>(letter);
}
KERNELC_IN_CALLER int putc(int letter, file stream) { return fputc(letter, stream); }

/// Nothing can appear before the host waits.
int fflush(file) { return 0; }
}

} // namespace kernelc::support
