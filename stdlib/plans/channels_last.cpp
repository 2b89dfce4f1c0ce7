// A thread makes one chunk. Two neighbours take the same pixel and a warp takes 16 pixels, so that both its
// reads and its writes are whole sectors of 32 bytes.
#include "channels_last.hpp"

#include <bit>

namespace kernelc::detail::builtin {
namespace {

struct planes {
  std::size_t outer, channels, pixels, pixel_chunks, pixel_pairs;
  divider<std::size_t> by_pixels, by_pixel_pairs;
};

template <class Bits>
[[kernel]] void put_channels_last(planes layout, std::span<const Bits> x, std::span<chunk> result) {
  constexpr unsigned in_chunk = sizeof(chunk) / sizeof(Bits);
  const std::size_t pair = global_id() / 2;
  const std::size_t line = layout.by_pixels.quotient(pair);
  const std::size_t pixel = pair - (line * layout.pixels);
  const std::size_t outer = layout.by_pixel_pairs.quotient(line);
  const std::size_t in_pixel = (2 * (line - (outer * layout.pixel_pairs))) + (global_id() % 2);
  if (outer >= layout.outer || in_pixel >= layout.pixel_chunks)
    return;
  const std::size_t channel = in_pixel * in_chunk;
  const Bits* first = &x[(((outer * layout.channels) + channel) * layout.pixels) + pixel];
  const auto count = static_cast<unsigned>(std::min<std::size_t>(layout.channels - channel, in_chunk));
  packed<Bits, in_chunk> gathered;
#pragma unroll
  for (unsigned i = 0; i < in_chunk; ++i)
    gathered.values[i] = i < count ? first[i * layout.pixels] : 0;
  result[(((outer * layout.pixels) + pixel) * layout.pixel_chunks) + in_pixel] =
      std::bit_cast<chunk>(gathered);
}

} // namespace

std::span<const chunk> enqueue_channels_last(const invocation& call, std::size_t operand,
                                             std::span<chunk> room) {
  const tensor_type& type = call.signature.operands[operand];
  const std::size_t pixels = type.shape[2] * type.shape[3];
  const std::size_t pairs = divide_up(pixel_chunks(type), 2);
  const planes layout{.outer = type.shape[0],
                      .channels = type.shape[1],
                      .pixels = pixels,
                      .pixel_chunks = pixel_chunks(type),
                      .pixel_pairs = pairs,
                      .by_pixels = divider(pixels),
                      .by_pixel_pairs = divider(pairs)};
  const std::span<chunk> result = room.first(count_chunks(type));
  const auto enqueue = [&]<class Bits> {
    launch_async(call.stream, put_channels_last<Bits>, cover(layout.outer * pixels * pairs * 2), layout,
                 operand_as<Bits>(call, operand), result);
  };
  if (has_16_bits(type.dtype))
    enqueue.operator()<std::uint16_t>();
  else
    enqueue.operator()<std::uint32_t>();
  return result;
}

} // namespace kernelc::detail::builtin
