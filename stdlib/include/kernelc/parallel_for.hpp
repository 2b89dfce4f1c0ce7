// A loop whose iterations run on the device.
#pragma once

#include <kernelc/intrinsics.hpp>
#include <kernelc/launch.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace kernelc {
namespace detail {

template <int Rank>
struct extents {
  std::uint64_t counts[Rank];

  template <integer... Count>
    requires(sizeof...(Count) == Rank)
  constexpr extents(Count... each) noexcept : counts{to_count(each)...} {}
};

struct index_space {
  std::size_t planes;
  std::size_t rows;
  std::size_t columns;
  bool is_flattened = false; ///< It does not fit a grid's three axes, so it is numbered like one long loop.
};

// These throw `launch_error` for a negative or an excessive extent.
config cover_indices(std::uint64_t count);
config cover_indices(index_space& space);

[[gnu::always_inline]] inline std::size_t flat_index() {
  return global_id() + block_idx().y * indices_per_grid_row;
}

/// How a callable travels: const if it can be called so, and a function as its pointer.
template <class Callable, class... Arguments>
using callable_argument = std::conditional_t<
    std::is_function_v<std::remove_reference_t<Callable>>, std::decay_t<Callable>,
    std::conditional_t<std::is_invocable_v<const std::remove_reference_t<Callable>&, Arguments...>,
                       const std::remove_reference_t<Callable>&, std::remove_reference_t<Callable>&>>;

template <class Body>
KERNELC_KERNEL void parallel_for_index(std::size_t count, Body body) {
  const std::size_t i = flat_index();
  // The CPU device loops over a block's threads, and can vectorise that loop if none of them is left out.
  const std::size_t block_end =
      (block_idx().x + std::size_t{1}) * index_block_threads + block_idx().y * indices_per_grid_row;
  if ((!on_gpu() && block_end <= count) || i < count)
    body(std::size_t{i});
}

template <int Rank, class Body>
KERNELC_KERNEL void parallel_for_point(index_space space, Body body) {
  std::size_t column = global_id();
  std::size_t row = block_idx().y * block_dim().y + thread_idx().y;
  std::size_t plane = Rank == 3 ? block_idx().z * block_dim().z + thread_idx().z : 0;
  if (space.is_flattened) [[unlikely]] {
    const std::size_t i = flat_index();
    row = i / space.columns;
    column = i - row * space.columns;
    if constexpr (Rank == 3) {
      plane = row / space.rows;
      row -= plane * space.rows;
    }
  }
  if (column >= space.columns || row >= space.rows)
    return;
  if constexpr (Rank == 2)
    body(std::size_t{row}, std::size_t{column});
  else if (plane < space.planes)
    body(std::size_t{plane}, std::size_t{row}, std::size_t{column});
}

/// Stops a build whose kernels would not exist. Clang is let through, for the sake of its tools.
template <class Callable>
constexpr void require_kernelc() {
#ifndef __clang__
  static_assert(sizeof(Callable*) == 0,
                "parallel_for and transform_reduce need a file that kernelc compiles");
#endif
}

template <class Body>
void start_loop(const stream& on, launch_mode mode, extents<1> count, Body& body) {
  detail::require_kernelc<std::decay_t<Body>>();
  using argument = callable_argument<Body, std::size_t>;
  detail::launch_unwrapped(parallel_for_index<argument>, cover_indices(count.counts[0]), on, mode, nullptr,
                           count.counts[0], body);
}

template <class Body>
void start_loop(const stream& on, launch_mode mode, extents<2> size, Body& body) {
  detail::require_kernelc<std::decay_t<Body>>();
  using argument = callable_argument<Body, std::size_t, std::size_t>;
  index_space space{1, size.counts[0], size.counts[1]};
  const config shape = cover_indices(space);
  detail::launch_unwrapped(parallel_for_point<2, argument>, shape, on, mode, nullptr, space, body);
}

template <class Body>
void start_loop(const stream& on, launch_mode mode, extents<3> size, Body& body) {
  detail::require_kernelc<std::decay_t<Body>>();
  using argument = callable_argument<Body, std::size_t, std::size_t, std::size_t>;
  index_space space{size.counts[0], size.counts[1], size.counts[2]};
  const config shape = cover_indices(space);
  detail::launch_unwrapped(parallel_for_point<3, argument>, shape, on, mode, nullptr, space, body);
}

} // namespace detail

/// Calls `body(i)` for each `i` below `count`, in any order and at the same time.
template <class Body>
  requires std::is_invocable_v<Body&, std::size_t>
void parallel_for(detail::extents<1> count, Body&& body) {
  detail::start_loop(current_stream(), detail::launch_mode::wait, count, body);
}

/// Calls `body(row, column)` for each pair below `{rows, columns}`. Neighbouring threads differ in the last.
template <class Body>
  requires std::is_invocable_v<Body&, std::size_t, std::size_t>
void parallel_for(detail::extents<2> size, Body&& body) {
  detail::start_loop(current_stream(), detail::launch_mode::wait, size, body);
}

template <class Body>
  requires std::is_invocable_v<Body&, std::size_t, std::size_t, std::size_t>
void parallel_for(detail::extents<3> size, Body&& body) {
  detail::start_loop(current_stream(), detail::launch_mode::wait, size, body);
}

/// Enqueues the loop. What `body` captures of the host has been read on return, and none of it may need to
/// come back.
template <class Body>
  requires std::is_invocable_v<Body&, std::size_t>
void parallel_for_async(const stream& on, detail::extents<1> count, Body&& body) {
  detail::start_loop(on, detail::launch_mode::enqueue, count, body);
}

template <class Body>
  requires std::is_invocable_v<Body&, std::size_t, std::size_t>
void parallel_for_async(const stream& on, detail::extents<2> size, Body&& body) {
  detail::start_loop(on, detail::launch_mode::enqueue, size, body);
}

template <class Body>
  requires std::is_invocable_v<Body&, std::size_t, std::size_t, std::size_t>
void parallel_for_async(const stream& on, detail::extents<3> size, Body&& body) {
  detail::start_loop(on, detail::launch_mode::enqueue, size, body);
}

} // namespace kernelc
