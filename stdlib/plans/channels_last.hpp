// Copies of a convolution's operands, from [outer, channel, row, column] to [outer, row, column, channel].
// Zeros fill each pixel's channels up to a whole number of chunks.
#pragma once

#include "builtin.hpp"

namespace kernelc::detail::builtin {

/// What one asynchronous copy moves.
using chunk = packed<std::uint32_t, 4>;

inline std::size_t element_bytes(const tensor_type& type) { return tensor_type{type.dtype, {}}.bytes(); }

inline std::size_t pixel_chunks(const tensor_type& type) {
  return divide_up(type.shape[1] * element_bytes(type), sizeof(chunk));
}

inline std::size_t padded_channels(const tensor_type& type) {
  return pixel_chunks(type) * sizeof(chunk) / element_bytes(type);
}

inline std::size_t count_chunks(const tensor_type& type) {
  return type.shape[0] * type.shape[2] * type.shape[3] * pixel_chunks(type);
}

/// Copies an operand of 16 or 32 bits to the start of `room`, and returns that part.
std::span<const chunk> enqueue_channels_last(const invocation& call, std::size_t operand,
                                             std::span<chunk> room);

} // namespace kernelc::detail::builtin
