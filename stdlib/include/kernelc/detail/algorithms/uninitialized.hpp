// The algorithms of <memory>. Host memory in which no object lives cannot travel as objects that hold
// pointers, and what such objects own has to end up on the host in any case. So the host makes and destroys
// those.
#pragma once

#include <kernelc/detail/algorithms/views.hpp>

#include <memory>

namespace kernelc::detail::parallel {

/// Calls `construct(place, i)` on the device for each element of the output, unless the host has to make
/// them. `make_construct()` gives that function. Returns whether it did.
template <class Out>
bool construct_on_device(device_call& call, Out out, std::size_t count, auto make_construct) {
  using element = value_t<Out>;
  if (count == 0)
    return true;
  if constexpr (bitwise<element>) {
    if (parallel::is_flat<element>() || parallel::is_on_device(out)) {
      const auto construct = make_construct();
      call.map(count, [to = parallel::overwriting<element>(call, out, count), construct](std::size_t i) {
        construct(const_cast<element*>(std::addressof(to[i])), i);
      });
      return true;
    }
  }
  if (parallel::is_on_device(out))
    call.fail("objects in device memory must be trivially copyable");
  return false;
}

template <class It, class Size, class Out>
Out uninitialized_copy_n(device_call& call, It first, Size size, Out out) {
  const std::size_t count = parallel::length_from(size);
  const bool is_done = parallel::construct_on_device(call, out, count, [&]<class Source = It>() {
    return [from = parallel::reading<Source>(call, first, count)](void* place, std::size_t i) {
      ::new (place) value_t<Out>(from[i]);
    };
  });
  if (!is_done && parallel::is_on_device(first))
    call.fail("host objects that hold pointers cannot be made from device memory");
  if (!is_done)
    std::uninitialized_copy_n(first, static_cast<std::ptrdiff_t>(count), out);
  return parallel::advanced(out, count);
}

template <class It, class Out>
Out uninitialized_copy(device_call& call, It first, It last, Out out) {
  return parallel::uninitialized_copy_n(call, first, parallel::length(call, first, last), out);
}

template <class It, class Size, class Out>
std::pair<It, Out> uninitialized_move_n(device_call& call, It first, Size size, Out out) {
  return {parallel::advanced(first, parallel::length_from(size)),
          parallel::uninitialized_copy_n(call, std::make_move_iterator(first), size, out)};
}

template <class It, class Out>
Out uninitialized_move(device_call& call, It first, It last, Out out) {
  return parallel::uninitialized_move_n(call, first, parallel::length(call, first, last), out).second;
}

template <class It, class Size>
It uninitialized_fill_n(device_call& call, It first, Size size, const auto& value) {
  const std::size_t count = parallel::length_from(size);
  auto construct = [&value](void* place, std::size_t) { ::new (place) value_t<It>(value); };
  if (!parallel::construct_on_device(call, first, count, [&] { return construct; }))
    std::uninitialized_fill_n(first, count, value);
  return parallel::advanced(first, count);
}

template <class It>
void uninitialized_fill(device_call& call, It first, It last, const auto& value) {
  parallel::uninitialized_fill_n(call, first, parallel::length(call, first, last), value);
}

template <class It, class Size>
It uninitialized_value_construct_n(device_call& call, It first, Size size) {
  const std::size_t count = parallel::length_from(size);
  auto construct = [](void* place, std::size_t) { ::new (place) value_t<It>(); };
  if (!parallel::construct_on_device(call, first, count, [&] { return construct; }))
    std::uninitialized_value_construct_n(first, count);
  return parallel::advanced(first, count);
}

template <class It>
void uninitialized_value_construct(device_call& call, It first, It last) {
  parallel::uninitialized_value_construct_n(call, first, parallel::length(call, first, last));
}

template <class It, class Size>
It uninitialized_default_construct_n(device_call& call, It first, Size size) {
  const std::size_t count = parallel::length_from(size);
  if constexpr (!std::is_trivially_default_constructible_v<value_t<It>>) {
    auto construct = [](void* place, std::size_t) { ::new (place) value_t<It>; };
    if (!parallel::construct_on_device(call, first, count, [&] { return construct; }))
      std::uninitialized_default_construct_n(first, count);
  }
  return parallel::advanced(first, count);
}

template <class It>
void uninitialized_default_construct(device_call& call, It first, It last) {
  parallel::uninitialized_default_construct_n(call, first, parallel::length(call, first, last));
}

template <class It, class Size>
It destroy_n(device_call& call, It first, Size size) {
  const std::size_t count = parallel::length_from(size);
  if constexpr (!std::is_trivially_destructible_v<value_t<It>>) {
    if (count != 0 && parallel::is_on_device(first))
      call.fail("objects in device memory must be trivially copyable");
    std::destroy_n(first, count);
  }
  return parallel::advanced(first, count);
}

template <class It>
void destroy(device_call& call, It first, It last) {
  parallel::destroy_n(call, first, parallel::length(call, first, last));
}

} // namespace kernelc::detail::parallel
