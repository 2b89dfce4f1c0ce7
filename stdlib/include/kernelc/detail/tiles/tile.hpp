// Tiles in registers.
#pragma once

#include <kernelc/detail/tiles/product.hpp>
#include <kernelc/detail/tiles/storing.hpp>

namespace kernelc {

/// An element's place in its tile.
struct tile_index {
  int row;
  int column;
};

/// Lets a product of floats use the tensor cores, which read only 10 of a factor's 23 bits of fraction.
inline constexpr struct tf32_t {
} tf32;

template <class T, int Rows, int Columns, int Threads = 2 * Rows>
class tile;

namespace detail::tiles {

template <bool IsLeft, class T, int Rows, int Columns>
[[gnu::always_inline]] inline auto as_factor(const shared_tile<T, Rows, Columns>& stored) {
  return shared_factor<T, Rows, Columns, IsLeft>{access::storage(stored)};
}

template <bool IsLeft, class Stored>
[[gnu::always_inline]] inline auto as_factor(transposed_tile<Stored> view) {
  return as_factor<!IsLeft>(*view.stored);
}

template <bool IsLeft, class T, int Rows, int Columns, int Threads>
[[gnu::always_inline]] inline auto as_factor(const tile<T, Rows, Columns, Threads>& held) {
  static_assert(IsLeft,
                "kernelc: the right factor of a product must be a shared_tile, or one that is transposed");
  return register_factor<T, Rows, Columns, Threads>{&access::storage(held)};
}

} // namespace detail::tiles

/// `Rows` by `Columns` elements, spread over the registers of a block of `Threads` threads. All those threads
/// must call each member function together, with the same arguments.
template <class T, int Rows, int Columns, int Threads>
class tile {
  static_assert(detail::tiles::check_element<T>());
  using layout = detail::tiles::register_layout<Rows, Columns, Threads>;

public:
  using value_type = T;
  static constexpr int threads = Threads;
  static constexpr int rows() { return Rows; }
  static constexpr int columns() { return Columns; }

  /// All zeros.
  [[gnu::always_inline]] tile() : tile(T{}) {}

  [[gnu::always_inline]] explicit tile(T value) {
    if (block_dim().x != Threads || block_dim().y != 1 || block_dim().z != 1)
      detail::tiles::reject_block(
          "a tile needs a block of one dimension, with as many threads as its type says: twice "
          "its rows, unless a fourth argument gives the number");
    layout::for_each([&](int band, int i) __attribute__((always_inline)) { storage_[band][i] = value; });
  }

  /// Takes the elements of `source` from (`row`, `column`) on, and `outside` where it has none.
  template <detail::tiles::matrix Matrix>
  [[gnu::always_inline]] void load(const Matrix& source, int row, int column, T outside = T{}) {
    using detail::tiles::advance;
    layout::for_each([&](int band, int i) __attribute__((always_inline)) {
      storage_[band][i] = detail::tiles::element_or(source, advance(row, layout::row(band, i)),
                                                    advance(column, layout::column(i)), outside);
    });
  }

  /// Writes the elements to `target` from (`row`, `column`) on, but for those that would lie outside it.
  template <detail::tiles::matrix Matrix>
  [[gnu::always_inline]] void store(const Matrix& target, int row, int column) const {
    store(target, row, column, [](T value, int, int) __attribute__((always_inline)) { return value; });
  }

  /// Writes `convert(element, row, column)` instead, with the element's position in `target`.
  template <detail::tiles::matrix Matrix, std::invocable<T, int, int> Convert>
  [[gnu::always_inline]] void store(const Matrix& target, int row, int column, Convert convert) const {
    detail::tiles::store<Rows, layout>(storage_, target, row, column, convert);
  }

  /// It has a barrier before and after.
  template <class Stored>
  [[gnu::always_inline]] void store(shared_tile<Stored, Rows, Columns>& target) const {
    using stored = detail::tiles::shared_layout<Stored, Rows, Columns>;
    std::byte* const bytes = detail::tiles::access::storage(target);
    sync_threads();
    layout::template for_each<2>([&](int band, int i) __attribute__((always_inline)) {
      detail::tiles::store_together(
          bytes + stored::offset(layout::row(band, i), layout::column(i)),
          std::array{static_cast<Stored>(storage_[band][i]), static_cast<Stored>(storage_[band][i + 1])});
    });
    detail::tiles::publish_shared_memory();
  }

