// Products and convolutions of floats. They use no tensor cores, so nothing is built for sm_90a.
#include "tiled_conv.hpp"
#include "tiled_matmul.hpp"

namespace kernelc::detail::builtin {
namespace {

// A thread holds 8 rows by 16 columns, which takes few loads for each multiplication.
using large = tiling<128, 64, 32, 64, 2>;
using small = tiling<64, 32, 16, 64, 2>;

} // namespace

bool enqueue_float_product(const invocation& call, const product_layout& layout) {
  if (!suits_tiles(layout) || !fills<large>(layout, 3 * multiprocessors() / 2))
    return false;
  enqueue_on_tiles<float, large>(call, layout);
  return true;
}

void enqueue_float_conv(const invocation& call, const geometry& layout) {
  const conv_shape shape = as_product(call, layout);
  if (fills<large>(shape))
    enqueue_on_tiles<float, large>(call, shape);
  else
    enqueue_on_tiles<float, small>(call, shape);
}

} // namespace kernelc::detail::builtin
