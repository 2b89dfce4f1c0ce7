// What the files of built-in operations share.
#pragma once

#include "definition.hpp"
#include "index_map.hpp"

#include <kernelc/half.hpp>
#include <kernelc/kernelc.hpp>
#include <kernelc/plans/builtins.hpp>
#include <kernelc/plans/operation.hpp>

#include <algorithm>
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

using table = std::vector<std::pair<const char*, plan_definition>>;

void add_sources(table& operations);
void add_elementwise(table& operations);
void add_cast(table& operations);
void add_reductions(table& operations);
void add_rearrangements(table& operations);
void add_matmul(table& operations);
void add_windows(table& operations);
void add_softmax(table& operations);

inline void require(bool condition, const char* otherwise) {
  if (!condition)
    throw plan_error(otherwise);
}

inline void require_real(dtype type) {
  require(type != dtype::i32, "it is defined for f32 and f64, and for f16 and bf16, but not for i32");
}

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
  else if (type == dtype::f16)
    body.template operator()<half>();
  else if (type == dtype::bf16)
    body.template operator()<bfloat16>();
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

/// The type that elements are computed in.
template <class T>
using working = std::conditional_t<sizeof(T) == 2, float, T>;
inline bool has_16_bits(dtype type) { return type == dtype::f16 || type == dtype::bf16; }
inline dtype working_dtype(dtype type) { return has_16_bits(type) ? dtype::f32 : type; }
template <class T>
working<T> widen(T x) {
  return static_cast<working<T>>(x);
}

/// Calls `body.operator()<Stored>()` for one of the types that `T` is the working type of.
template <class T, class Body>
void with_stored_type(dtype type, const Body& body) {
  if constexpr (std::is_same_v<T, float>) {
    if (type == dtype::f16)
      return body.template operator()<half>();
    if (type == dtype::bf16)
      return body.template operator()<bfloat16>();
  }
  body.template operator()<T>();
}

/// The unsigned integer of an element's size.
template <class T>
using bits_of = std::conditional_t<sizeof(T) == 2, std::uint16_t,
                                   std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;

/// Neighbouring elements that are loaded and stored together.
template <class T, unsigned Count>
struct alignas(std::min<std::size_t>(sizeof(T) * Count, 16)) packed {
  T values[Count];
};

/// The plan's own arrays always are. A borrowed one need not be.
inline bool is_aligned(const void* array) { return reinterpret_cast<std::uintptr_t>(array) % 16 == 0; }

/// An operand or the result, for a kernel that serves several element types.
template <class T>
std::span<const T> operand_as(const invocation& call, std::size_t index) {
  return {static_cast<const T*>(call.operand_data[index]),
          call.signature.operands[index].bytes() / sizeof(T)};
}
template <class T>
std::span<T> result_as(const invocation& call) {
  return {static_cast<T*>(call.result_data), call.result_type.bytes() / sizeof(T)};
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

shape dense_strides(const shape& extents);
shape broadcast_shape(const shape& a, const shape& b);
/// Where each element of an array of shape `to` is found in one of shape `from`.
index_map broadcast_map(const shape& from, const shape& to);
/// Counts a negative axis from the last, and checks it.
std::size_t resolve_axis(int axis, std::size_t rank);

} // namespace kernelc::detail::builtin
