// Host arrays behind raw pointers.
#pragma once

#include <kernelc/detail/abi.hpp>

#include <concepts>
#include <cstddef>
#include <span>
#include <type_traits>

namespace kernelc {
namespace detail {

/// Lets raw pointers of this thread's next launch point into these bytes. Does nothing in device code.
void lend(const void* data, std::size_t size) noexcept;

} // namespace detail

/// A pointer that knows how many elements it points to. It travels like a span and is used like a `T*`.
template <class T>
class raw_view {
public:
  explicit raw_view(std::span<T> elements) noexcept : elements_(elements) {}

  /// On the host, this lends the elements to the thread's next launch.
  operator T*() const noexcept {
    if (!__kernelc_on_gpu())
      detail::lend(elements_.data(), elements_.size_bytes());
    return elements_.data();
  }
  std::size_t size() const noexcept { return elements_.size(); }
  /// A template, so that it is a better match than the pointer's own; `--check` checks it.
  template <std::integral Index>
  T& operator[](Index index) const noexcept {
    return elements_[index];
  }
  T* operator->() const noexcept { return elements_.data(); }

private:
  std::span<T> elements_;
};

/// Passes the elements of a contiguous container for a `T*` parameter, member or capture.
template <class Range>
  requires requires(Range& range) { std::span(range); }
auto raw(Range&& range) noexcept {
  using element = typename decltype(std::span(range))::element_type;
  const std::span<element> elements(range);
  // Whoever gets a pointer to a string's characters expects the null after them.
  constexpr std::size_t terminator = requires { range.c_str(); } ? 1 : 0;
  return raw_view<element>({elements.data(), elements.size() + terminator});
}

} // namespace kernelc
