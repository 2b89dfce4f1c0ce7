// Convolution as one matrix product. The left matrix has a row for each filter. The right one, transposed,
// has a row for each place of the window in each image, which holds the pixels under the window. It is never
// stored: its tiles are gathered from the images.
//
// Both operands are first copied with their channels last, so that the gathering moves whole chunks.
#pragma once

#include "channels_last.hpp"
#include "tiling.hpp"
#include "window.hpp"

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

/// The sizes of a convolution, in which a matrix's extents and the number of a chunk have 31 bits.
struct conv_shape {
  sweep<unsigned> rows, columns;
  unsigned filters, depth, all_places;
  radix places, places_across, pixel_chunks, taps_across;
};

/// A walk for `for_each_tile`, across the rows of the right matrix from `first_place` on.
template <class T, class Tiling>
struct patch_walk {
  using tile_type = shared_tile<T, Tiling::columns, Tiling::depth>;
  static constexpr bool is_in_memory = false;
  static constexpr int step_length = Tiling::depth;

  const conv_shape& shape;
  const chunk* images;
  unsigned first_place;

  [[gnu::always_inline]] int length() const { return static_cast<int>(shape.depth); }
  [[gnu::always_inline]] int steps() const { return (length() + step_length - 1) / step_length; }

  [[gnu::always_inline]] void start_load(std::byte* storage, int step) const {
    // All of a thread's chunks are one batch, so what depends only on their places is computed once.
    constexpr unsigned batch = sizeof(tile_type) / sizeof(chunk) / Tiling::threads;
    tiles::for_each_chunk<T, Tiling::columns, Tiling::depth, batch>(
        storage,
        [&](unsigned down, unsigned across) __attribute__((always_inline)) {
          return locate(std::min(first_place + down, shape.all_places - 1), (step * step_length) + across);
        },
        [&](std::byte* to, source from) __attribute__((always_inline)) { start_copy(to, from); });
  }

private:
  struct source {
    unsigned index;
    unsigned bytes; ///< None in the padding, where the chunk is zeros and `index` means nothing.
  };

  [[gnu::always_inline]] source locate(unsigned place, unsigned k) const {
    const auto [image, place_in_image] = shape.places.split(place);
    const auto [row_place, column_place] = shape.places_across.split(place_in_image);
    const auto [tap, in_pixel] = shape.pixel_chunks.split(k / (sizeof(chunk) / sizeof(T)));
    const auto [row_tap, column_tap] = shape.taps_across.split(tap);
    // Every sum has one part that depends on the place and one that depends on `k`, and there is no branch.
    const unsigned top = shape.rows.at(row_place, 0);
    const unsigned left = shape.columns.at(column_place, 0);
    const unsigned down = row_tap * shape.rows.dilation;
    const unsigned across = column_tap * shape.columns.dilation;
    const unsigned height = shape.rows.extent;
    const unsigned width = shape.columns.extent;
    const unsigned corner = ((((image * height) + top) * width) + left) * shape.pixel_chunks.base();
    const unsigned in_window = (((down * width) + across) * shape.pixel_chunks.base()) + in_pixel;
    const bool is_inside = (top + down < (k < shape.depth ? height : 0)) & (left + across < width);
    return {corner + in_window, is_inside ? tiles::chunk_bytes : 0};
  }

  [[gnu::always_inline]] void start_copy(std::byte* to, source from) const {
    if (tiles::has_warp_products())
      tiles::ptx("cp.async.cg.shared.global [%0], [%1], 16, %2;", tiles::shared_address(to),
                 reinterpret_cast<std::uintptr_t>(images) + (from.index * sizeof(chunk)), from.bytes);
    else
      *reinterpret_cast<chunk*>(to) = from.bytes != 0 ? images[from.index] : chunk{};
  }
};

template <class T, class Tiling>
[[kernel, launch_bounds(Tiling::threads, Tiling::blocks)]] void
convolve_on_tiles(conv_shape shape, std::span<const chunk> images, matrix_view<const T> filters,
                  std::span<T> result) {
  const auto tiles_down = static_cast<unsigned>(divide_up(shape.filters, Tiling::rows));
  const auto row = static_cast<int>(block_idx().x % tiles_down * Tiling::rows);
  const unsigned column = block_idx().x / tiles_down * Tiling::columns;
  typename Tiling::sums total;
  for_each_tile<Tiling::stages>(
      across<Tiling::rows, Tiling::depth>(filters, row), patch_walk<T, Tiling>{shape, images.data(), column},
      [&](const auto& weights, const auto& patches) { total.add_product(weights, patches.transposed()); });
  total = Tiling::template finish<T>(total);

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

/// Whether these tiles keep the device busy, and few of their rows lie beyond the last filter.
template <class Tiling>
bool fills(const conv_shape& shape) {
  const std::size_t rows = divide_up(shape.filters, Tiling::rows) * Tiling::rows;
  return count_tiles<Tiling>(shape) >= 3 * multiprocessors() && shape.filters > rows - (rows / 5);
}

template <class T, class Tiling>
void enqueue_on_tiles(const invocation& call, const conv_shape& shape) {
  const std::span scratch(reinterpret_cast<chunk*>(call.scratch.data()), call.scratch.size() / sizeof(chunk));
  const std::span<const chunk> images = enqueue_channels_last(call, 0, scratch);
  const std::span<const chunk> filters = enqueue_channels_last(call, 1, scratch.subspan(images.size()));
  const std::span weights(reinterpret_cast<const T*>(filters.data()), filters.size_bytes() / sizeof(T));
  launch_async(call.stream, convolve_on_tiles<T, Tiling>,
               config{.grid = count_tiles<Tiling>(shape), .block = Tiling::threads}, shape, images,
               matrix_view(weights, shape.filters, shape.depth), call.result<T>());
}

inline sweep<unsigned> narrow(const sweep<std::size_t>& axis) {
  return {static_cast<unsigned>(axis.extent), static_cast<unsigned>(axis.window),
          static_cast<unsigned>(axis.stride), static_cast<unsigned>(axis.padding),
          static_cast<unsigned>(axis.dilation)};
}

inline conv_shape as_product(const invocation& call, const geometry& layout) {
  const tensor_type& filters = call.signature.operands[1];
  const std::size_t count = filters.shape[0];
  return {.rows = narrow(layout.rows),
          .columns = narrow(layout.columns),
          .filters = static_cast<unsigned>(count),
          .depth = static_cast<unsigned>(layout.taps() * padded_channels(filters)),
          .all_places = static_cast<unsigned>(call.result_type.size() / count),
          .places = radix(layout.places()),
          .places_across = radix(layout.columns.places()),
          .pixel_chunks = radix(pixel_chunks(filters)),
          .taps_across = radix(layout.columns.window)};
}

} // namespace kernelc::detail::builtin
