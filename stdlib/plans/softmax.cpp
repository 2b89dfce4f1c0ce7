// Softmax along one axis. A warp takes each long contiguous row; any other row is one thread's, so that
// neighbouring threads read neighbouring elements either way.
#include "builtin.hpp"

#include <cmath>
#include <limits>

namespace kernelc::detail::builtin {
namespace {

template <class T, unsigned Lanes>
[[kernel]] void softmax_rows(std::size_t length, std::size_t stride, std::span<const T> x,
                             std::span<T> result) {
  const std::size_t row = global_id() / Lanes;
  const std::size_t lane = global_id() % Lanes;
  if (row >= result.size() / length)
    return;
  const std::size_t start = (row / stride * stride * length) + (row % stride);

  // Less the largest element, no exponential overflows.
  T largest = -std::numeric_limits<T>::infinity();
  for (std::size_t k = lane; k < length; k += Lanes)
    largest = larger(largest, x[start + (k * stride)]);
  if constexpr (Lanes > 1)
    for (int distance = Lanes / 2; distance > 0; distance /= 2)
      largest = larger(largest, shuffle_xor(largest, distance));

  // In double, since a row may be too long for a running sum in float.
  double total = 0;
  for (std::size_t k = lane; k < length; k += Lanes)
    total += result[start + (k * stride)] = std::exp(x[start + (k * stride)] - largest);
  if constexpr (Lanes > 1)
    for (int distance = Lanes / 2; distance > 0; distance /= 2)
      total += shuffle_xor(total, distance);

  for (std::size_t k = lane; k < length; k += Lanes)
    result[start + (k * stride)] /= static_cast<T>(total);
}

requirements check(const signature& applied) {
  applied.expect_operands(1);
  require_real(applied.operands[0].dtype);
  resolve_axis(applied.options<int>(), applied.operands[0].shape.size());
  return {.result = applied.operands[0]};
}

void enqueue(const invocation& call) {
  const shape& extents = call.result_type.shape;
  const std::size_t axis = resolve_axis(call.signature.options<int>(), extents.size());
  const std::size_t length = extents[axis];
  const std::size_t stride = dense_strides(extents)[axis];
  const std::size_t rows = call.result_type.size() / length;
  with_real_type(call.result_type.dtype, [&]<class T> {
    if (stride == 1 && length >= warp_size)
      launch_async(call.stream, softmax_rows<T, warp_size>, cover(rows * warp_size), length, stride,
                   call.operand<T>(0), call.result<T>());
    else
      launch_async(call.stream, softmax_rows<T, 1>, cover(rows), length, stride, call.operand<T>(0),
                   call.result<T>());
  });
}

} // namespace

void add_softmax(table& operations) { operations.emplace_back("softmax", plans::operation{check, enqueue}); }

} // namespace kernelc::detail::builtin
