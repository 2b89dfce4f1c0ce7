// Products and convolutions of f16 and bf16, on the tensor cores.
#include "tiled_conv.hpp"
#include "tiled_matmul.hpp"

namespace kernelc::detail::builtin {
namespace {

using large = tiling<128, 256, 64, 256, 4>;
using small = tiling<64, 64, 64, 128, 4>;
// Gathering the pixels takes longer than multiplying them, and many small blocks hide its waits best.
using for_conv = tiling<64, 64, 64, 128, 2>;

template <class Tiling, class Sizes>
void enqueue(const invocation& call, const Sizes& sizes) {
  if (call.result_type.dtype == dtype::f16)
    enqueue_on_tiles<half, Tiling>(call, sizes);
  else
    enqueue_on_tiles<bfloat16, Tiling>(call, sizes);
}

} // namespace

bool enqueue_16_bit_product(const invocation& call, const product_layout& layout) {
  if (!suits_tiles(layout))
    return false;
  if (fills<large>(layout, multiprocessors() / 2))
    enqueue<large>(call, layout);
  else
    enqueue<small>(call, layout);
  return true;
}

bool enqueue_16_bit_conv(const invocation& call, const geometry& layout) {
  const std::optional<conv_shape> shape = as_product(call, layout);
  if (shape)
    enqueue<for_conv>(call, *shape);
  return shape.has_value();
}

} // namespace kernelc::detail::builtin
