// The matrices that tiles are loaded from and stored to.
#pragma once

#include <kernelc/detail/tiles/checks.hpp>

#include <climits>
#include <concepts>
#include <ranges>
#include <span>
#include <utility>

namespace kernelc {
namespace detail::tiles {

/// It leaves room to add a tile's size to any position.
inline constexpr std::size_t max_extent = INT_MAX - 4096;

[[gnu::always_inline]] constexpr int checked_extent(std::size_t extent) {
  if (extent > max_extent)
    reject_matrix("a matrix can have 0 to 2147479551 rows and columns");
  return static_cast<int>(extent);
}

} // namespace detail::tiles

/// A matrix in memory that something else owns, row after row.
template <class T>
class matrix_view {
public:
  matrix_view() = default;

  /// `stride` is the number of elements from the start of one row to the start of the next.
  constexpr matrix_view(std::span<T> elements, std::size_t rows, std::size_t columns, std::size_t stride)
      : rows_(detail::tiles::checked_extent(rows)), columns_(detail::tiles::checked_extent(columns)),
        stride_(stride) {
    if (stride < columns)
      detail::tiles::reject_matrix("a matrix_view's stride is less than its number of columns");
    std::size_t last_row = 0;
    if (!empty() && (__builtin_mul_overflow(rows - 1, stride, &last_row) || last_row > elements.size() ||
                     columns > elements.size() - last_row))
      detail::tiles::reject_matrix("a matrix_view has fewer elements than its rows and columns need");
    elements_ = {elements.data(), empty() ? 0 : last_row + columns};
  }

  constexpr matrix_view(std::span<T> elements, std::size_t rows, std::size_t columns)
      : matrix_view(elements, rows, columns, columns) {}

  template <class Mutable>
    requires std::same_as<const Mutable, T> && (!std::is_const_v<Mutable>)
  constexpr matrix_view(
      matrix_view<Mutable> other) noexcept // NOLINT(google-explicit-constructor): as a span.
      : elements_(other.elements_), rows_(other.rows_), columns_(other.columns_), stride_(other.stride_) {}

  [[nodiscard]] constexpr int rows() const noexcept { return rows_; }
  [[nodiscard]] constexpr int columns() const noexcept { return columns_; }
  [[nodiscard]] constexpr std::size_t stride() const noexcept { return stride_; }
  [[nodiscard]] constexpr bool empty() const noexcept { return rows_ == 0 || columns_ == 0; }
  [[nodiscard]] constexpr T* data() const noexcept { return elements_.data(); }

  constexpr T& operator()(int row, int column) const {
    return elements_[static_cast<std::size_t>(row) * stride_ + static_cast<std::size_t>(column)];
  }

  /// The `rows` by `columns` elements from (`row`, `column`) on, or as many of them as this matrix has.
  [[nodiscard]] constexpr matrix_view part(std::size_t row, std::size_t column, std::size_t rows,
                                           std::size_t columns) const noexcept {
    matrix_view result = *this;
    result.rows_ = clip(row, rows, rows_);
    result.columns_ = clip(column, columns, columns_);
    result.elements_ = {data(), 0};
    if (!result.empty())
      result.elements_ = {data() + row * stride_ + column, (result.rows_ - 1) * stride_ + result.columns_};
    return result;
  }

private:
  template <class>
  friend class matrix_view;

  static constexpr int clip(std::size_t first, std::size_t count, std::size_t extent) noexcept {
    const std::size_t left = first < extent ? extent - first : 0;
    return static_cast<int>(count < left ? count : left);
  }

  std::span<T> elements_;
  int rows_ = 0;
  int columns_ = 0;
  std::size_t stride_ = 0;
};

template <std::ranges::contiguous_range Range, class... Extents>
matrix_view(Range&&, std::size_t, Extents...)
    -> matrix_view<std::remove_reference_t<std::ranges::range_reference_t<Range>>>;

/// A matrix whose elements are `element(row, column)`. That is called only for positions in the matrix.
template <std::invocable<int, int> Element>
class computed_matrix {
public:
  constexpr computed_matrix(std::size_t rows, std::size_t columns, Element element)
      : rows_(detail::tiles::checked_extent(rows)), columns_(detail::tiles::checked_extent(columns)),
        element_(std::move(element)) {}

  [[nodiscard]] constexpr int rows() const noexcept { return rows_; }
  [[nodiscard]] constexpr int columns() const noexcept { return columns_; }
  [[gnu::always_inline]] constexpr decltype(auto) operator()(int row, int column) const {
    return element_(row, column);
  }

private:
  int rows_;
  int columns_;
  Element element_;
};

namespace detail::tiles {

template <class Matrix>
concept matrix = requires(const Matrix& source) {
  { source.rows() } -> std::convertible_to<int>;
  { source.columns() } -> std::convertible_to<int>;
  source(0, 0);
};

template <class Matrix>
using element_of = std::remove_cvref_t<std::invoke_result_t<const Matrix&, int, int>>;

/// Whether the matrix holds `T`s in memory, so that its bytes can be copied.
template <class Matrix, class T>
concept view_of = std::same_as<Matrix, matrix_view<T>> || std::same_as<Matrix, matrix_view<const T>>;

/// Positions wrap around as unsigned numbers do, so that no origin of a tile overflows.
[[gnu::always_inline]] inline int advance(int position, unsigned distance) {
  return static_cast<int>(static_cast<unsigned>(position) + distance);
}

template <class Matrix>
[[gnu::always_inline]] inline bool contains(const Matrix& source, int row, int column) {
  return static_cast<unsigned>(row) < static_cast<unsigned>(source.rows()) &&
         static_cast<unsigned>(column) < static_cast<unsigned>(source.columns());
}

template <int Rows, int Columns, class Matrix>
[[gnu::always_inline]] inline bool contains_tile(const Matrix& source, int row, int column) {
  return row >= 0 && column >= 0 && row <= static_cast<int>(source.rows()) - Rows &&
         column <= static_cast<int>(source.columns()) - Columns;
}

template <class T, class Matrix>
[[gnu::always_inline]] inline T element_or(const Matrix& source, int row, int column, T outside) {
  return contains(source, row, column) ? static_cast<T>(source(row, column)) : outside;
}

/// Whether, in every row, the element at `column` lies on a multiple of `Bytes`.
template <std::size_t Bytes, class T>
[[gnu::always_inline]] inline bool is_aligned(const matrix_view<T>& view, int column) {
  return (reinterpret_cast<std::uintptr_t>(view.data()) | view.stride() * sizeof(T) |
          static_cast<std::size_t>(column) * sizeof(T)) %
             Bytes ==
         0;
}

} // namespace detail::tiles
} // namespace kernelc
