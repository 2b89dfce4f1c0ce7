// What the files of built-in operations share.
#pragma once

#include <kernelc/kernelc.hpp>
#include <kernelc/plans/builtins.hpp>
#include <kernelc/plans/operation.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace kernelc::detail::builtin {

using plans::dtype;
using plans::invocation;
using plans::plan_error;
using plans::requirements;
using plans::shape;
using plans::signature;
using plans::tensor_type;

using table = std::vector<std::pair<const char*, plans::operation>>;

void add_sources(table& operations);
void add_unary(table& operations);
void add_binary(table& operations);
void add_reductions(table& operations);
void add_rearrangements(table& operations);
void add_matmul(table& operations);
void add_windows(table& operations);
void add_softmax(table& operations);

inline void require(bool condition, const char* otherwise) {
  if (!condition)
    throw plan_error(otherwise);
}

inline void require_real(dtype type) { require(type != dtype::i32, "it is defined for f32 and f64 only"); }

/// The element type of two operands.
inline dtype common_type(const signature& applied) {
  applied.expect_operands(2);
  require(applied.operands[0].dtype == applied.operands[1].dtype, "the element types differ; use `cast`");
  return applied.operands[0].dtype;
}

/// Call `body.operator()<T>()` for the C++ type of `type`.
template <class Body>
void with_real_type(dtype type, const Body& body) {
  if (type == dtype::f32)
    body.template operator()<float>();
  else
    body.template operator()<double>();
}
template <class Body>
void with_type(dtype type, const Body& body) {
  if (type == dtype::i32)
    body.template operator()<std::int32_t>();
  else
    with_real_type(type, body);
}

/// Integers are added and multiplied unsigned, so that they wrap.
template <class T>
using wrapping = std::conditional_t<std::is_integral_v<T>, std::uint32_t, T>;

/// Both give a NaN if either side is one.
template <class T>
T smaller(T a, T b) {
  return a < b || a != a ? a : b; // NOLINT(misc-redundant-expression)
}
template <class T>
T larger(T a, T b) {
  return a > b || a != a ? a : b; // NOLINT(misc-redundant-expression)
}

constexpr std::size_t divide_up(std::size_t count, std::size_t part) { return (count + part - 1) / part; }

/// Turns an index into a dense array into an offset in a strided one.
class index_map {
public:
  index_map(const shape& extents, const shape& strides);

  [[nodiscard]] std::size_t operator()(std::size_t index) const {
    std::size_t offset = 0;
    // Unrolled and without an early exit, so that every subscript is a constant. Any other would make each
    // thread copy the arrays from the kernel's parameters to its stack.
#pragma GCC unroll 8
    for (unsigned axis = 0; axis + 1 < plans::max_rank; ++axis) {
      if (axis + 1 < rank_) {
        offset += index % extents_[axis] * strides_[axis];
        index /= extents_[axis];
      }
    }
    return offset + (index * slowest_stride_);
  }

private:
  // The fastest axis first. Neighbours that continue each other are merged, which saves a division.
  std::size_t extents_[plans::max_rank] = {};
  std::size_t strides_[plans::max_rank] = {};
  std::size_t slowest_stride_ = 0;
  unsigned rank_ = 0;
};

shape dense_strides(const shape& extents);
shape broadcast_shape(const shape& a, const shape& b);
/// Where each element of an array of shape `to` is found in one of shape `from`.
index_map broadcast_map(const shape& from, const shape& to);
/// Counts a negative axis from the last, and checks it.
std::size_t resolve_axis(int axis, std::size_t rank);

} // namespace kernelc::detail::builtin
