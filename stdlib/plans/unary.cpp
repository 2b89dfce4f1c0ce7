// Functions of one element. One kernel for each type selects the function at run time: the branch is uniform
// and memory is the limit, while a kernel for each function would multiply build and load times.
#include "builtin.hpp"

#include <cmath>
#include <limits>

namespace kernelc::detail::builtin {
namespace {

// Those after `relu` are for floating point only.
enum class unary : std::uint8_t {
  negate,
  abs,
  sign,
  relu,
  sqrt,
  exp,
  log,
  sin,
  cos,
  tanh,
  sigmoid,
  floor,
  ceil
};

template <class T>
T compute_real(unary function, T x) {
  switch (function) {
  case unary::abs:
    return std::abs(x);
  case unary::sqrt:
    return std::sqrt(x);
  case unary::exp:
    return std::exp(x);
  case unary::log:
    return std::log(x);
  case unary::sin:
    return std::sin(x);
  case unary::cos:
    return std::cos(x);
  case unary::tanh:
    return std::tanh(x);
  case unary::sigmoid:
    return 1 / (1 + std::exp(-x));
  case unary::floor:
    return std::floor(x);
  default:
    return std::ceil(x);
  }
}

template <class T>
T compute(unary function, T x) {
  const T negated = static_cast<T>(-static_cast<wrapping<T>>(x));
  if (function == unary::negate)
    return negated;
  if (function == unary::sign)
    return x > 0 ? T{1} : x < 0 ? T{-1} : x;
  if (function == unary::relu)
    return larger(x, T{0});
  if constexpr (std::is_integral_v<T>)
    return x < 0 ? negated : x;
  else
    return compute_real(function, x);
}

template <class T>
[[kernel]] void map_elements(unary function, std::span<const T> x, std::span<T> result) {
  if (const std::size_t i = global_id(); i < result.size())
    result[i] = compute(function, x[i]);
}

// To an integer it saturates, because C++ leaves the overflow undefined and the two devices differ on it.
template <class To, class From>
To convert(From x) {
  if constexpr (std::is_integral_v<To> && !std::is_integral_v<From>) {
    using limits = std::numeric_limits<To>;
    if (std::isnan(x))
      return 0;
    if (x <= static_cast<From>(limits::min()))
      return limits::min();
    if (x >= static_cast<From>(limits::max()))
      return limits::max();
  }
  return static_cast<To>(x);
}

template <class From, class To>
[[kernel]] void cast_elements(std::span<const From> x, std::span<To> result) {
  if (const std::size_t i = global_id(); i < result.size())
    result[i] = convert<To>(x[i]);
}

plans::operation make_unary(unary function) {
  const auto check = [function](const signature& applied) {
    applied.expect_operands(1);
    if (function > unary::relu)
      require_real(applied.operands[0].dtype);
    return requirements{.result = applied.operands[0]};
  };
  const auto enqueue = [function](const invocation& call) {
    with_type(call.result_type.dtype, [&]<class T> {
      launch_async(call.stream, map_elements<T>, cover(call.result_type.size()), function, call.operand<T>(0),
                   call.result<T>());
    });
  };
  return {check, enqueue};
}

requirements check_cast(const signature& applied) {
  applied.expect_operands(1);
  const dtype to = applied.options<dtype>();
  return {.result = {to, applied.operands[0].shape}, .is_view = to == applied.operands[0].dtype};
}

void enqueue_cast(const invocation& call) {
  with_type(call.signature.operands[0].dtype, [&]<class From> {
    with_type(call.result_type.dtype, [&]<class To> {
      if constexpr (!std::is_same_v<From, To>)
        launch_async(call.stream, cast_elements<From, To>, cover(call.result_type.size()),
                     call.operand<From>(0), call.result<To>());
    });
  });
}

} // namespace

void add_unary(table& operations) {
  constexpr std::pair<const char*, unary> functions[] = {
      {"negate", unary::negate}, {"abs", unary::abs},   {"sign", unary::sign},       {"relu", unary::relu},
      {"sqrt", unary::sqrt},     {"exp", unary::exp},   {"log", unary::log},         {"sin", unary::sin},
      {"cos", unary::cos},       {"tanh", unary::tanh}, {"sigmoid", unary::sigmoid}, {"floor", unary::floor},
      {"ceil", unary::ceil}};
  for (const auto& [name, function] : functions)
    operations.emplace_back(name, make_unary(function));
  operations.emplace_back("cast", plans::operation{check_cast, enqueue_cast});
}

} // namespace kernelc::detail::builtin
