// An array that stays on the device.
#pragma once

#include <kernelc/memory.hpp>

#include <cstddef>
#include <initializer_list>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace kernelc {
namespace detail {

struct allocation;

/// A share in an allocation, and where a buffer's elements start within it. Both are null for no elements.
struct buffer_storage {
  void* data;
  allocation* owner;
};

buffer_storage buffer_allocate(std::size_t count, std::size_t element_size, std::size_t align);
allocation* buffer_adopt(void* data, std::size_t count, std::size_t element_size);
allocation* buffer_borrow(void* data, std::size_t count, std::size_t element_size);
void buffer_release(allocation* owner, const void* data);
void buffer_check_slice(std::size_t offset, std::size_t count, std::size_t size);
void buffer_check_size(const char* operation, std::size_t buffer_size, std::size_t range_size);
/// Throws `error` in host code, and does nothing in device code.
void buffer_check_subscript();
void retain(allocation* owner) noexcept;
void release(allocation* owner) noexcept;

#ifdef __KERNELC_CHECK__
constexpr bool checks_subscripts = true;
#else
constexpr bool checks_subscripts = false;
#endif

template <class R, class T>
concept contiguous_range_of = std::is_constructible_v<std::span<const T>, R&>;

template <class R, class T>
concept range_of = requires(R& range) {
  std::ranges::end(range);
  requires std::is_same_v<std::remove_cvref_t<decltype(*std::ranges::begin(range))>, T> ||
               std::is_same_v<std::ranges::range_value_t<R>, T>;
};

} // namespace detail

/// A move-only array in device memory. Its elements can be touched only in device code.
template <class T>
class buffer {
  static_assert(std::is_trivially_copyable_v<T>,
                "a buffer's elements must be trivially copyable; use kernelc::resident for other types");
  static_assert(!std::is_const_v<T>, "use const buffer<T> for elements that must not change");

public:
  using value_type = T;

  buffer() noexcept = default;
  /// `count` uninitialised elements.
  explicit buffer(std::size_t count) : size_(count) {
    const detail::buffer_storage storage = detail::buffer_allocate(count, sizeof(T), alignof(T));
    data_ = static_cast<T*>(storage.data);
    owner_ = storage.owner;
  }
  /// A copy of the elements of `range`.
  template <detail::range_of<T> R>
    requires(!std::is_same_v<std::remove_cvref_t<R>, buffer>)
  explicit buffer(R&& range) {
    with_span(range, [this](std::span<const T> elements) {
      buffer copy(elements.size());
      mem_copy(copy.data_, elements.data(), elements.size_bytes());
      swap(copy);
    });
  }
  buffer(buffer&& other) noexcept { swap(other); }
  buffer& operator=(buffer&& other) noexcept {
    buffer(std::move(other)).swap(*this);
    return *this;
  }
  ~buffer() { detail::release(owner_); }

  /// `count` elements whose bytes are all zero.
  static buffer zeros(std::size_t count) {
    buffer result(count);
    mem_set(result.data_, 0, result.size_bytes());
    return result;
  }
  /// Takes over memory from `mem_alloc`, `release`, `cudaMalloc` or `cuMemAlloc`, and frees it in the end.
  static buffer adopt(T* data, std::size_t count) {
    return buffer(data, count, detail::buffer_adopt(data, count, sizeof(T)));
  }
  /// Refers to device memory that something else owns and keeps alive.
  static buffer borrow(T* data, std::size_t count) {
    return buffer(data, count, detail::buffer_borrow(data, count, sizeof(T)));
  }
  /// Leaves this buffer empty, and the memory to the caller: `mem_free` frees it, unless it was adopted from
  /// another allocator or borrowed.
  T* release() {
    detail::buffer_release(owner_, data_);
    owner_ = nullptr;
    size_ = 0;
    return std::exchange(data_, nullptr);
  }

