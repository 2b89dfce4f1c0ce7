// Writes a tile's elements from registers to a matrix.
#pragma once

#include <kernelc/detail/tiles/matrix.hpp>
#include <kernelc/detail/tiles/register_layout.hpp>

#include <bit>

namespace kernelc::detail::tiles {

/// Calls `write(value, row, column)` once for each element of the tile that lies in the matrix.
template <class Layout, class Storage, class Matrix, class Write>
[[gnu::always_inline]] inline void write_each(const Storage& values, const Matrix& target, int row,
                                              int column, Write write) {
  if constexpr (Layout::columns == 1) {
    sync_warp(); // One lane writes for its quad, whose others may still have to load the same element.
    if (this_lane() % 4 != 0)
      return;
  }
  // A loop over a copy is far shorter code than a test for each register, and only edges come here.
  const Storage copy = values;
  KERNELC_DETAIL_NO_UNROLL
  for (unsigned i = 0; i < Layout::bands * Layout::in_band; ++i) {
    const int band = static_cast<int>(i / Layout::in_band);
    const int index = static_cast<int>(i % Layout::in_band);
    const int r = advance(row, Layout::row(band, index));
    const int c = advance(column, Layout::column(index));
    if (contains(target, r, c))
      write(copy[band][index], r, c);
  }
}

/// Whether neighbouring lanes trade pairs first, so that a quad writes a whole sector of 32 bytes.
template <class Layout, class T>
inline constexpr bool trades_pairs = sizeof(T) == 2 && Layout::columns % 16 == 0;

template <class Layout, class T>
inline constexpr std::size_t stored_together = (trades_pairs<Layout, T> ? 4 : 2) * sizeof(T);

/// For a tile that lies wholly in the matrix, aligned to `stored_together`.
template <class Layout, class Storage, class T, class Convert>
[[gnu::always_inline]] inline void store_whole(const Storage& values, const matrix_view<T>& target, int row,
                                               int column, Convert convert) {
  // All are converted before any is written, so that no load of `convert` has to wait for a store.
  typename Layout::template storage<T> converted;
  Layout::for_each([&](int band, int i) __attribute__((always_inline)) {
    converted[band][i] = static_cast<T>(convert(values[band][i], row + static_cast<int>(Layout::row(band, i)),
                                                column + static_cast<int>(Layout::column(i))));
  });
  const auto pair_at = [&](int band, int i) __attribute__((always_inline)) {
    return std::array{converted[band][i], converted[band][i + 1]};
  };
  const auto start_of_row = [&](int band, int i) __attribute__((always_inline)) {
    return &target(row + static_cast<int>(Layout::row(band, i)), column);
  };

  if constexpr (trades_pairs<Layout, T>) {
    // Of two neighbouring blocks, an even lane ends with four elements of the first and an odd one of the
    // second.
    const bool is_odd = this_lane() % 2 != 0;
    const std::size_t first_column = this_lane() % 4 / 2 * 4 + (is_odd ? 8 : 0);
    Layout::template for_each<4>([&](int band, int quarter) __attribute__((always_inline)) {
      const int i = quarter / 8 * 8 + quarter % 8 / 2;
      const auto first = std::bit_cast<unsigned>(pair_at(band, i));
      const auto second = std::bit_cast<unsigned>(pair_at(band, i + 4));
      const unsigned traded = shuffle_xor(is_odd ? first : second, 1);
      store_together(start_of_row(band, i) + first_column + i / 8 * 16,
                     std::array{is_odd ? traded : first, is_odd ? second : traded});
    });
  } else {
    Layout::template for_each<2>([&](int band, int i) __attribute__((always_inline)) {
      store_together(start_of_row(band, i) + Layout::column(0) + i / 4 * 8, pair_at(band, i));
    });
  }
}

template <int Rows, class Layout, class Storage, class Matrix, class Convert>
[[gnu::always_inline]] inline void store(const Storage& values, const Matrix& target, int row, int column,
                                         Convert convert) {
  using T = element_of<Matrix>;
  static_assert(std::is_lvalue_reference_v<decltype(target(0, 0))> &&
                    std::is_assignable_v<decltype(target(0, 0)), T>,
                "kernelc: a tile can be stored only to a matrix whose elements can be written");
  if constexpr (Layout::columns > 1 && element<T> && view_of<Matrix, T>) {
    if (contains_tile<Rows, Layout::columns>(target, row, column) &&
        is_aligned<stored_together<Layout, T>>(target, column))
      return store_whole<Layout>(values, target, row, column, convert);
  }
  write_each<Layout>(values, target, row, column,
                     [&](auto value, int r, int c) __attribute__((always_inline)) {
                       target(r, c) = static_cast<T>(convert(value, r, c));
                     });
}

} // namespace kernelc::detail::tiles
