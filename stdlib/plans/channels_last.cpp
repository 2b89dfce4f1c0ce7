// A thread makes one chunk. A small group of threads takes neighbouring chunks of one pixel, and the next
// group takes the next pixel, so that neither a warp's reads nor its writes are widely scattered.
#include "channels_last.hpp"

#include <bit>

namespace kernelc::detail::builtin {
namespace {

constexpr unsigned most_group_bits = 3;

struct planes {
  std::size_t outer, channels, pixels, pixel_chunks, pixel_groups;
  unsigned group_bits; ///< The logarithm of a group's size.
  divider<std::size_t> by_pixels, by_pixel_groups;
};

template <class Bits>
[[kernel]] void put_channels_last(planes layout, std::span<const Bits> x, std::span<chunk> result) {
  constexpr unsigned in_chunk = sizeof(chunk) / sizeof(Bits);
  const std::size_t group = global_id() >> layout.group_bits;
  const std::size_t line = layout.by_pixels.quotient(group);
  const std::size_t pixel = group - (line * layout.pixels);
  const std::size_t outer = layout.by_pixel_groups.quotient(line);
  const std::size_t member = global_id() - (group << layout.group_bits);
  const std::size_t in_pixel = ((line - (outer * layout.pixel_groups)) << layout.group_bits) + member;
  if (outer >= layout.outer || in_pixel >= layout.pixel_chunks)
    return;
  const std::size_t channel = in_pixel * in_chunk;
  const Bits* first = &x[(((outer * layout.channels) + channel) * layout.pixels) + pixel];
  const auto count = static_cast<unsigned>(std::min<std::size_t>(layout.channels - channel, in_chunk));
  packed<Bits, in_chunk> gathered;
#pragma unroll
  for (unsigned i = 0; i < in_chunk; ++i) {
    // With no branch between them, the loads go out together.
    const Bits loaded = first[std::min(i, count - 1) * layout.pixels];
    gathered.values[i] = i < count ? loaded : 0;
  }
  result[(((outer * layout.pixels) + pixel) * layout.pixel_chunks) + in_pixel] =
      std::bit_cast<chunk>(gathered);
}

} // namespace

std::span<const chunk> enqueue_channels_last(const invocation& call, std::size_t operand,
                                             std::span<chunk> room) {
  const tensor_type& type = call.signature.operands[operand];
  const std::size_t pixels = type.shape[2] * type.shape[3];
  const unsigned group_bits = std::min<unsigned>(std::bit_width(pixel_chunks(type) - 1), most_group_bits);
  const std::size_t groups = divide_up(pixel_chunks(type), 1U << group_bits);
  const planes layout{.outer = type.shape[0],
                      .channels = type.shape[1],
                      .pixels = pixels,
                      .pixel_chunks = pixel_chunks(type),
                      .pixel_groups = groups,
                      .group_bits = group_bits,
                      .by_pixels = divider(pixels),
                      .by_pixel_groups = divider(groups)};
  const std::span<chunk> result = room.first(count_chunks(type));
  const auto enqueue = [&]<class Bits> {
    launch_async(call.stream, put_channels_last<Bits>, cover((layout.outer * pixels * groups) << group_bits),
                 layout, operand_as<Bits>(call, operand), result);
  };
  if (has_16_bits(type.dtype))
    enqueue.operator()<std::uint16_t>();
  else
    enqueue.operator()<std::uint32_t>();
  return result;
}

} // namespace kernelc::detail::builtin
