// The shape of a launch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace kernelc {
namespace detail {

template <class T>
concept integer = std::is_integral_v<T> || (std::is_enum_v<T> && std::is_convertible_v<T, long long>);

// An extent that does not fit becomes one of these, which are past every limit of CUDA. So it is reported by
// the launch, where wrapping around would run the wrong number of threads.
inline constexpr unsigned negative_extent = ~0U;
inline constexpr unsigned excessive_extent = ~0U - 1;
inline constexpr std::uint64_t negative_count = ~std::uint64_t{0};

template <integer T>
constexpr std::uint64_t to_count(T value) noexcept {
  if constexpr (std::is_signed_v<decltype(+value)>) {
    if (+value < 0)
      return negative_count;
  }
  return static_cast<std::uint64_t>(value);
}

template <integer T>
constexpr unsigned to_extent(T value) noexcept {
  if constexpr (std::is_same_v<T, unsigned>) {
    return value;
  } else {
    const std::uint64_t count = to_count(value);
    if (count == negative_count)
      return negative_extent;
    return count > excessive_extent ? excessive_extent : static_cast<unsigned>(count);
  }
}

/// A size that any integer type initialises, also between braces.
struct byte_count {
  std::size_t value = 0;

  constexpr byte_count() noexcept = default;
  template <integer T>
  constexpr byte_count(T bytes) noexcept : value(to_count(bytes)) {}
  constexpr operator std::size_t() const noexcept { return value; }
  constexpr byte_count& operator+=(std::size_t more) noexcept {
    value += more;
    return *this;
  }
};

/// How many threads `cover` is asked for along each axis.
struct thread_counts {
  std::uint64_t x, y = 1, z = 1;
  int rank;

  template <integer X>
  constexpr thread_counts(X nx) noexcept : x(to_count(nx)), rank(1) {}
  template <integer X, integer Y>
  constexpr thread_counts(X nx, Y ny) noexcept : x(to_count(nx)), y(to_count(ny)), rank(2) {}
  template <integer X, integer Y, integer Z>
  constexpr thread_counts(X nx, Y ny, Z nz) noexcept
      : x(to_count(nx)), y(to_count(ny)), z(to_count(nz)), rank(3) {}
};

constexpr unsigned blocks_to_cover(std::uint64_t threads, unsigned block) noexcept {
  if (threads == negative_count)
    return negative_extent;
  if (block == 0) // The launch reports it.
    return 1;
  return to_extent(threads / block + (threads % block != 0 ? 1 : 0));
}

} // namespace detail

/// Three extents or indices, from any mix of integer types. A missing extent is 1.
struct dim3 {
  unsigned x = 1, y = 1, z = 1;

  constexpr dim3() noexcept = default;
  template <detail::integer X, detail::integer Y = unsigned, detail::integer Z = unsigned>
  constexpr dim3(X nx, Y ny = 1, Z nz = 1) noexcept
      : x(detail::to_extent(nx)), y(detail::to_extent(ny)), z(detail::to_extent(nz)) {}

  friend constexpr bool operator==(const dim3&, const dim3&) = default;
};

struct config {
  dim3 grid{};                       ///< In blocks. An empty grid launches nothing.
  dim3 block{};                      ///< In threads.
  detail::byte_count shared_bytes{}; ///< The size of `dynamic_shared`.
};

/// The config with enough blocks for `threads`: one to three extents, x first.
constexpr config cover(detail::thread_counts threads, dim3 block) noexcept {
  return {.grid = {detail::blocks_to_cover(threads.x, block.x), detail::blocks_to_cover(threads.y, block.y),
                   detail::blocks_to_cover(threads.z, block.z)},
          .block = block};
}

/// The same with blocks of 256 threads.
constexpr config cover(detail::thread_counts threads) noexcept {
  if (threads.rank == 1)
    return cover(threads, 256);
  return cover(threads, threads.rank == 2 ? dim3{32, 8} : dim3{16, 4, 4});
}

} // namespace kernelc
