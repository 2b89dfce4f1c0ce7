// Products and convolutions of floats. They use no tensor cores, so nothing is built for sm_90a.
#include "tiled_conv.hpp"
#include "tiled_matmul.hpp"

namespace kernelc::detail::builtin {
namespace {

// A thread holds 8 rows by 16 columns, which takes few loads for each multiplication.
using large = tiling<128, 64, 32, 64, 2>;
using small = tiling<64, 32, 16, 64, 2>;

/// They are a fifth faster, if they keep the device busy and few of their rows lie beyond the last filter.
bool suits_large_tiles(const conv_shape& shape) {
  const std::size_t rows = divide_up(shape.filters, large::rows) * large::rows;
  return count_tiles<large>(shape) >= 3 * multiprocessors() && shape.filters > rows - (rows / 5);
}

} // namespace

bool enqueue_float_product(const invocation& call, const product_layout& layout) {
  if (!suits_tiles(layout) || !fills<large>(layout, 3 * multiprocessors() / 2))
    return false;
  enqueue_on_tiles<float, large>(call, layout);
  return true;
}

bool enqueue_float_conv(const invocation& call, const geometry& layout) {
  const std::optional<conv_shape> shape = as_product(call, layout);
  if (!shape)
    return false;
  if (suits_large_tiles(*shape))
    enqueue_on_tiles<float, large>(call, *shape);
  else
    enqueue_on_tiles<float, small>(call, *shape);
  return true;
}

} // namespace kernelc::detail::builtin
