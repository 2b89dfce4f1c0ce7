// `snprintf` and its relatives, which `std::to_string` also uses. glibc's header stays out, since it has
// inline forms of some that lead to its streams.

#include "decimal.hpp"
#include "failure.hpp"

#include <bit>
#include <cstdarg>
#include <cstddef>
#include <cstdint>

extern "C" int printf(const char* format, ...);

namespace kernelc::support {
namespace {

struct conversion {
  bool is_left = false;
  bool is_alternative = false;
  bool pads_with_zeros = false;
  const char* plus = ""; ///< What stands before a number that is not negative.
  int width = 0;
  int precision = -1;
  int bits = 32;
  char kind = 0; ///< In lower case.
  bool is_upper = false;
};

/// Counts all that is written, and stores what fits before a final null.
class output {
public:
  output(char* start, std::size_t size) : start_(start), size_(size) {}

  [[gnu::noinline]] void put(char letter, int times = 1) {
#pragma nounroll
    for (; times > 0; --times, ++count_)
      if (count_ + 1 < size_)
        start_[count_] = letter;
  }

  [[gnu::noinline]] void put(const char* text, int limit = -1) {
    for (; limit != 0 && *text != '\0'; --limit)
      put(*text++);
  }

  [[gnu::noinline]] void put_digits(std::uint64_t value, unsigned base, int least, bool is_upper = false) {
    char digits[22];
    int count = 0;
    for (; value != 0; value /= base)
      digits[count++] = (is_upper ? "0123456789ABCDEF" : "0123456789abcdef")[value % base];
    put('0', least - count);
    while (count != 0)
      put(digits[--count]);
  }

  [[nodiscard]] int count() const { return static_cast<int>(count_); }

