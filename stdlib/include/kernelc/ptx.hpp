// PTX instructions in C++ code.
#pragma once

#include <kernelc/detail/ptx_form.hpp>
#include <kernelc/error.hpp>
#include <kernelc/intrinsics.hpp>

#include <array>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

namespace kernelc {
namespace detail {

/// The compiler replaces each call in device code; this body is the host's. After the effect come each
/// operand's code, and then each one's address.
template <class... CodesAndAddresses>
void ptx_statement(const char* text, ptx_effect, CodesAndAddresses...) {
  throw error(std::string("inline PTX was reached on the host; test on_gpu() first: ") + text);
}

template <class T>
consteval ptx_type ptx_type_for() {
  static_assert(
      std::is_trivially_copyable_v<T> &&
          (sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8),
      "kernelc: the operands and results of inline PTX must be numbers or pointers, or arrays of them");
  if (std::is_pointer_v<T>)
    return ptx_type::pointer;
  if (std::is_same_v<T, float> || std::is_same_v<T, double>)
    return sizeof(T) == 4 ? ptx_type::float32 : ptx_type::float64;
  return static_cast<ptx_type>(__builtin_ctz(sizeof(T)));
}

template <ptx_role Role, class T>
inline constexpr unsigned ptx_code = encode_ptx_operand(Role, ptx_type_for<T>(), 0);
template <ptx_role Role, class T, std::size_t Length>
inline constexpr unsigned ptx_code<Role, std::array<T, Length>> = [] {
  static_assert(Length > 0, "kernelc: an array in inline PTX must have elements");
  return encode_ptx_operand(Role, ptx_type_for<T>(), Length);
}();

/// An operand that the statement writes.
template <ptx_role Role, class T>
struct ptx_variable {
  static constexpr unsigned code = ptx_code<Role, T>;
  T* variable;

  [[gnu::always_inline]] void* address() const { return variable; }
};

/// An operand that the statement only reads.
template <ptx_role Role, class T>
struct ptx_value {
  static constexpr unsigned code = ptx_code<Role, T>;
  T value;

  [[gnu::always_inline]] void* address() { return __builtin_addressof(value); }
};

template <class T>
struct ptx_operand_for {
  using type = ptx_value<ptx_role::input, T>;
};
template <ptx_role Role, class T>
struct ptx_operand_for<ptx_variable<Role, T>> {
  using type = ptx_variable<Role, T>;
};
template <ptx_role Role, class T>
struct ptx_operand_for<ptx_value<Role, T>> {
  using type = ptx_value<Role, T>;
};

template <class T>
[[gnu::always_inline]] inline ptx_variable<ptx_role::result, T> ptx_result(T& variable) {
  return {__builtin_addressof(variable)};
}

template <class T>
inline constexpr bool is_several_results = false;
template <class... Ts>
inline constexpr bool is_several_results<std::tuple<Ts...>> = true;
template <class First, class Second>
inline constexpr bool is_several_results<std::pair<First, Second>> = true;

template <ptx_effect Effect, class... Operands>
[[gnu::always_inline]] inline void run_ptx(const char* text, Operands... operands) {
  ptx_statement(text, Effect, Operands::code..., operands.address()...);
}

/// `inline_ptx`, with a promise about what the statement does.
template <class Result, ptx_effect Effect, class... Operands>
[[gnu::always_inline]] inline Result ptx_with_effect(const char* text, Operands... operands) {
  if constexpr (std::is_void_v<Result>) {
    run_ptx<Effect>(text, typename ptx_operand_for<Operands>::type{operands}...);
  } else if constexpr (std::is_same_v<Result, bool>) {
    return (ptx_with_effect<unsigned char, Effect>(text, operands...) & 1) != 0;
  } else if constexpr (is_several_results<Result>) {
    Result results;
    [&]<std::size_t... Each>(std::index_sequence<Each...>) __attribute__((always_inline)) {
      ptx_with_effect<void, Effect>(text, ptx_result(std::get<Each>(results))..., operands...);
    }(std::make_index_sequence<std::tuple_size_v<Result>>());
    return results;
  } else {
    Result result;
    ptx_with_effect<void, Effect>(text, ptx_result(result), operands...);
    return result;
  }
}

} // namespace detail

/// An operand of `inline_ptx` that the instructions both read and write.
template <class T>
[[gnu::always_inline]] inline detail::ptx_variable<detail::ptx_role::in_out, T> in_out(T& variable) {
  static_assert(!std::is_const_v<T>, "kernelc: inline PTX writes an in_out operand, so it cannot be const");
  return {__builtin_addressof(variable)};
}

/// An operand of `inline_ptx` that is written into the text as a decimal number.
template <class T>
[[gnu::always_inline]] inline detail::ptx_value<detail::ptx_role::immediate, std::int64_t>
immediate(T value) {
  static_assert(std::is_integral_v<T> || std::is_enum_v<T>,
                "kernelc: an immediate operand of inline PTX must be an integer");
  return {static_cast<std::int64_t>(value)};
}

/// Puts `text`, a constant, into the kernel. The results are numbered from `%0`, and the operands after them.
/// `Result` is `void`, one result, or a `std::tuple` or `std::pair` of several. A `std::array` takes one
/// number, which stands for its elements in braces. Reaching it on the CPU device is a `kernel_error`.
template <class Result, class... Operands>
[[gnu::always_inline]] inline Result inline_ptx(const char* text, Operands... operands) {
  return detail::ptx_with_effect<std::remove_cv_t<Result>, detail::ptx_effect::any>(text, operands...);
}

} // namespace kernelc