  /// Adds the matrix product of `left` and `right`.
  template <class Left, class Right>
  [[gnu::always_inline]] void add_product(const Left& left, const Right& right) {
    add</*AsksForTf32=*/false>(left, right);
  }

  template <class Left, class Right>
  [[gnu::always_inline]] void add_product(const Left& left, const Right& right, tf32_t) {
    add</*AsksForTf32=*/true>(left, right);
  }

  /// The tile of `f(element, the same element of each other tile...)`. Another tile may have one column,
  /// which then serves for all. `f` may take a `tile_index` last.
  template <class F, class... Others>
  [[nodiscard, gnu::always_inline]] auto map(F f, const Others&... others) const {
    static_assert(
        ((Others::rows() == Rows && Others::threads == Threads &&
          (Others::columns() == Columns || Others::columns() == 1)) &&
         ...),
        "kernelc: the other tiles of map must have the same rows and threads, and the same columns or "
        "one");
    const auto compute = [&](int band, int i) __attribute__((always_inline)) {
      if constexpr (std::is_invocable_v<F&, const T&, const typename Others::value_type&...>)
        return f(storage_[band][i], matching(others, band, i)...);
      else
        return f(storage_[band][i], matching(others, band, i)...,
                 tile_index{static_cast<int>(layout::row(band, i)), static_cast<int>(layout::column(i))});
    };
    tile<decltype(compute(0, 0)), Rows, Columns, Threads> result(uninitialized{});
    layout::for_each([&](int band, int i)
                         __attribute__((always_inline)) { result.storage_[band][i] = compute(band, i); });
    return result;
  }

  /// The column of each row's elements, combined by `combine`, which must be associative and commutative.
  template <std::invocable<T, T> Combine>
  [[nodiscard, gnu::always_inline]] tile<T, Rows, 1, Threads> reduce_rows(Combine combine) const {
    if constexpr (Columns == 1) {
      return *this;
    } else {
      tile<T, Rows, 1, Threads> result(uninitialized{});
      layout::for_each([&](int band, int i) __attribute__((always_inline)) {
        T& total = result.storage_[band][layout::half_of(i)];
        total = i == 0 || i == 2 ? storage_[band][i] : static_cast<T>(combine(total, storage_[band][i]));
      });
      decltype(result)::layout::for_each([&](int band, int half) __attribute__((always_inline)) {
        T& total = result.storage_[band][half];
        total = static_cast<T>(combine(total, shuffle_xor(total, 1)));
        total = static_cast<T>(combine(total, shuffle_xor(total, 2)));
        // The quad must agree, also where `combine` prefers its first argument among equals.
        total = shuffle(total, detail::tiles::this_lane() / 4 * 4);
      });
      return result;
    }
  }

private:
  friend detail::tiles::access;
  template <class, int, int, int>
  friend class tile;

  using uninitialized = detail::tiles::access;
  [[gnu::always_inline]] explicit tile(uninitialized) {}

  template <class Other>
  [[gnu::always_inline]] static const auto& matching(const Other& other, int band, int i) {
    return other.storage_[band][Other::columns() == Columns ? i : layout::half_of(i)];
  }

  template <bool AsksForTf32, class Left, class Right>
  [[gnu::always_inline]] void add(const Left& left, const Right& right) {
    const auto right_factor = detail::tiles::as_factor</*IsLeft=*/false>(right);
    if constexpr (requires { Left::threads; }) {
      static_assert(Left::threads == Threads, "kernelc: the tiles of a product must have the same threads");
      const Left copy = left; // It may be this very tile.
      detail::tiles::add_product<AsksForTf32, Rows, Columns, Threads>(
          storage_, detail::tiles::as_factor</*IsLeft=*/true>(copy), right_factor);
    } else {
      detail::tiles::add_product<AsksForTf32, Rows, Columns, Threads>(
          storage_, detail::tiles::as_factor</*IsLeft=*/true>(left), right_factor);
    }
  }

  typename layout::template storage<T> storage_;
};

} // namespace kernelc
