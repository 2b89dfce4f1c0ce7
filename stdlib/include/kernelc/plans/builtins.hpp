// The built-in operations. Each function is `apply` with its own name; the kernels are in a library.
#pragma once

#include <kernelc/plans/value.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace kernelc::detail {

/// `number`, with the element type of `like`.
plans::value plan_scalar(const plans::value& like, double number);

} // namespace kernelc::detail

namespace kernelc::plans {

// Sources.

struct fill_options {
  tensor_type type;
  double number = 0;
};
inline value fill(tensor_type type, double number) {
  return apply("fill", {}, fill_options{std::move(type), number});
}

/// Each run of a plan draws new numbers; plans with the same seed draw the same series.
struct uniform_options {
  tensor_type type;
  std::uint64_t seed = 0;
  double low = 0;
  double high = 1; ///< Never drawn.
};
inline value uniform(uniform_options options) { return apply("uniform", {}, std::move(options)); }

struct normal_options {
  tensor_type type;
  std::uint64_t seed = 0;
  double mean = 0;
  double deviation = 1;
};
inline value normal(normal_options options) { return apply("normal", {}, std::move(options)); }

// Element by element. Two operands have the same element type, and their shapes broadcast as in NumPy.

inline value negate(const value& x) { return apply("negate", {x}); }
inline value abs(const value& x) { return apply("abs", {x}); }
inline value sign(const value& x) { return apply("sign", {x}); }
inline value relu(const value& x) { return apply("relu", {x}); }
inline value sqrt(const value& x) { return apply("sqrt", {x}); }
inline value exp(const value& x) { return apply("exp", {x}); }
inline value log(const value& x) { return apply("log", {x}); }
inline value sin(const value& x) { return apply("sin", {x}); }
inline value cos(const value& x) { return apply("cos", {x}); }
inline value tanh(const value& x) { return apply("tanh", {x}); }
inline value sigmoid(const value& x) { return apply("sigmoid", {x}); }
inline value floor(const value& x) { return apply("floor", {x}); }
inline value ceil(const value& x) { return apply("ceil", {x}); }
inline value cast(const value& x, dtype type) { return apply("cast", {x}, type); }

inline value add(const value& a, const value& b) { return apply("add", {a, b}); }
inline value subtract(const value& a, const value& b) { return apply("subtract", {a, b}); }
inline value multiply(const value& a, const value& b) { return apply("multiply", {a, b}); }
inline value divide(const value& a, const value& b) { return apply("divide", {a, b}); }
inline value pow(const value& a, const value& b) { return apply("pow", {a, b}); }
inline value minimum(const value& a, const value& b) { return apply("minimum", {a, b}); }
inline value maximum(const value& a, const value& b) { return apply("maximum", {a, b}); }
/// Comparisons give 1 or 0, of the operands' type.
inline value less(const value& a, const value& b) { return apply("less", {a, b}); }
inline value less_equal(const value& a, const value& b) { return apply("less_equal", {a, b}); }
inline value equal(const value& a, const value& b) { return apply("equal", {a, b}); }

inline value operator-(const value& x) { return negate(x); }
inline value operator+(const value& a, const value& b) { return add(a, b); }
inline value operator-(const value& a, const value& b) { return subtract(a, b); }
inline value operator*(const value& a, const value& b) { return multiply(a, b); }
inline value operator/(const value& a, const value& b) { return divide(a, b); }
inline value operator+(const value& a, double b) { return a + detail::plan_scalar(a, b); }
inline value operator-(const value& a, double b) { return a - detail::plan_scalar(a, b); }
inline value operator*(const value& a, double b) { return a * detail::plan_scalar(a, b); }
inline value operator/(const value& a, double b) { return a / detail::plan_scalar(a, b); }
inline value operator+(double a, const value& b) { return detail::plan_scalar(b, a) + b; }
inline value operator-(double a, const value& b) { return detail::plan_scalar(b, a) - b; }
inline value operator*(double a, const value& b) { return detail::plan_scalar(b, a) * b; }
inline value operator/(double a, const value& b) { return detail::plan_scalar(b, a) / b; }

// Reductions. A negative axis counts from the last.

struct reduce_options {
  std::vector<int> axes;  ///< Empty: all of them.
  bool keep_axes = false; ///< Leave each reduced axis in the shape, with extent 1.
};
inline value sum(const value& x, reduce_options how = {}) { return apply("sum", {x}, std::move(how)); }
inline value product(const value& x, reduce_options how = {}) {
  return apply("product", {x}, std::move(how));
}
inline value mean(const value& x, reduce_options how = {}) { return apply("mean", {x}, std::move(how)); }
inline value min(const value& x, reduce_options how = {}) { return apply("min", {x}, std::move(how)); }
inline value max(const value& x, reduce_options how = {}) { return apply("max", {x}, std::move(how)); }

// Rearranging.

/// Shares the operand's memory.
inline value reshape(const value& x, shape extents) { return apply("reshape", {x}, std::move(extents)); }

/// Axis `i` of the result is axis `order[i]` of `x`. An empty order swaps the last two.
inline value transpose(const value& x, std::vector<int> order = {}) {
  return apply("transpose", {x}, std::move(order));
}

struct interval {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::size_t step = 1;
};
/// One interval for each leading axis; the other axes stay whole.
inline value slice(const value& x, std::vector<interval> intervals) {
  return apply("slice", {x}, std::move(intervals));
}

// Linear algebra and networks. Images are [batch, channel, row, column], and pairs are {row, column}.

/// [..., m, k] times [..., k, n], where the leading axes broadcast.
inline value matmul(const value& a, const value& b) { return apply("matmul", {a, b}); }

struct conv_options {
  std::array<std::size_t, 2> stride = {1, 1};
  std::array<std::size_t, 2> padding = {0, 0};
  std::array<std::size_t, 2> dilation = {1, 1};
};
/// Cross-correlation with filters of [output channel, input channel, row, column].
inline value conv2d(const value& images, const value& filters, conv_options options = {}) {
  return apply("conv2d", {images, filters}, options);
}

struct pool_options {
  std::array<std::size_t, 2> window = {2, 2};
  std::array<std::size_t, 2> stride = {0, 0};  ///< Zero: the window's extent.
  std::array<std::size_t, 2> padding = {0, 0}; ///< Takes no part in a maximum or an average.
};
inline value max_pool(const value& images, pool_options options = {}) {
  return apply("max_pool", {images}, options);
}
inline value average_pool(const value& images, pool_options options = {}) {
  return apply("average_pool", {images}, options);
}

inline value softmax(const value& x, int axis = -1) { return apply("softmax", {x}, axis); }

} // namespace kernelc::plans
