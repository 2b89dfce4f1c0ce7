// The places of a window that slides over an image.
#pragma once

#include "builtin.hpp"

namespace kernelc::detail::builtin {

/// How the window moves along the rows or the columns.
template <class Index>
struct sweep {
  Index extent, window, stride, padding, dilation;

  [[nodiscard]] Index reach() const { return ((window - 1) * dilation) + 1; }
  [[nodiscard]] Index places() const { return ((extent + (2 * padding) - reach()) / stride) + 1; }
  /// Wraps around in the leading padding, so that one comparison with `extent` finds both margins.
  [[nodiscard]] Index at(Index place, Index tap) const {
    return (place * stride) + (tap * dilation) - padding;
  }
};

struct geometry {
  sweep<std::size_t> rows, columns;

  [[nodiscard]] std::size_t pixels() const { return rows.extent * columns.extent; }
  [[nodiscard]] std::size_t taps() const { return rows.window * columns.window; }
  [[nodiscard]] std::size_t places() const { return rows.places() * columns.places(); }

  /// A place's row and column.
  [[nodiscard]] std::pair<std::size_t, std::size_t> split(std::size_t place) const {
    return {place / columns.places(), place % columns.places()};
  }

  /// Calls `visit(pixel)` wherever the window at `place` covers the image.
  template <class Visit>
  void for_each_pixel(std::size_t place, const Visit& visit) const {
    const auto [row_place, column_place] = split(place);
    for (std::size_t i = 0; i < rows.window; ++i) {
      const std::size_t row = rows.at(row_place, i);
      for (std::size_t j = 0; j < columns.window && row < rows.extent; ++j)
        if (const std::size_t column = columns.at(column_place, j); column < columns.extent)
          visit((row * columns.extent) + column);
    }
  }
};

/// Each runs the convolution on tiles, with scratch memory for the copies of channels_last.hpp.
void enqueue_float_conv(const invocation& call, const geometry& layout);
void enqueue_16_bit_conv(const invocation& call, const geometry& layout);

} // namespace kernelc::detail::builtin
