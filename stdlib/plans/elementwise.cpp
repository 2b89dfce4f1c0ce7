// The names and checks of the element-wise operations. fusion.hpp says how they run.
#include "builtin.hpp"

#include <cmath>
#include <limits>

namespace kernelc::detail::builtin {
namespace {

struct named_function {
  const char* name;
  element_function function;
  bool takes_integers;
};

constexpr named_function of_one[] = {
    {"negate", element_function::negate, true},    {"abs", element_function::abs, true},
    {"sign", element_function::sign, true},        {"relu", element_function::relu, true},
    {"sqrt", element_function::sqrt, false},       {"exp", element_function::exp, false},
    {"log", element_function::log, false},         {"sin", element_function::sin, false},
    {"cos", element_function::cos, false},         {"tanh", element_function::tanh, false},
    {"sigmoid", element_function::sigmoid, false}, {"floor", element_function::floor, false},
    {"ceil", element_function::ceil, false}};

constexpr named_function of_two[] = {{"add", element_function::add, true},
                                     {"subtract", element_function::subtract, true},
                                     {"multiply", element_function::multiply, true},
                                     {"divide", element_function::divide, true},
                                     {"pow", element_function::pow, false},
                                     {"minimum", element_function::minimum, true},
                                     {"maximum", element_function::maximum, true},
                                     {"less", element_function::less, true},
                                     {"less_equal", element_function::less_equal, true},
                                     {"equal", element_function::equal, true}};

requirements check_fill(const signature& applied) {
  applied.expect_operands(0);
  const auto& [type, number] = applied.options<plans::fill_options>();
  using limits = std::numeric_limits<std::int32_t>;
  if (type.dtype == dtype::i32 &&
      !(number >= limits::min() && number <= limits::max() && number == std::trunc(number)))
    throw plan_error("i32 cannot hold " + std::to_string(number));
  return {.result = type};
}

requirements check_one(const signature& applied) {
  applied.expect_operands(1);
  return {.result = applied.operands[0]};
}

requirements check_two(const signature& applied) {
  const dtype type = common_type(applied);
  return {.result = {type, broadcast_shape(applied.operands[0].shape, applied.operands[1].shape)}};
}

void add(table& operations, const named_function& named, requirements (*check)(const signature&)) {
  const auto check_with_type = [named, check](const signature& applied) {
    requirements needs = check(applied);
    if (!named.takes_integers)
      require_real(needs.result.dtype);
    return needs;
  };
  operations.emplace_back(named.name, plan_definition{{check_with_type, nullptr}, named.function});
}

} // namespace

void add_elementwise(table& operations) {
  add(operations, {"fill", element_function::fill, true}, check_fill);
  for (const named_function& named : of_one)
    add(operations, named, check_one);
  for (const named_function& named : of_two)
    add(operations, named, check_two);
}

} // namespace kernelc::detail::builtin

kernelc::plans::value kernelc::detail::plan_scalar(const plans::value& like, double number) {
  return plans::fill({like.type().dtype, {}}, number);
}
