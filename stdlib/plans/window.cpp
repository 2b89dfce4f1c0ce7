// Convolution and pooling: a window slides over images, and one thread makes each element of the result.
#include "builtin.hpp"

#include <limits>

namespace kernelc::detail::builtin {
namespace {

/// How the window moves along the rows or the columns.
struct sweep {
  std::size_t extent, window, stride, padding, dilation;

  [[nodiscard]] std::size_t reach() const { return ((window - 1) * dilation) + 1; }
  [[nodiscard]] std::size_t places() const { return ((extent + (2 * padding) - reach()) / stride) + 1; }
  /// Wraps around in the leading padding, so that one comparison with `extent` finds both margins.
  [[nodiscard]] std::size_t at(std::size_t place, std::size_t tap) const {
    return (place * stride) + (tap * dilation) - padding;
  }
};

struct geometry {
  sweep rows, columns;

  [[nodiscard]] std::size_t pixels() const { return rows.extent * columns.extent; }
  [[nodiscard]] std::size_t taps() const { return rows.window * columns.window; }
  [[nodiscard]] std::size_t places() const { return rows.places() * columns.places(); }

  /// Calls `visit(pixel, tap)` wherever the window at `place` covers the image.
  template <class Visit>
  void for_each_tap(std::size_t place, const Visit& visit) const {
    const std::size_t row_place = place / columns.places();
    const std::size_t column_place = place % columns.places();
    for (std::size_t i = 0; i < rows.window; ++i) {
      const std::size_t row = rows.at(row_place, i);
      for (std::size_t j = 0; j < columns.window && row < rows.extent; ++j)
        if (const std::size_t column = columns.at(column_place, j); column < columns.extent)
          visit((row * columns.extent) + column, (i * columns.window) + j);
    }
  }
};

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
  layout.for_each_tap(i % layout.places(), [&](std::size_t pixel, std::size_t tap) {
    for (std::size_t c = 0; c < channels_in; ++c)
      total += widen(images[image + (c * layout.pixels()) + pixel]) *
               widen(filters[filter + (c * layout.taps()) + tap]);
  });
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
  layout.for_each_tap(i % layout.places(), [&](std::size_t pixel, std::size_t /*tap*/) {
    const working<T> value = widen(images[plane + pixel]);
    total = averages ? total + value : larger(total, value);
    ++count;
  });
  result[i] = static_cast<T>(averages ? total / static_cast<working<T>>(count) : total);
}

sweep checked(sweep axis) {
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

requirements check_conv(const signature& applied) {
  const dtype type = common_type(applied);
  const shape& images = image_shape(applied);
  const shape& filters = applied.operands[1].shape;
  require(filters.size() == 4, "the filters must be [output channel, input channel, row, column]");
  require(filters[1] == images[1], "the images and the filters differ in their number of input channels");
  const geometry layout = conv_geometry(applied);
  return {.result = {type, {images[0], filters[0], layout.rows.places(), layout.columns.places()}}};
}

void enqueue_conv(const invocation& call) {
  const shape& filters = call.signature.operands[1].shape;
  with_real_type(call.result_type.dtype, [&]<class T> {
    launch_async(call.stream, convolve<T>, cover(call.result_type.size()), conv_geometry(call.signature),
                 filters[1], filters[0], call.operand<T>(0), call.operand<T>(1), call.result<T>());
  });
}

geometry pool_geometry(const signature& applied) {
  const auto& options = applied.options<plans::pool_options>();
  const auto along = [&](std::size_t axis) {
    const std::size_t window = options.window[axis];
    const sweep result =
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
