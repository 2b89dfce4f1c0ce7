// Multiplies matrices of small integers, whose products every type holds exactly, and compares with the host.
#pragma once

#include <check.hpp>
#include <kernelc/tiles.hpp>

#include <cstdint>
#include <vector>

namespace gpu = kernelc;

enum class left_factor : std::uint8_t { plain, transposed, in_registers };

template <class Element, int M, int N, int K, int Threads, left_factor Left, bool IsRightTransposed,
          bool IsTf32 = false>
struct shape {
  using type = Element;
  using sum = std::conditional_t<std::is_same_v<Element, std::int8_t>, int, float>;
  static constexpr int m = M, n = N, k = K, threads = Threads;
  static constexpr left_factor left = Left;
  static constexpr bool is_right_transposed = IsRightTransposed, is_tf32 = IsTf32;
};

template <class Shape>
[[kernel]] void multiply(gpu::matrix_view<const typename Shape::type> a,
                         gpu::matrix_view<const typename Shape::type> b,
                         gpu::matrix_view<typename Shape::sum> c) {
  constexpr int m = Shape::m, n = Shape::n, k = Shape::k;
  const int row = static_cast<int>(gpu::block_idx().y) * m;
  const int column = static_cast<int>(gpu::block_idx().x) * n;
  const auto left_walk = [&] {
    if constexpr (Shape::left == left_factor::transposed)
      return gpu::down<k, m>(a, row);
    else
      return gpu::across<m, k>(a, row);
  };
  const auto right_walk = [&] {
    if constexpr (Shape::is_right_transposed)
      return gpu::across<n, k>(b, column);
    else
      return gpu::down<k, n>(b, column);
  };
  gpu::tile<typename Shape::sum, m, n, Shape::threads> sum(1);
  const auto add = [&](const auto& left, const auto& right) {
    if constexpr (Shape::is_tf32)
      sum.add_product(left, right, gpu::tf32);
    else
      sum.add_product(left, right);
  };
  const auto add_with = [&](const auto& left, const auto& right) {
    if constexpr (Shape::is_right_transposed)
      add(left, right.transposed());
    else
      add(left, right);
  };
  gpu::for_each_tile(left_walk(), right_walk(), [&](const auto& left, const auto& right) {
    if constexpr (Shape::left == left_factor::in_registers) {
      gpu::tile<typename Shape::type, m, k, Shape::threads> held;
      held.load(left, 0, 0);
      add_with(held, right);
    } else if constexpr (Shape::left == left_factor::transposed) {
      add_with(left.transposed(), right);
    } else {
      add_with(left, right);
    }
  });
  sum.store(c, row, column);
}

/// A matrix whose rows are padded to a multiple of `multiple`, with a value that would spoil any sum.
template <class T>
struct padded {
  static constexpr int padding = 99;
  std::size_t stride;
  std::vector<T> elements;
  gpu::matrix_view<T> view;

  padded(std::size_t rows, std::size_t columns, std::size_t multiple)
      : stride((columns / multiple + 1) * multiple), elements((rows + 1) * stride, T(padding)),
        view(elements, rows, columns, stride) {}
};

template <class Shape>
void check_product(int m, int n, int k, std::size_t multiple) {
  using type = typename Shape::type;
  constexpr bool is_left_transposed = Shape::left == left_factor::transposed;
  padded<type> a(is_left_transposed ? k : m, is_left_transposed ? m : k, multiple);
  padded<type> b(Shape::is_right_transposed ? n : k, Shape::is_right_transposed ? k : n, multiple);
  padded<typename Shape::sum> c(m, n, multiple);
  const auto left = [](int i, int d) { return (i * 7 + d * d * 3 + i * d) % 13 - 6; };
  const auto right = [](int d, int j) { return (j * j * 5 + d * 3 + j * d) % 11 - 5; };
  for (int d = 0; d < k; ++d) {
    for (int i = 0; i < m; ++i)
      (is_left_transposed ? a.view(d, i) : a.view(i, d)) = type(left(i, d));
    for (int j = 0; j < n; ++j)
      (Shape::is_right_transposed ? b.view(j, d) : b.view(d, j)) = type(right(d, j));
  }
  const gpu::dim3 grid((n + Shape::n - 1) / Shape::n, (m + Shape::m - 1) / Shape::m);
  gpu::launch(multiply<Shape>, {grid, Shape::threads}, a.view, b.view, c.view);

  for (int i = 0; i <= m; ++i)
    for (int j = 0; j < static_cast<int>(c.stride); ++j) {
      int expected = 1;
      for (int d = 0; d < k; ++d)
        expected += left(i, d) * right(d, j);
      if (c.elements[i * c.stride + j] != (i < m && j < n ? expected : c.padding))
        std::fprintf(stderr, "%s: at %d, %d of %d, %d, %d\n", __PRETTY_FUNCTION__, i, j, m, n, k);
      CHECK_EQ(c.elements[i * c.stride + j], i < m && j < n ? expected : c.padding);
    }
}

/// Ragged in all directions and longer than the pipeline: with aligned rows, with unaligned ones, and empty.
template <class Shape>
void check_products() {
  check_product<Shape>(Shape::m + 5, Shape::n + 3, 9 * Shape::k + 3, 16);
  check_product<Shape>(Shape::m + 1, Shape::n, 5 * Shape::k + 2, 1);
  check_product<Shape>(3, 2, 0, 16);
}
