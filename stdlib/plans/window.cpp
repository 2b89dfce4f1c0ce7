// Convolution and pooling: a window slides over images, and one thread makes each element of the result.
// Most convolutions run on the kernel of tiled_conv.hpp instead.
#include "window.hpp"

#include "channels_last.hpp"
#include "product.hpp"
#include "tiling.hpp"

#include <limits>

namespace kernelc::detail::builtin {
namespace {

template <class T>
[[kernel]] void convolve(geometry layout, std::size_t channels_in, std::size_t channels_out,
                         std::span<const T> images, std::span<const T> filters, std::span<T> result) {
  const std::size_t i = global_id();
  if (i >= result.size())
    return;
  const std::size_t plane = i / layout.places();
  const std::size_t image = plane / channels_out * channels_in * layout.pixels();
  const std::size_t filter = plane % channels_out * channels_in * layout.taps();
  working<T> total = 0;
  const auto [row_place, column_place] = layout.split(i % layout.places());
  for (std::size_t down = 0, tap = 0; down < layout.rows.window; ++down) {
    for (std::size_t across = 0; across < layout.columns.window; ++across, ++tap) {
      const std::size_t row = layout.rows.at(row_place, down);
      const std::size_t column = layout.columns.at(column_place, across);
      const bool is_inside = row < layout.rows.extent && column < layout.columns.extent;
      const std::size_t pixel = image + (row * layout.columns.extent) + column;
      // The zeros of the padding are multiplied too, as on tiles, since a weight may be infinite.
      for (std::size_t c = 0; c < channels_in; ++c)
        total += (is_inside ? widen(images[pixel + (c * layout.pixels())]) : 0) *
                 widen(filters[filter + (c * layout.taps()) + tap]);
    }
  }
  result[i] = static_cast<T>(total);
}

template <class T>
[[kernel]] void pool(geometry layout, bool averages, std::span<const T> images, std::span<T> result) {
  const std::size_t i = global_id();
  if (i >= result.size())
    return;
  const std::size_t plane = i / layout.places() * layout.pixels();
  working<T> total = averages ? 0 : -std::numeric_limits<working<T>>::infinity();
  std::size_t count = 0;
  layout.for_each_pixel(i % layout.places(), [&](std::size_t pixel) {
    const working<T> value = widen(images[plane + pixel]);
    total = averages ? total + value : larger(total, value);
    ++count;
  });
  result[i] = static_cast<T>(averages ? total / static_cast<working<T>>(count) : total);
}

sweep<std::size_t> checked(sweep<std::size_t> axis) {
  constexpr std::size_t limit = std::size_t{1} << 31U;
  require(axis.window != 0 && axis.stride != 0 && axis.dilation != 0, "a window, stride or dilation is zero");
  require((axis.window | axis.stride | axis.padding | axis.dilation) < limit,
          "a window, stride, padding or dilation is 2^31 or more");
  require(axis.reach() <= axis.extent + (2 * axis.padding), "the window is larger than the padded image");
  return axis;
}

const shape& image_shape(const signature& applied) {
  require_real(applied.operands[0].dtype);
  require(applied.operands[0].shape.size() == 4, "the images must be [batch, channel, row, column]");
  return applied.operands[0].shape;
}

geometry conv_geometry(const signature& applied) {
  const auto& options = applied.options<plans::conv_options>();
  const auto along = [&](std::size_t axis) {
    return checked({applied.operands[0].shape[2 + axis], applied.operands[1].shape[2 + axis],
                    options.stride[axis], options.padding[axis], options.dilation[axis]});
  };
  return {along(0), along(1)};
}

/// With a window of one pixel, each image as it stands is a matrix that the filters multiply. That is faster
/// where copying the images would take most of the time, and their rows are long and aligned.
bool runs_as_plain_product(const signature& applied, const geometry& layout) {
  const auto takes_each_pixel = [](const sweep<std::size_t>& axis) {
    return axis.window == 1 && axis.stride == 1 && axis.padding == 0;
  };
  constexpr std::size_t fewest_pixels = 256;
  const tensor_type& filters = applied.operands[1];
  return has_16_bits(filters.dtype) && takes_each_pixel(layout.rows) && takes_each_pixel(layout.columns) &&
         filters.shape[1] >= 2 * filters.shape[0] && layout.pixels() >= fewest_pixels &&
         layout.pixels() * element_bytes(filters) % sizeof(chunk) == 0;
}

void enqueue_as_plain_product(const invocation& call, const geometry& layout) {
  const dtype type = call.result_type.dtype;
  const std::size_t batch = call.result_type.shape[0];
  const std::size_t filters = call.result_type.shape[1];
  const std::size_t channels = call.signature.operands[0].shape[1];
  const signature factors{{{type, {filters, channels}}, {type, {batch, channels, layout.pixels()}}}, {}};
  enqueue_product({.signature = factors,
                   .result_type = {type, {batch, filters, layout.pixels()}},
                   .stream = call.stream,
                   .operand_data = {call.operand_data[1], call.operand_data[0]},
                   .result_data = call.result_data,
                   .scratch = {},
                   .state = {}});
}

/// Not if the convolution is too large for tiles, or has so few filters that most of each would be wasted.
bool runs_on_tiles(const signature& applied, const tensor_type& result) {
  constexpr std::size_t fewest_filters = 16;
  const tensor_type& images = applied.operands[0];
  const tensor_type& filters = applied.operands[1];
  const std::size_t count = filters.shape[0];
  if (result.dtype == dtype::f64 || count < fewest_filters || images.size() == 0)
    return false;
  const std::size_t depth = filters.shape[2] * filters.shape[3] * padded_channels(filters);
  return fits_in_a_matrix({count, depth, result.size() / count, count_chunks(images)});
}

requirements check_conv(const signature& applied) {
  const dtype type = common_type(applied);
  const shape& images = image_shape(applied);
  const shape& filters = applied.operands[1].shape;
  require(filters.size() == 4, "the filters must be [output channel, input channel, row, column]");
  require(filters[1] == images[1], "the images and the filters differ in their number of input channels");
  const geometry layout = conv_geometry(applied);
  requirements needs{
      .result = {type, {images[0], filters[0], layout.rows.places(), layout.columns.places()}}};
  if (!runs_as_plain_product(applied, layout) && runs_on_tiles(applied, needs.result))
    needs.scratch_bytes =
        (count_chunks(applied.operands[0]) + count_chunks(applied.operands[1])) * sizeof(chunk);
  return needs;
}

void enqueue_conv(const invocation& call) {
  const geometry layout = conv_geometry(call.signature);
  const dtype type = call.result_type.dtype;
  if (runs_as_plain_product(call.signature, layout))
    return enqueue_as_plain_product(call, layout);
  if (runs_on_tiles(call.signature, call.result_type))
    return has_16_bits(type) ? enqueue_16_bit_conv(call, layout) : enqueue_float_conv(call, layout);
  const shape& filters = call.signature.operands[1].shape;
  with_real_type(type, [&]<class T> {
    launch_async(call.stream, convolve<T>, cover(call.result_type.size()), layout, filters[1], filters[0],
                 call.operand<T>(0), call.operand<T>(1), call.result<T>());
  });
}

geometry pool_geometry(const signature& applied) {
  const auto& options = applied.options<plans::pool_options>();
  const auto along = [&](std::size_t axis) {
    const std::size_t window = options.window[axis];
    const sweep<std::size_t> result =
        checked({applied.operands[0].shape[2 + axis], window,
                 options.stride[axis] == 0 ? window : options.stride[axis], options.padding[axis], 1});
    require(result.padding < window && result.extent != 0, "a window would cover nothing but padding");
    return result;
  };
  return {along(0), along(1)};
}

requirements check_pool(const signature& applied) {
  applied.expect_operands(1);
  const shape& images = image_shape(applied);
  const geometry layout = pool_geometry(applied);
  return {.result = {applied.operands[0].dtype,
                     {images[0], images[1], layout.rows.places(), layout.columns.places()}}};
}

template <bool Averages>
void enqueue_pool(const invocation& call) {
  with_real_type(call.result_type.dtype, [&]<class T> {
    launch_async(call.stream, pool<T>, cover(call.result_type.size()), pool_geometry(call.signature),
                 Averages, call.operand<T>(0), call.result<T>());
  });
}

} // namespace

void add_windows(table& operations) {
  operations.emplace_back("conv2d", plans::operation{check_conv, enqueue_conv});
  operations.emplace_back("max_pool", plans::operation{check_pool, enqueue_pool<false>});
  operations.emplace_back("average_pool", plans::operation{check_pool, enqueue_pool<true>});
}

} // namespace kernelc::detail::builtin
