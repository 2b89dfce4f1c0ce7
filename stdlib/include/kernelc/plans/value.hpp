// The nodes of a graph of operations. Making one checks types and shapes, and computes nothing.
#pragma once

#include <kernelc/buffer.hpp>
#include <kernelc/detail/string_abi.hpp>
#include <kernelc/error.hpp>
#include <kernelc/half.hpp>

#include <any>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace kernelc::detail {
struct plan_node;
}

namespace kernelc::plans {

/// A wrong shape, type, option or name. The text names the operation or the input.
class plan_error : public error {
public:
  using error::error;
};

enum class dtype : std::uint8_t { f32, f64, i32, f16, bf16 };

template <class T>
concept element = std::is_same_v<T, float> || std::is_same_v<T, double> || std::is_same_v<T, std::int32_t> ||
                  std::is_same_v<T, half> || std::is_same_v<T, bfloat16>;

template <element T>
inline constexpr dtype dtype_of = std::is_same_v<T, float>      ? dtype::f32
                                  : std::is_same_v<T, double>   ? dtype::f64
                                  : std::is_same_v<T, half>     ? dtype::f16
                                  : std::is_same_v<T, bfloat16> ? dtype::bf16
                                                                : dtype::i32;

/// Extents, the last one fastest in memory. An empty shape is a scalar.
using shape = std::vector<std::size_t>;
inline constexpr std::size_t max_rank = 8;

struct tensor_type {
  plans::dtype dtype = plans::dtype::f32;
  plans::shape shape;

  /// Both throw `plan_error` if the result overflows.
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] std::size_t bytes() const;
  friend bool operator==(const tensor_type&, const tensor_type&) = default;
};

/// `f32`, and `f32[2, 3]`.
std::string to_string(dtype type);
std::string to_string(const tensor_type& type);

/// A cheap, immutable handle. It keeps alive all that it is computed from.
class value {
public:
  // No moves, so that a handle is never empty.
  value(const value&) = default;
  value& operator=(const value&) = default;

  [[nodiscard]] const tensor_type& type() const noexcept;
  [[nodiscard]] const plans::shape& shape() const noexcept { return type().shape; }

private:
  friend detail::plan_node;
  explicit value(std::shared_ptr<detail::plan_node> node) noexcept : node_(std::move(node)) {}

  std::shared_ptr<detail::plan_node> node_;
};

} // namespace kernelc::plans

namespace kernelc::detail {

/// Contiguous elements in host or device memory.
struct plan_elements {
  const void* data;
  std::size_t size;
  plans::dtype type;
};

template <class Range>
plan_elements elements_of(const Range& range) {
  using item = std::remove_cvref_t<decltype(*std::data(range))>;
  static_assert(plans::element<item>,
                "the elements of a plan are float, double, half, bfloat16 or std::int32_t");
  return {std::data(range), std::size(range), plans::dtype_of<item>};
}

plans::value make_constant(plan_elements elements, plans::shape extents);
plans::value make_borrowed(plan_elements elements, plans::shape extents);

} // namespace kernelc::detail

namespace kernelc::plans {

/// Stands for data that `plan::set` supplies. `name` is for messages.
value input(std::string name, dtype type, shape extents);

/// Copies a contiguous range, in host or device memory, to the device now.
template <class Range>
value constant(const Range& range, shape extents) {
  return detail::make_constant(detail::elements_of(range), std::move(extents));
}

/// Reads `storage` in place at every run, so `storage` must outlive the plans that use the value.
template <element T>
value borrow(const buffer<T>& storage, shape extents) {
  return detail::make_borrowed(detail::elements_of(storage), std::move(extents));
}
template <element T>
value borrow(const buffer<T>&&, shape) = delete;

/// The result of the registered operation `name`.
value apply(const std::string& name, std::vector<value> operands, std::any options = {});

} // namespace kernelc::plans
