// What the registry holds for each name.
#pragma once

#include <kernelc/plans/operation.hpp>

#include <cstdint>
#include <optional>
#include <utility>

namespace kernelc::detail {

/// What an element-wise operation computes.
enum class element_function : std::uint8_t {
  // Of no operand.
  fill,
  // Of one.
  cast,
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
  ceil,
  // Of two.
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

struct plan_definition {
  plan_definition(plans::operation given, std::optional<element_function> computed = std::nullopt)
      : operation(std::move(given)), function(computed) {}

  plans::operation operation;
  /// Only built-in operations have one. It takes the place of `enqueue` wherever they can be fused.
  std::optional<element_function> function;
};

} // namespace kernelc::detail
