// Convolution as one matrix product. The filters are the left matrix as they stand. The right one has a
// column for each place of the window in each image, which holds the pixels under the window. It is never
// stored: its tiles are gathered from the images.
#pragma once

#include "tiling.hpp"
#include "window.hpp"

#include <optional>

namespace kernelc::detail::builtin {

/// Splits a number below 2^31 in two.
class radix {
public:
  explicit radix(std::size_t base) : base_(base), divider_(base_) {}

  [[nodiscard]] unsigned base() const { return base_; }
  /// The quotient and the remainder.
  [[nodiscard]] std::pair<unsigned, unsigned> split(unsigned number) const {
    const unsigned quotient = divider_.quotient(number);
    return {quotient, number - (quotient * base_)};
  }

private:
  unsigned base_;
  divider<std::uint32_t> divider_;
};

/// The sizes of a convolution, in which a matrix's extents and an offset within an image have 31 bits.
struct conv_shape {
  sweep<unsigned> rows, columns;
  unsigned filters, depth, all_places, image_size;
  radix places, places_across, taps, taps_across;
};

template <class T>
[[gnu::always_inline]] inline T pixel_under(const conv_shape& shape, const T* images, int k, int place) {
  const auto [image, place_in_image] = shape.places.split(place);
  const auto [row_place, column_place] = shape.places_across.split(place_in_image);
  const auto [channel, tap] = shape.taps.split(k);
  const auto [row_tap, column_tap] = shape.taps_across.split(tap);
  // Every sum has two parts, each of which serves a whole column or row of a tile, and there is no branch.
  const unsigned top = shape.rows.at(row_place, 0);
  const unsigned left = shape.columns.at(column_place, 0);
  const unsigned down = row_tap * shape.rows.dilation;
  const unsigned across = column_tap * shape.columns.dilation;
  const unsigned width = shape.columns.extent;
  const unsigned offset =
      ((top * width) + left) + ((((channel * shape.rows.extent) + down) * width) + across);
  const bool is_inside = (top + down < shape.rows.extent) & (left + across < width);
  const T pixel = (images + (std::size_t{image} * shape.image_size))[is_inside ? offset : 0];
  return is_inside ? pixel : T{};
}

template <class T, class Tiling>
[[kernel, launch_bounds(Tiling::threads)]] void convolve_on_tiles(conv_shape shape, std::span<const T> images,
                                                                  matrix_view<const T> filters,
                                                                  std::span<T> result) {
  const auto tiles_down = static_cast<unsigned>(divide_up(shape.filters, Tiling::rows));
  const auto row = static_cast<int>(block_idx().x % tiles_down * Tiling::rows);
  const auto column = static_cast<int>(block_idx().x / tiles_down * Tiling::columns);
  const computed_matrix patches(shape.depth, shape.all_places, [&](int k, int place) {
    return pixel_under(shape, images.data(), k, place);
  });
  const auto total = Tiling::product(filters, patches, row, column);

  // Each image's result is a matrix of its own, and the tile may reach into several.
  const unsigned places = shape.places.base();
  const std::size_t size = std::size_t{shape.filters} * places;
  if (const auto [image, place] = shape.places.split(column); place + Tiling::columns <= places) {
    total.store(matrix_view(result.subspan(image * size, size), shape.filters, places), row, place);
    return;
  }
  const auto element = [&](int filter, int among_all) -> T& {
    const auto [image, place] = shape.places.split(among_all);
    return result[(image * size) + (static_cast<std::size_t>(filter) * places) + place];
  };
  total.store(computed_matrix(shape.filters, shape.all_places, element), row, column);
}

template <class Tiling>
std::size_t count_tiles(const conv_shape& shape) {
  return divide_up(shape.filters, Tiling::rows) * divide_up(shape.all_places, Tiling::columns);
}

template <class T, class Tiling>
void enqueue_on_tiles(const invocation& call, const conv_shape& shape) {
  launch_async(call.stream, convolve_on_tiles<T, Tiling>,
               config{.grid = count_tiles<Tiling>(shape), .block = Tiling::threads}, shape,
               call.operand<T>(0), matrix_view(call.operand<T>(1), shape.filters, shape.depth),
               call.result<T>());
}

inline sweep<unsigned> narrow(const sweep<std::size_t>& axis) {
  return {static_cast<unsigned>(axis.extent), static_cast<unsigned>(axis.window),
          static_cast<unsigned>(axis.stride), static_cast<unsigned>(axis.padding),
          static_cast<unsigned>(axis.dilation)};
}

/// Nothing if the convolution is too large for tiles, or has so few filters that most of each would be
/// wasted.
inline std::optional<conv_shape> as_product(const invocation& call, const geometry& layout) {
  constexpr std::size_t fewest_filters = 16;
  const std::size_t filters = call.result_type.shape[1];
  const std::size_t channels = call.signature.operands[0].shape[1];
  const std::size_t depth = channels * layout.taps();
  const std::size_t all_places = call.result_type.size() / filters;
  const std::size_t image_size = channels * layout.pixels();
  if (filters < fewest_filters || image_size == 0 ||
      !fits_in_a_matrix({filters, depth, all_places, image_size}))
    return std::nullopt;

  return conv_shape{.rows = narrow(layout.rows),
                    .columns = narrow(layout.columns),
                    .filters = static_cast<unsigned>(filters),
                    .depth = static_cast<unsigned>(depth),
                    .all_places = static_cast<unsigned>(all_places),
                    .image_size = static_cast<unsigned>(image_size),
                    .places = radix(layout.places()),
                    .places_across = radix(layout.columns.places()),
                    .taps = radix(layout.taps()),
                    .taps_across = radix(layout.columns.window)};
}

} // namespace kernelc::detail::builtin