  /// A buffer with its own copy of the elements, on the current device.
  buffer clone() const { return buffer(std::span<const T>(data_, size_)); }
  /// A buffer over `count` of these very elements, which keeps their memory alive.
  buffer slice(std::size_t offset, std::size_t count) {
    detail::buffer_check_slice(offset, count, size_);
    detail::retain(owner_);
    return buffer(data_ + offset, count, owner_);
  }
  std::span<const T> slice(std::size_t offset, std::size_t count) const {
    detail::buffer_check_slice(offset, count, size_);
    return {data_ + offset, count};
  }

  /// Lets `launch` take a slice, or any other temporary, for a span that it writes.
  operator std::span<T>() && noexcept { return {data_, size_}; }

  std::size_t size() const noexcept { return size_; }
  std::size_t size_bytes() const noexcept { return size_ * sizeof(T); }
  bool empty() const noexcept { return size_ == 0; }
  T* data() noexcept { return data_; }
  const T* data() const noexcept { return data_; }
  T* begin() noexcept { return data_; }
  const T* begin() const noexcept { return data_; }
  T* end() noexcept { return data_ + size_; }
  const T* end() const noexcept { return data_ + size_; }
  // Through a span, so that whatever checks a span's bounds checks these.
  T& operator[](std::size_t index) noexcept(!detail::checks_subscripts) {
    if constexpr (detail::checks_subscripts)
      detail::buffer_check_subscript();
    return std::span<T>(data_, size_)[index];
  }
  const T& operator[](std::size_t index) const noexcept(!detail::checks_subscripts) {
    if constexpr (detail::checks_subscripts)
      detail::buffer_check_subscript();
    return std::span<const T>(data_, size_)[index];
  }

  std::vector<T> to_vector() const {
    if constexpr (std::is_default_constructible_v<T> && !std::is_same_v<T, bool>) {
      std::vector<T> result(size_);
      mem_copy(result.data(), data_, size_bytes());
      return result;
    } else {
      std::vector<raw_element> bytes(size_);
      mem_copy(bytes.data(), data_, size_bytes());
      const T* first = reinterpret_cast<const T*>(bytes.data());
      return std::vector<T>(first, first + size_);
    }
  }
  /// Overwrites the elements with those of a host range or another buffer of the same size.
  template <detail::range_of<T> R = std::initializer_list<T>>
  void copy_from(R&& range) {
    with_span(range, [this](std::span<const T> elements) {
      detail::buffer_check_size("copy_from", size_, elements.size());
      mem_copy(data_, elements.data(), size_bytes());
    });
  }
  template <detail::range_of<T> R>
  void copy_to(R&& range) const {
    detail::buffer_check_size("copy_to", size_, static_cast<std::size_t>(std::ranges::distance(range)));
    if constexpr (detail::contiguous_range_of<R, T>) {
      mem_copy(std::ranges::data(range), data_, size_bytes());
    } else {
      auto position = std::ranges::begin(range);
      for (const T& element : to_vector())
        *position++ = element;
    }
  }

  void swap(buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(owner_, other.owner_);
  }

private:
  struct raw_element {
    alignas(T) std::byte bytes[sizeof(T)];
  };

  buffer(T* data, std::size_t count, detail::allocation* owner) noexcept
      : data_(data), size_(count), owner_(owner) {}

  template <class R, class F>
  static void with_span(R& range, F use) {
    if constexpr (detail::contiguous_range_of<R, T>) {
      use(std::span<const T>(range));
    } else {
      std::vector<raw_element> gathered;
      for (const T element : range)
        __builtin_memcpy(gathered.emplace_back().bytes, &element, sizeof(T));
      use({reinterpret_cast<const T*>(gathered.data()), gathered.size()});
    }
  }

  // The compiler knows that a buffer starts with these two.
  T* data_ = nullptr;
  std::size_t size_ = 0;
  detail::allocation* owner_ = nullptr;
};

template <class R>
buffer(R&&) -> buffer<std::ranges::range_value_t<R>>;

} // namespace kernelc
