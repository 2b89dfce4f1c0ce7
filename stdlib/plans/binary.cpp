// Functions of two elements, with broadcasting. As for those of one, each type has one kernel.
#include "builtin.hpp"

#include <cmath>
#include <stdexcept>

namespace kernelc::detail::builtin {
namespace {

enum class binary : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  pow,
  minimum,
  maximum,
  less,
  less_equal,
  equal
};

template <class T>
T quotient(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    if (b == 0)
      throw std::domain_error("operation 'divide': integer division by zero");
    if (b == -1)
      return static_cast<T>(-static_cast<wrapping<T>>(a));
  }
  return a / b;
}

template <class T>
T compute(binary function, T a, T b) {
  using ring = wrapping<T>;
  switch (function) {
  case binary::add:
    return static_cast<T>(static_cast<ring>(a) + static_cast<ring>(b));
  case binary::subtract:
    return static_cast<T>(static_cast<ring>(a) - static_cast<ring>(b));
  case binary::multiply:
    return static_cast<T>(static_cast<ring>(a) * static_cast<ring>(b));
  case binary::divide:
    return quotient(a, b);
  case binary::minimum:
    return smaller(a, b);
  case binary::maximum:
    return larger(a, b);
  case binary::less:
    return static_cast<T>(a < b);
  case binary::less_equal:
    return static_cast<T>(a <= b);
  case binary::pow:
    if constexpr (!std::is_integral_v<T>)
      return std::pow(a, b);
    break;
  case binary::equal:
    break;
  }
  return static_cast<T>(a == b);
}

template <class T>
[[kernel]] void zip_elements(binary function, std::span<const T> a, index_map in_a, std::span<const T> b,
                             index_map in_b, std::span<T> result) {
  if (const std::size_t i = global_id(); i < result.size())
    result[i] = compute(function, a[in_a(i)], b[in_b(i)]);
}

plans::operation make_binary(binary function) {
  const auto check = [function](const signature& applied) {
    const dtype type = common_type(applied);
    if (function == binary::pow)
      require_real(type);
    return requirements{
        .result = {type, broadcast_shape(applied.operands[0].shape, applied.operands[1].shape)}};
  };
  const auto enqueue = [function](const invocation& call) {
    const index_map in_a = broadcast_map(call.signature.operands[0].shape, call.result_type.shape);
    const index_map in_b = broadcast_map(call.signature.operands[1].shape, call.result_type.shape);
    with_type(call.result_type.dtype, [&]<class T> {
      launch_async(call.stream, zip_elements<T>, cover(call.result_type.size()), function, call.operand<T>(0),
                   in_a, call.operand<T>(1), in_b, call.result<T>());
    });
  };
  return {check, enqueue};
}

} // namespace

void add_binary(table& operations) {
  constexpr std::pair<const char*, binary> functions[] = {
      {"add", binary::add},         {"subtract", binary::subtract}, {"multiply", binary::multiply},
      {"divide", binary::divide},   {"pow", binary::pow},           {"minimum", binary::minimum},
      {"maximum", binary::maximum}, {"less", binary::less},         {"less_equal", binary::less_equal},
      {"equal", binary::equal}};
  for (const auto& [name, function] : functions)
    operations.emplace_back(name, make_binary(function));
}

} // namespace kernelc::detail::builtin
