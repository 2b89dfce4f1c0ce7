// `strtol`, `strtod` and their relatives, and the `errno` that they set. `std::stoi` and the like are
// replaced as well, so that a failure is reported at the caller's line.

#include "decimal.hpp"
#include "failure.hpp"

#include <bit>
#include <cctype>
#include <cerrno>
#include <cstddef>
#include <limits>
#include <type_traits>

namespace kernelc::support {
namespace {

template <class T>
struct parsed {
  T value;
  const char* end; ///< The start of the text, if there is no number.
  bool is_out_of_range;
};

unsigned digit_value(char letter) {
  constexpr unsigned none = 36;
  if (std::isdigit(letter) != 0)
    return static_cast<unsigned>(letter - '0');
  return std::isalpha(letter) != 0 ? static_cast<unsigned>(std::tolower(letter) - 'a' + 10) : none;
}

/// True for a minus.
bool read_sign(const char*& next) { return (*next == '-' || *next == '+') && *next++ == '-'; }

const char* skip_spaces(const char* next) {
  while (std::isspace(*next) != 0)
    ++next;
  return next;
}

bool read_word(const char*& next, const char* word) {
  const char* end = next;
  for (; *word != '\0'; ++word)
    if (std::tolower(*end++) != *word)
      return false;
  next = end;
  return true;
}

/// Skips the "(…)" that may follow "nan". Its value is ignored.
const char* skip_nan_payload(const char* start) {
  if (*start != '(')
    return start;
  const char* next = start + 1;
  while (std::isalnum(*next) != 0 || *next == '_')
    ++next;
  return *next == ')' ? next + 1 : start;
}

bool is_hexadecimal(const char* next) { return read_word(next, "0x") && digit_value(*next) < 16; }

bool is_binary(const char* next) { return read_word(next, "0b") && digit_value(*next) < 2; }

struct radix {
  int base;
  bool reads_0b; ///< As C23 does.
};

template <class T>
  requires std::is_integral_v<T>
parsed<T> parse(const char* text, radix wanted) {
  const char* next = skip_spaces(text);
  const bool is_negative = read_sign(next);
  auto base = static_cast<unsigned>(wanted.base);
  if ((base == 0 || base == 16) && is_hexadecimal(next)) {
    next += 2;
    base = 16;
  } else if (wanted.reads_0b && (base == 0 || base == 2) && is_binary(next)) {
    next += 2;
    base = 2;
  } else if (base == 0) {
    base = *next == '0' ? 8 : 10;
  }
  if (base < 2 || base > 36 || digit_value(*next) >= base)
    return {0, text, false};
  std::uint64_t size = 0;
  bool overflows = false;
  for (; digit_value(*next) < base; ++next)
    overflows = overflows || __builtin_mul_overflow(size, base, &size) ||
                __builtin_add_overflow(size, digit_value(*next), &size);
  using limits = std::numeric_limits<T>;
  const bool is_below_zero = is_negative && limits::is_signed;
  if (overflows || size > std::uint64_t{limits::max()} + (is_below_zero ? 1 : 0))
    return {is_below_zero ? limits::min() : limits::max(), next, true};
  return {static_cast<T>(is_negative ? -size : size), next, false};
}

/// A number as written: its digits from the first that is not zero, perhaps with a point among them.
struct numeral {
  const char* first = nullptr;
  const char* last = nullptr;
  int leading_place = -1;
};

numeral read_numeral(const char*& next) {
  numeral number;
  for (bool is_fraction = false; std::isdigit(*next) != 0 || (*next == '.' && !is_fraction); ++next) {
    if (*next == '.') {
      is_fraction = true;
      continue;
    }
    if (number.first == nullptr && *next != '0')
      number.first = next;
    number.leading_place += (number.first != nullptr ? 1 : 0) - (is_fraction ? 1 : 0);
  }
  number.last = next;
  if (const char* power = next; read_word(power, "e")) {
    const bool is_negative = read_sign(power);
    int size = 0;
    for (; std::isdigit(*power) != 0; next = ++power)
      size = size < 100'000'000 ? size * 10 + (*power - '0') : size;
    number.leading_place += is_negative ? -size : size;
  }
  return number;
}

int compare(const numeral& number, const decimal& exact) {
  int place = exact.leading_place();
  if (number.leading_place != place)
    return number.leading_place - place;
  for (const char* next = number.first; next != number.last; ++next)
    if (*next != '.')
      if (const int order = *next - '0' - static_cast<int>(exact.digit(place--)); order != 0)
        return order;
  return exact.trailing_place() <= place ? -1 : 0;
}

/// Within a few units of the last place.
double estimate(const numeral& number) {
  std::uint64_t leading = 0;
  int power = number.leading_place + 1;
  for (const char* next = number.first; next != number.last && leading < 1'000'000'000'000'000'000; ++next) {
    if (*next != '.') {
      leading = leading * 10 + static_cast<unsigned>(*next - '0');
      --power;
    }
  }
  auto value = static_cast<double>(leading);
  while (power != 0 && value != 0 && value <= std::numeric_limits<double>::max()) {
    const int direction = power < 0 ? -1 : 1;
    double factor = 1;
    for (; power != 0 && factor < 1e22; power -= direction)
      factor *= 10;
    value = direction < 0 ? value / factor : value * factor;
  }
  return value;
}

/// Steps from the estimate until the numeral lies between the midpoints on its two sides.
template <class T>
T nearest(const numeral& number) {
  using limits = std::numeric_limits<T>;
  using word = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
  const auto rounds_above = [&](word bits) {
    const binary below = unpack(bits, limits::digits - 1, limits::max_exponent - 1);
    const int order = compare(number, decimal(2 * below.mantissa + 1, below.exponent - 1));
    return order > 0 || (order == 0 && bits % 2 != 0);
  };
  auto bits = std::bit_cast<word>(static_cast<T>(estimate(number)));
  while (bits != std::bit_cast<word>(limits::infinity()) && rounds_above(bits))
    ++bits;
  while (bits != 0 && !rounds_above(bits - 1))
    --bits;
  return std::bit_cast<T>(bits);
}

template <class T>
  requires std::is_floating_point_v<T>
[[gnu::noinline]] parsed<T> parse(const char* text) {
  using limits = std::numeric_limits<T>;
  const char* next = skip_spaces(text);
  const T sign = read_sign(next) ? -1 : 1;
  if (read_word(next, "infinity") || read_word(next, "inf"))
    return {sign * limits::infinity(), next, false};
  if (read_word(next, "nan"))
    return {sign < 0 ? -limits::quiet_NaN() : limits::quiet_NaN(), skip_nan_payload(next), false};
  if (is_hexadecimal(next))
    fail("device code cannot parse the hexadecimal floating-point number \"", text, "\"");
  if (std::isdigit(next[*next == '.' ? 1 : 0]) == 0)
    return {0, text, false};
  const numeral number = read_numeral(next);
  if (number.first == nullptr)
    return {sign * 0, next, false};
  const T size = nearest<T>(number);
  return {sign * size, next, size < limits::min() || size > limits::max()};
}

template <class T, class... Radix>
T convert(const char* text, char** end, Radix... wanted) {
  const parsed<T> result = parse<T>(text, wanted...);
  if (result.is_out_of_range)
    errno = ERANGE;
  if (((wanted.base < 0 || wanted.base == 1 || wanted.base > 36) || ...))
    errno = EINVAL;
  if (end != nullptr)
    *end = const_cast<char*>(result.end);
  return result.value;
}

template <class T, class... Radix>
KERNELC_IN_CALLER T convert_or_fail(const char* name, const char* text, std::size_t* length,
                                    Radix... wanted) {
  const parsed<T> result = parse<T>(text, wanted...);
  if (result.end == text)
    fail("std::invalid_argument: ", name);
  if (result.is_out_of_range)
    fail("std::out_of_range: ", name);
  if (length != nullptr)
    *length = static_cast<std::size_t>(result.end - text);
  return result.value;
}

} // namespace
} // namespace kernelc::support