  void finish() {
    if (size_ != 0)
      start_[count_ < size_ ? count_ : size_ - 1] = '\0';
  }

private:
  char* start_;
  std::size_t size_;
  std::size_t count_ = 0;
};

/// Runs `body` twice, the first time to measure it.
template <class Body>
void put_padded(output& out, const conversion& how, const char* sign, const char* prefix, Body body) {
  output measure(nullptr, 0);
  measure.put(sign);
  measure.put(prefix);
  body(measure);
  const int padding = how.width - measure.count();
  out.put(' ', how.is_left || how.pads_with_zeros ? 0 : padding);
  out.put(sign);
  out.put(prefix);
  out.put('0', !how.is_left && how.pads_with_zeros ? padding : 0);
  body(out);
  out.put(' ', how.is_left ? padding : 0);
}

void put_text(output& out, conversion how, const char* sign, const char* text, int limit = -1) {
  how.pads_with_zeros = false;
  put_padded(out, how, sign, "", [&](output& to) { to.put(text, limit); });
}

void put_integer(output& out, conversion how, std::uint64_t raw) {
  const int unused = 64 - how.bits;
  const bool is_signed = how.kind == 'd' || how.kind == 'i';
  const std::int64_t extended = static_cast<std::int64_t>(raw << unused) >> unused;
  const bool is_negative = is_signed && extended < 0;
  const std::uint64_t value = is_negative ? -static_cast<std::uint64_t>(extended) : raw << unused >> unused;
  const unsigned base = how.kind == 'x' ? 16 : how.kind == 'o' ? 8 : 10;
  int least = how.precision < 0 ? 1 : how.precision;
  if (const int needed = static_cast<int>(std::bit_width(value) + 2) / 3;
      base == 8 && how.is_alternative && least <= needed)
    least = needed + 1;
  const char* prefix = base != 16 || !how.is_alternative || value == 0 ? "" : how.is_upper ? "0X" : "0x";
  how.pads_with_zeros = how.pads_with_zeros && how.precision < 0;
  put_padded(out, how,
             is_negative ? "-"
             : is_signed ? how.plus
                         : "",
             prefix, [&](output& to) { to.put_digits(value, base, least, how.is_upper); });
}

void put_exponent(output& out, char letter, int exponent, int least) {
  out.put(letter);
  out.put(exponent < 0 ? '-' : '+');
  out.put_digits(static_cast<unsigned>(exponent < 0 ? -exponent : exponent), 10, least);
}

void put_hexadecimal(output& out, const conversion& how, const char* sign, binary number) {
  constexpr int all_digits = 13;
  const int exponent = number.mantissa == 0 ? 0 : number.exponent + 4 * all_digits;
  int precision = how.precision;
  if (precision < 0)
    precision = all_digits - std::countr_zero(number.mantissa | std::uint64_t{1} << 4 * all_digits) / 4;
  const int digits = precision < all_digits ? precision : all_digits;
  const std::uint64_t unit = std::uint64_t{1} << 4 * (all_digits - digits);
  std::uint64_t kept = number.mantissa / unit;
  if (number.mantissa % unit * 2 + kept % 2 > unit)
    ++kept;
  put_padded(out, how, sign, how.is_upper ? "0X" : "0x", [&](output& to) {
    to.put_digits(kept >> 4 * digits, 16, 1);
    to.put('.', precision > 0 || how.is_alternative ? 1 : 0);
    to.put_digits(kept % (std::uint64_t{1} << 4 * digits), 16, digits, how.is_upper);
    to.put('0', precision - digits);
    put_exponent(to, how.is_upper ? 'P' : 'p', exponent, 1);
  });
}

void put_decimal(output& out, const conversion& how, const char* sign, binary number) {
  decimal digits(number.mantissa, number.exponent);
  int precision = how.precision < 0 ? 6 : how.precision;
  if (how.kind == 'g' && precision > 0)
    --precision;
  digits.round((how.kind == 'f' ? 0 : digits.leading_place()) - precision);
  const int leading = digits.leading_place();
  const bool has_exponent = how.kind == 'e' || (how.kind == 'g' && (leading < -4 || leading > precision));
  const int point = has_exponent ? leading : 0;
  int last = (how.kind == 'f' ? 0 : leading) - precision;
  if (how.kind == 'g' && !how.is_alternative)
    last = digits.trailing_place() < point ? digits.trailing_place() : point;
  put_padded(out, how, sign, "", [&](output& to) {
    for (int place = leading > point ? leading : point; place >= last; --place) {
      to.put(static_cast<char>('0' + digits.digit(place)));
      to.put('.', place == point && (last < point || how.is_alternative) ? 1 : 0);
    }
    if (has_exponent)
      put_exponent(to, how.is_upper ? 'E' : 'e', leading, 2);
  });
}

void put_real(output& out, const conversion& how, double value) {
  const char* sign = __builtin_signbit(value) != 0 ? "-" : how.plus;
  const binary number = unpack(std::bit_cast<std::uint64_t>(value) << 1 >> 1, 52, 1023);
  if (__builtin_isnan(value) != 0)
    put_text(out, how, sign, how.is_upper ? "NAN" : "nan");
  else if (__builtin_isinf(value) != 0)
    put_text(out, how, sign, how.is_upper ? "INF" : "inf");
  else if (how.kind == 'a')
    put_hexadecimal(out, how, sign, number);
  else
    put_decimal(out, how, sign, number);
}

int read_count(const char*& format, std::va_list arguments) {
  if (*format == '*') {
    ++format;
    return va_arg(arguments, int);
  }
  int count = 0;
  while (*format >= '0' && *format <= '9')
    count = count * 10 + (*format++ - '0');
  return count;
}

bool is_any(char letter, const char* set) {
  return letter != '\0' && __builtin_strchr(set, letter) != nullptr;
}

conversion read_conversion(const char*& format, std::va_list arguments) {
  conversion how;
  for (; is_any(*format, "-#0+ "); ++format) {
    how.is_left = how.is_left || *format == '-';
    how.is_alternative = how.is_alternative || *format == '#';
    how.pads_with_zeros = how.pads_with_zeros || *format == '0';
    if (*format == '+' || (*format == ' ' && *how.plus == '\0'))
      how.plus = *format == '+' ? "+" : " ";
  }
  how.width = read_count(format, arguments);
  if (how.width < 0) {
    how.is_left = true;
    how.width = -how.width;
  }
  if (*format == '.')
    how.precision = read_count(++format, arguments);
  for (; is_any(*format, "hljzt"); ++format)
    how.bits = *format == 'h' && how.bits > 8 ? how.bits / 2 : 64;
  how.is_upper = is_any(*format, "AEFGX");
  how.kind = how.is_upper ? static_cast<char>(*format - 'A' + 'a') : *format;
  ++format;
  return how;
}

/// False if the conversion is not one that device code has.
bool put_argument(output& out, conversion how, std::va_list arguments) {
  if (is_any(how.kind, "diuox")) {
    put_integer(out, how, how.bits == 64 ? va_arg(arguments, std::uint64_t) : va_arg(arguments, unsigned));
  } else if (is_any(how.kind, "aefg")) {
    put_real(out, how, va_arg(arguments, double));
  } else if (how.kind == 's' && how.bits == 32) {
    const char* text = va_arg(arguments, const char*);
    put_text(out, how, "", text != nullptr ? text : "(null)", how.precision);
  } else if (how.kind == 'c' && how.bits == 32) {
    const auto letter = static_cast<char>(va_arg(arguments, int));
    put_padded(out, how, "", "", [&](output& to) { to.put(letter); });
  } else if (how.kind == 'p') {
    const auto address = reinterpret_cast<std::uintptr_t>(va_arg(arguments, void*));
    put_padded(out, how, "", address != 0 ? "0x" : "(nil)",
               [&](output& to) { to.put_digits(address, 16, 0); });
  } else if (how.kind == '%') {
    out.put('%');
  } else {
    return false;
  }
  return true;
}

[[gnu::noinline]] int format_text(char* start, std::size_t size, const char* format, std::va_list arguments) {
  output out(start, size);
  for (const char* next = format; *next != '\0';) {
    if (*next != '%')
      out.put(*next++);
    else if (!put_argument(out, read_conversion(++next, arguments), arguments))
      fail("device code does not support a conversion in the format \"", format, "\"");
  }
  out.finish();
  return out.count();
}

} // namespace

extern "C" {

int vsnprintf(char* start, std::size_t size, const char* format, std::va_list arguments) {
  return format_text(start, size, format, arguments);
}

int vsprintf(char* start, const char* format, std::va_list arguments) {
  return format_text(start, ~std::size_t{0}, format, arguments);
}

int snprintf(char* start, std::size_t size, const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  const int count = vsnprintf(start, size, format, arguments);
  va_end(arguments);
  return count;
}

int sprintf(char* start, const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  const int count = vsprintf(start, format, arguments);
  va_end(arguments);
  return count;
}

int vprintf(const char* format, std::va_list arguments) {
  std::va_list again;
  va_copy(again, arguments);
  const std::size_t size = static_cast<std::size_t>(vsnprintf(nullptr, 0, format, again)) + 1;
  va_end(again);
  char* text = new char[size];
  const int count = vsnprintf(text, size, format, arguments);
  printf("%s", text);
  delete[] text;
  return count;
}

int putchar(int letter) {
  printf("%c", letter);
  return static_cast<unsigned char>(letter);
}
}

} // namespace kernelc::support
