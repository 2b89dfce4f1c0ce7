// The sequential algorithms choose by an iterator's tag, and some of C++20's random-access iterators have a
// weaker one. That of `std::views::iota(0UL, n)` is not even an input iterator's. This wraps them for a call
// on the host.
#pragma once

#include <kernelc/detail/algorithms/policy.hpp>

#include <cstddef>
#include <iterator>
#include <utility>

namespace kernelc::detail::parallel {

template <class It>
struct legacy_iterator {
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::iter_value_t<It>;
  using difference_type = std::ptrdiff_t;
  using reference = std::iter_reference_t<It>;
  using pointer = void;

  It base;

  operator It() const { return base; }
  reference operator*() const { return *base; }
  reference operator[](difference_type distance) const { return base[distance]; }
  legacy_iterator& operator+=(difference_type distance) { return *this = *this + distance; }
  legacy_iterator& operator-=(difference_type distance) { return *this += -distance; }
  legacy_iterator& operator++() { return *this += 1; }
  legacy_iterator& operator--() { return *this -= 1; }
  legacy_iterator operator++(int) { return {base++}; }
  legacy_iterator operator--(int) { return {base--}; }
  legacy_iterator operator+(difference_type distance) const { return {base + distance}; }
  legacy_iterator operator-(difference_type distance) const { return {base - distance}; }
  difference_type operator-(const legacy_iterator& other) const {
    return static_cast<difference_type>(base - other.base);
  }
  auto operator<=>(const legacy_iterator&) const = default;
};

template <class T>
concept understates_category = std::is_class_v<T> && std::random_access_iterator<T> &&
                               !std::derived_from<category_of<T>, std::random_access_iterator_tag>;

/// Gives up an argument to a sequential algorithm.
template <class T>
decltype(auto) for_host(T& argument) {
  if constexpr (understates_category<T>)
    return legacy_iterator<T>{argument};
  else
    return std::move(argument);
}

} // namespace kernelc::detail::parallel
