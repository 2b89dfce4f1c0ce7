#include "base/host_copy.hpp"

#include "base/thread_pool.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>

#include <emmintrin.h>

namespace kernelc::detail {

void streaming_copy(void* destination, const void* source, std::size_t bytes) noexcept {
  auto* to = static_cast<std::byte*>(destination);
  const auto* from = static_cast<const std::byte*>(source);
  constexpr std::size_t line = 64;
  const std::size_t head = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % line);
  std::memcpy(to, from, head);
  for (to += head, from += head, bytes -= head; bytes >= line; to += line, from += line, bytes -= line) {
    const auto* in = reinterpret_cast<const __m128i*>(from);
    auto* out = reinterpret_cast<__m128i*>(to);
    const __m128i parts[] = {_mm_loadu_si128(in), _mm_loadu_si128(in + 1), _mm_loadu_si128(in + 2),
                             _mm_loadu_si128(in + 3)};
    _mm_stream_si128(out, parts[0]);
    _mm_stream_si128(out + 1, parts[1]);
    _mm_stream_si128(out + 2, parts[2]);
    _mm_stream_si128(out + 3, parts[3]);
  }
  _mm_sfence(); // Such stores are not ordered with the one that tells the device to read them.
  std::memcpy(to, from, bytes);
}

unsigned copy_threads(std::size_t bytes) noexcept {
  constexpr std::size_t bytes_worth_a_thread = std::size_t{1} << 19;
  constexpr unsigned most = 12;
  return static_cast<unsigned>(
      std::clamp<std::size_t>(bytes / bytes_worth_a_thread, 1, std::min(most, core_count())));
}

void parallel_copy(void* destination, const void* source, std::size_t bytes) {
  auto* const to = static_cast<std::byte*>(destination);
  const auto* const from = static_cast<const std::byte*>(source);
  const unsigned threads = copy_threads(bytes);
  if (threads == 1 || (to < from + bytes && from < to + bytes)) {
    std::memmove(to, from, bytes);
    return;
  }
  constexpr std::size_t chunk = std::size_t{1} << 18;
  std::atomic<std::size_t> next = 0;
  run_together(threads, [&] {
    for (std::size_t at = next.fetch_add(chunk); at < bytes; at = next.fetch_add(chunk))
      std::memcpy(to + at, from + at, std::min(chunk, bytes - at));
  });
}

} // namespace kernelc::detail