using kernelc::support::convert;
using kernelc::support::convert_or_fail;
using kernelc::support::radix;

// The headers of glibc 2.38 and later send calls to the second name.
#define KERNELC_INTEGER_PARSER(name, T)                                                                      \
  extern "C" T name(const char* text, char** end, int base) noexcept {                                       \
    return convert<T>(text, end, radix{base, false});                                                        \
  }                                                                                                          \
  extern "C" T __isoc23_##name(const char* text, char** end, int base) noexcept {                            \
    return convert<T>(text, end, radix{base, true});                                                         \
  }
#define KERNELC_REAL_PARSER(name, T)                                                                         \
  extern "C" T name(const char* text, char** end) noexcept { return convert<T>(text, end); }

KERNELC_INTEGER_PARSER(strtol, long)
KERNELC_INTEGER_PARSER(strtoll, long long)
KERNELC_INTEGER_PARSER(strtoul, unsigned long)
KERNELC_INTEGER_PARSER(strtoull, unsigned long long)
KERNELC_INTEGER_PARSER(strtoimax, long)
KERNELC_INTEGER_PARSER(strtoumax, unsigned long)
KERNELC_REAL_PARSER(strtof, float)
KERNELC_REAL_PARSER(strtod, double)

extern "C" {
int* __errno_location() noexcept {
  static thread_local int number;
  return &number;
}

int atoi(const char* text) noexcept { return static_cast<int>(strtol(text, nullptr, 10)); }
long atol(const char* text) noexcept { return strtol(text, nullptr, 10); }
long long atoll(const char* text) noexcept { return strtoll(text, nullptr, 10); }
double atof(const char* text) noexcept { return strtod(text, nullptr); }
}

// libstdc++'s template under `std::stoi` and the like. It is declared here because <string> would bring
// glibc's inline `atoi` with it.
namespace __gnu_cxx {

template <class Wide, class Result, class Letter, class... Base>
Result __stoa(Wide (*)(const Letter*, Letter**, Base...), const char* name, const Letter* text,
              std::size_t* length, Base... base);

#define KERNELC_INTEGER_CONVERSION(parser, Wide, Result)                                                     \
  template <>                                                                                                \
  KERNELC_IN_CALLER Result __stoa<Wide, Result, char, int>(Wide(*given)(const char*, char**, int),           \
                                                           const char* name, const char* text,               \
                                                           std::size_t* length, int base) {                  \
    return convert_or_fail<Result>(name, text, length, radix{base, given == __isoc23_##parser});             \
  }
#define KERNELC_REAL_CONVERSION(T)                                                                           \
  template <>                                                                                                \
  KERNELC_IN_CALLER T __stoa<T, T, char>(T (*)(const char*, char**), const char* name, const char* text,     \
                                         std::size_t* length) {                                              \
    return convert_or_fail<T>(name, text, length);                                                           \
  }

KERNELC_INTEGER_CONVERSION(strtol, long, int)
KERNELC_INTEGER_CONVERSION(strtol, long, long)
KERNELC_INTEGER_CONVERSION(strtoll, long long, long long)
KERNELC_INTEGER_CONVERSION(strtoul, unsigned long, unsigned long)
KERNELC_INTEGER_CONVERSION(strtoull, unsigned long long, unsigned long long)
KERNELC_REAL_CONVERSION(float)
KERNELC_REAL_CONVERSION(double)

} // namespace __gnu_cxx
