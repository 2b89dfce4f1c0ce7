// Convolution as one matrix product. The filters are the left matrix as they stand. The right one has a
// column for each place of the window in each image, which holds the pixels under the window. It is never
// stored: its tiles are gathered from the images.
#include "tiling.hpp"
#include "window.hpp"

namespace kernelc::detail::builtin {
namespace {

using large = tiling<128, 64, 32, 64, 2>;
using small = tiling<64, 32, 16, 64, 2>;
using for_tensor_cores = tiling<128, 128, 64, 256, 2>;

/// With fewer, most of a tile would be wasted.
constexpr std::size_t fewest_filters = 16;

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
struct product_shape {
  sweep<unsigned> rows, columns;
  unsigned filters, depth, all_places, image_size;
  radix places, places_across, taps, taps_across;
};

template <class T>
[[gnu::always_inline]] inline T pixel_under(const product_shape& shape, const T* images, int k, int place) {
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
[[kernel, launch_bounds(Tiling::threads)]] void
convolve_on_tiles(product_shape shape, std::span<const T> images, matrix_view<const T> filters,
                  std::span<T> result) {
  const auto tiles_down = static_cast<unsigned>(divide_up(shape.filters, Tiling::rows));
  const auto row = static_cast<int>(block_idx().x % tiles_down * Tiling::rows);
  const auto column = static_cast<int>(block_idx().x / tiles_down * Tiling::columns);
  const computed_matrix patches(shape.depth, shape.all_places, [&](int k, int place) {
    return pixel_under(shape, images.data(), k, place);
  });
  typename Tiling::sums total;
  Tiling::add_product(total, filters, patches, row, column);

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
std::size_t count_tiles(const product_shape& shape) {
  return divide_up(shape.filters, Tiling::rows) * divide_up(shape.all_places, Tiling::columns);
}

/// They are a fifth faster, if they keep the device busy and few of their rows lie beyond the last filter.
bool suits_large_tiles(const product_shape& shape) {
  const std::size_t rows = divide_up(shape.filters, large::rows) * large::rows;
  return count_tiles<large>(shape) >= 3 * multiprocessors() && shape.filters > rows - (rows / 5);
}

template <class T, class Tiling>
void enqueue(const invocation& call, const product_shape& shape) {
  launch_async(call.stream, convolve_on_tiles<T, Tiling>,
               config{.grid = count_tiles<Tiling>(shape), .block = Tiling::threads}, shape,
               call.operand<T>(0), matrix_view(call.operand<T>(1), shape.filters, shape.depth),
               call.result<T>());
}

sweep<unsigned> narrow(const sweep<std::size_t>& axis) {
  return {static_cast<unsigned>(axis.extent), static_cast<unsigned>(axis.window),
          static_cast<unsigned>(axis.stride), static_cast<unsigned>(axis.padding),
          static_cast<unsigned>(axis.dilation)};
}

} // namespace

bool enqueue_tiled_conv(const invocation& call, const geometry& layout) {
  const dtype type = call.result_type.dtype;
  const std::size_t filters = call.result_type.shape[1];
  const std::size_t channels = call.signature.operands[0].shape[1];
  const std::size_t depth = channels * layout.taps();
  const std::size_t all_places = call.result_type.size() / filters;
  const std::size_t image_size = channels * layout.pixels();
  if (type == dtype::f64 || filters < fewest_filters || image_size == 0 ||
      !fits_in_a_matrix({filters, depth, all_places, image_size}))
    return false;

  const product_shape shape{.rows = narrow(layout.rows),
                            .columns = narrow(layout.columns),
                            .filters = static_cast<unsigned>(filters),
                            .depth = static_cast<unsigned>(depth),
                            .all_places = static_cast<unsigned>(all_places),
                            .image_size = static_cast<unsigned>(image_size),
                            .places = radix(layout.places()),
                            .places_across = radix(layout.columns.places()),
                            .taps = radix(layout.taps()),
                            .taps_across = radix(layout.columns.window)};
  if (type == dtype::f16)
    enqueue<half, for_tensor_cores>(call, shape);
  else if (type == dtype::bf16)
    enqueue<bfloat16, for_tensor_cores>(call, shape);
  else if (suits_large_tiles(shape))
    enqueue<float, large>(call, shape);
  else
    enqueue<float, small>(call, shape);
  return true;
}

} // namespace kernelc::detail::builtin
