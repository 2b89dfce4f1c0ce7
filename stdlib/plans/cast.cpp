// Casts to and from f64 and i32. Those among the other types are fused, and never come here.
#include "builtin.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace kernelc::detail::builtin {
namespace {

// To an integer it saturates, because C++ leaves the overflow undefined and the two devices differ on it.
template <class To>
To convert(double x) {
  if constexpr (std::is_integral_v<To>) {
    using limits = std::numeric_limits<To>;
    return std::isnan(x) ? 0 : static_cast<To>(std::clamp<double>(x, limits::min(), limits::max()));
  } else {
    return static_cast<To>(x);
  }
}

/// A double holds any element exactly, so there is only one rounding.
[[kernel]] void cast_elements(std::size_t size, dtype from, std::span<const std::byte> x, dtype to,
                              std::span<std::byte> result) {
  const std::size_t i = global_id();
  if (i >= size)
    return;
  double exact = 0;
  with_type(from, [&]<class From> { exact = widen(reinterpret_cast<const From*>(x.data())[i]); });
  with_type(to, [&]<class To> { reinterpret_cast<To*>(result.data())[i] = convert<To>(exact); });
}

requirements check(const signature& applied) {
  applied.expect_operands(1);
  const dtype to = applied.options<dtype>();
  return {.result = {to, applied.operands[0].shape}, .is_view = to == applied.operands[0].dtype};
}

void enqueue(const invocation& call) {
  const std::size_t size = call.result_type.size();
  launch_async(call.stream, cast_elements, cover(size), size, call.signature.operands[0].dtype,
               operand_as<std::byte>(call, 0), call.result_type.dtype, result_as<std::byte>(call));
}

} // namespace

void add_cast(table& operations) {
  operations.emplace_back("cast", plan_definition{{check, enqueue}, element_function::cast});
}

} // namespace kernelc::detail::builtin
