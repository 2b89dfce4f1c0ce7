// Iterators hold raw pointers, which cannot travel. So an iterator and a length become a view, which holds
// spans of the very elements and gives them by index. An element that a function also reaches through a
// capture is therefore one object on the device.
#pragma once

#include <kernelc/detail/algorithms/call.hpp>
#include <kernelc/detail/algorithms/tiles.hpp>

#include <iterator>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

namespace kernelc::detail::parallel {

template <class It>
using value_t = std::remove_cv_t<std::iter_value_t<It>>;
template <class It>
using difference_t = std::iter_difference_t<It>;

/// Where a contiguous iterator points, for the runtime.
template <class It>
const void* untyped(const It& position) {
  return const_cast<const void*>(static_cast<const volatile void*>(std::to_address(position)));
}

template <class It>
[[gnu::always_inline]] inline It advanced(It position, std::size_t count) {
  const auto offset = static_cast<difference_t<It>>(count);
  if constexpr (requires { position + offset; }) {
    return position + offset;
  } else {
    position += offset;
    return position;
  }
}

template <class It>
std::size_t length(const call_base& call, It first, It last) {
  if constexpr (std::contiguous_iterator<It>) {
    const auto bytes = reinterpret_cast<std::intptr_t>(std::to_address(last)) -
                       reinterpret_cast<std::intptr_t>(std::to_address(first));
    if (bytes % static_cast<std::intptr_t>(sizeof(value_t<It>)) != 0)
      call.fail("first and last are not of the same array");
  }
  const auto distance = last - first;
  if (distance < 0)
    call.fail("last is before first, or they are not of the same container");
  return static_cast<std::size_t>(distance);
}

/// The length that an `_n` algorithm is given, for which a negative one is none.
template <class Size>
std::size_t length_from(Size count) {
  const auto whole = static_cast<long long>(count);
  return whole > 0 ? static_cast<std::size_t>(whole) : 0;
}

/// What an algorithm does with a range.
enum class use {
  read,      ///< The standard forbids changing the elements, so they travel as const.
  change,    ///< They may be read and written.
  overwrite, ///< An output of which each element is assigned, and none read.
};

template <class T, use Use>
using stored_as = std::conditional_t<Use == use::read, const T, T>;

template <class T, use Use>
struct array_view {
  using value_type = std::remove_cv_t<T>;
  std::span<stored_as<T, Use>> elements;
  std::span<stored_as<T, Use>> surroundings = {}; ///< Never used, but it travels along.

  [[gnu::always_inline]] T& operator[](std::size_t i) const { return const_cast<T&>(elements[i]); }
  T* data() const { return const_cast<T*>(elements.data()); }
};

/// Elements that lie in arrays of one size, apart from the first and the last, as those of a deque do.
template <class T, use Use>
struct chunked_view {
  using value_type = std::remove_cv_t<T>;
  std::span<const std::span<stored_as<T, Use>>> chunks;
  std::size_t chunk_size = 1;
  std::size_t missing = 0; ///< How much shorter the first is.

  T& operator[](std::size_t i) const {
    const std::size_t chunk = (i + missing) / chunk_size;
    return const_cast<T&>(chunks[chunk][chunk == 0 ? i : (i + missing) % chunk_size]);
  }
};

/// A bit of a `std::vector<bool>`, whose neighbours other threads may be writing.
class bit_reference {
public:
  bit_reference(unsigned long& word, unsigned long mask) : word_(&word), mask_(mask) {}
  bit_reference(const bit_reference&) = default;

  operator bool() const { return (load_relaxed(*word_) & mask_) != 0; }
  const bit_reference& operator=(bool value) const {
    value ? atomic_or(*word_, mask_) : atomic_and(*word_, ~mask_);
    return *this;
  }
  const bit_reference& operator=(const bit_reference& other) const {
    return *this = static_cast<bool>(other);
  }
  void flip() const { atomic_xor(*word_, mask_); }
  friend void swap(bit_reference a, bit_reference b) {
    const bool first = a;
    a = b;
    b = first;
  }

private:
  unsigned long* word_;
  unsigned long mask_;
};

template <bool IsConst>
struct bit_view {
  using value_type = bool;
  static constexpr unsigned word_bits = 64;
  std::span<std::conditional_t<IsConst, const unsigned long, unsigned long>> words;
  unsigned offset = 0;

  auto operator[](std::size_t i) const {
    auto& word = words[(i + offset) / word_bits];
    const unsigned long mask = 1UL << (i + offset) % word_bits;
    if constexpr (IsConst)
      return (word & mask) != 0;
    else
      return bit_reference(word, mask);
  }
};

template <class View>
struct reversed_view {
  using value_type = typename View::value_type;
  View base;
  std::size_t count;

  [[gnu::always_inline]] decltype(auto) operator[](std::size_t i) const { return base[count - 1 - i]; }
};

template <class View>
struct moving_view {
  using value_type = typename View::value_type;
  View base;

