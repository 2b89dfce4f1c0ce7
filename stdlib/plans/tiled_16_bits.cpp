// Products and convolutions of f16 and bf16, on the tensor cores.
#include "tiled_conv.hpp"
#include "tiled_matmul.hpp"

namespace kernelc::detail::builtin {
namespace {

// A product waits for its `wgmma` once in each step, so deep steps are faster. Older cards have no room for
// them.
struct large : tiling<128, 256, 64, 256, 4> {
  static constexpr bool doubles_steps = true;
};
using small = tiling<64, 64, 64, 128, 4>;
// While one block gathers pixels, the others of its multiprocessor multiply.
using large_for_conv = tiling<128, 64, 64, 128, 3, 3>;
using small_for_conv = tiling<64, 64, 64, 128, 3, 4>;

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

void enqueue_16_bit_conv(const invocation& call, const geometry& layout) {
  const conv_shape shape = as_product(call, layout);
  if (fills<large_for_conv>(shape))
    enqueue<large_for_conv>(call, shape);
  else
    enqueue<small_for_conv>(call, shape);
}

} // namespace kernelc::detail::builtin