  [[gnu::always_inline]] decltype(auto) operator[](std::size_t i) const {
    if constexpr (std::is_reference_v<decltype(base[i])>)
      return std::move(base[i]);
    else
      return base[i];
  }
};

/// An iterator that makes its elements, as a counting one does, travels itself.
template <class It>
struct generated_view {
  using value_type = value_t<It>;
  It first;

  [[gnu::always_inline]] auto operator[](std::size_t i) const { return *parallel::advanced(first, i); }
};

/// Some counting iterators give a reference to a number within themselves. Their type does not tell them from
/// the iterators of a container of numbers.
template <class It>
struct numbers_view {
  using value_type = value_t<It>;
  std::optional<generated_view<It>> counted;
  chunked_view<const value_type, use::read> stored;

  value_type operator[](std::size_t i) const { return counted ? (*counted)[i] : stored[i]; }
};

/// Whether an iterator refers to a value within itself, as some counting ones do.
template <class It>
bool holds_its_element(It position) {
  auto&& element = *position;
  return reinterpret_cast<std::uintptr_t>(std::addressof(element)) -
             reinterpret_cast<std::uintptr_t>(std::addressof(position)) <
         sizeof position;
}

/// Has the host copy the values of such an iterator into an array.
template <class T, class It>
std::span<T> collect(call_base& call, It position, std::size_t count) {
  if constexpr (bitwise<std::remove_cv_t<T>> && std::is_constructible_v<T, T&> &&
                alignof(T) <= alignof(std::max_align_t)) {
    auto* values = static_cast<std::remove_cv_t<T>*>(call.allocate_on_host(count * sizeof(T)));
    for (std::size_t i = 0; i < count; ++i, ++position) {
      auto&& element = *position;
      ::new (static_cast<void*>(values + i)) T(element);
    }
    return {values, count};
  } else {
    call.refuse("an iterator refers to a value within itself, which owns memory. Have it return the value");
  }
}

/// Finds the arrays that the elements lie in, from their addresses alone.
template <use Use, class It, class T = std::remove_reference_t<std::iter_reference_t<It>>>
chunked_view<T, Use> find_chunks(call_base& call, It first, std::size_t count) {
  if (count == 0)
    return {};
  using chunk = std::span<stored_as<T, Use>>;
  if (parallel::holds_its_element(first))
    return {{::new (call.allocate_on_host(sizeof(chunk))) chunk(parallel::collect<T>(call, first, count)), 1},
            count,
            0};
  auto address_at = [](It position) {
    auto&& element = *position;
    return std::addressof(element);
  };
  std::size_t first_break = 0;
  std::size_t size = 0;
  It position = first;
  const T* expected = address_at(position);
  for (std::size_t i = 0; i < count; ++i, ++position) {
    const T* found = address_at(position);
    if (found != expected && first_break == 0)
      first_break = i;
    else if (found != expected)
      size = std::gcd(size, i - first_break);
    expected = found + 1;
  }
  size = size != 0 ? size : count;
  const std::size_t missing = (size - first_break % size) % size;
  const std::size_t chunks = divide_up(count + missing, size);

  auto* table = static_cast<chunk*>(call.allocate_on_host(chunks * sizeof(chunk)));
  for (std::size_t k = 0, begin = 0; k < chunks; ++k) {
    const std::size_t end = least((k + 1) * size - missing, count);
    ::new (table + k) chunk(address_at(parallel::advanced(first, begin)), end - begin);
    begin = end;
  }
  return {{table, chunks}, size, missing};
}

template <class T>
std::span<T> surroundings_of(const call_base& call, T* data) {
  const auto* start = static_cast<const std::byte*>(parallel::untyped(data));
  bool is_flat = false;
  if constexpr (bitwise<std::remove_cv_t<T>>)
    is_flat = call.reaches_neighbours() && parallel::is_flat<std::remove_cv_t<T>>();
  const std::span<const std::byte> bytes = call.surroundings(start, is_flat);
  if (bytes.empty())
    return {};
  return {data - static_cast<std::size_t>(start - bytes.data()) / sizeof(T),
          data + static_cast<std::size_t>(bytes.data() + bytes.size() - start) / sizeof(T)};
}

template <class It, template <class> class Adaptor>
inline constexpr bool is_adapted_by = false;
template <class It, template <class> class Adaptor>
inline constexpr bool is_adapted_by<Adaptor<It>, Adaptor> = true;

template <use Use, class It>
auto view_of(call_base& call, It first, std::size_t count) {
  using reference = std::iter_reference_t<It>;
  if constexpr (is_adapted_by<It, std::reverse_iterator>) {
    auto base = parallel::view_of<Use>(call, parallel::advanced(first, count).base(), count);
    return reversed_view<decltype(base)>{base, count};
  } else if constexpr (is_adapted_by<It, std::move_iterator>) {
    constexpr bool leaves_source = std::is_trivially_copyable_v<value_t<It>>;
    auto base = parallel::view_of<leaves_source ? Use : use::change>(call, first.base(), count);
    return moving_view<decltype(base)>{base};
  } else if constexpr (std::contiguous_iterator<It>) {
    using element = std::remove_reference_t<reference>;
    element* data = count != 0 ? std::to_address(first) : nullptr;
    call.check_array(parallel::untyped(data), count, sizeof(element), Use == use::overwrite);
    if constexpr (Use == use::overwrite && std::is_scalar_v<element>)
      call.will_overwrite(parallel::untyped(data), count * sizeof(element));
    return array_view<element, Use == use::read ? use::read : use::change>{
        {data, count},
        Use != use::overwrite && count != 0 ? parallel::surroundings_of(call, data) : std::span<element>()};
  } else if constexpr (std::is_same_v<It, std::vector<bool>::iterator> ||
                       std::is_same_v<It, std::vector<bool>::const_iterator>) {
    using view = bit_view<Use == use::read || std::is_same_v<reference, bool>>;
    return view{{first._M_p, count != 0 ? divide_up(first._M_offset + count, view::word_bits) : 0},
                first._M_offset};
  } else if constexpr (!std::is_reference_v<reference>) {
    return generated_view<It>{first};
  } else if constexpr (std::is_same_v<reference, const value_t<It>&> && std::is_arithmetic_v<value_t<It>>) {
    return count != 0 && parallel::holds_its_element(first)
               ? numbers_view<It>{generated_view<It>{first}, {}}
               : numbers_view<It>{std::nullopt, parallel::find_chunks<use::read>(call, first, count)};
  } else {
    return parallel::find_chunks<Use == use::read ? use::read : use::change>(call, first, count);
  }
}

template <class It>
auto reading(call_base& call, It first, std::size_t count) {
  return parallel::view_of<use::read>(call, first, count);
}

template <class It>
auto changing(call_base& call, It first, std::size_t count) {
  return parallel::view_of<use::change>(call, first, count);
}

template <class It>
auto moving(call_base& call, It first, std::size_t count) {
  constexpr bool leaves_source = std::is_trivially_copyable_v<value_t<It>>;
  auto base = parallel::view_of<leaves_source ? use::read : use::change>(call, first, count);
  return moving_view<decltype(base)>{base};
}

/// For an output that the host assigns.
template <class It>
void check_output(const call_base& call, It first, std::size_t count) {
  if constexpr (std::contiguous_iterator<It>)
    call.check_array(parallel::untyped(first), count, sizeof(value_t<It>), true);
}

/// For an output that is assigned a `Value` in each of its elements. A class's assignment from another type
/// may keep a part of what was there.
template <class Value, class It>
auto overwriting(call_base& call, It first, std::size_t count) {
  if constexpr (std::contiguous_iterator<It>)
    if constexpr (std::is_same_v<std::remove_cvref_t<Value>, value_t<It>> &&
                  std::is_trivially_copyable_v<value_t<It>>)
      call.will_overwrite(parallel::untyped(first), count * sizeof(value_t<It>));
  return parallel::view_of<use::overwrite>(call, first, count);
}

/// Whether the first element is in device memory, as far as the iterator's type lets that be seen.
template <class It>
bool is_on_device(const It& first) {
  if constexpr (is_adapted_by<It, std::reverse_iterator> || is_adapted_by<It, std::move_iterator>)
    return parallel::is_on_device(first.base());
  else if constexpr (std::contiguous_iterator<It>)
    return is_device_memory(parallel::untyped(first));
  else
    return false;
}

/// Assigns an object in scratch memory to an element, and ends its life.
template <class T>
[[gnu::always_inline]] inline void move_out(T& spare, auto&& element) {
  element = std::move(spare);
  std::destroy_at(std::addressof(spare));
}

/// An element that stays where it is.
template <class View>
struct by_index {
  static constexpr bool is_held = false;
  std::size_t index;

  static by_index at(const View&, std::size_t i) { return {i}; }
  decltype(auto) get(const View& view) const { return view[index]; }
};

/// A copy of an element.
template <class View>
struct by_value {
  static constexpr bool is_held = true;
  typename View::value_type value;

  [[gnu::always_inline]] static by_value at(const View& view, std::size_t i) {
    return {static_cast<typename View::value_type>(view[i])};
  }
  auto& get(const View&) { return value; }
};

template <class T>
concept small_and_plain = plain<T> && sizeof(T) <= 16;

/// An element that is read ahead of its use if it is small, so that many loads are in flight together.
template <class View>
using fetched =
    std::conditional_t<small_and_plain<typename View::value_type>, by_value<View>, by_index<View>>;

} // namespace kernelc::detail::parallel
