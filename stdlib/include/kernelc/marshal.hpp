// Hand-written traits, for classes that keep memory behind raw pointers.
#pragma once

#include <kernelc/error.hpp>

#include <concepts>
#include <cstddef>
#include <new>
#include <type_traits>

namespace kernelc {

class marshaller;

/// Specialise this for a class that cannot be given members:
///
///     template <> struct kernelc::marshal<matrix> {
///       static void __to_gpu__(const matrix& x, kernelc::marshaller& m) { m.owns(x.data(), x.size()); }
///     };
template <class T>
struct marshal;

/// How a class allocated its storage, and so how it will free what a kernel allocated in its place.
enum class storage {
  array_new, ///< `new T[n]`
  allocator, ///< `std::allocator<T>` or `::operator new`
  malloc,    ///< `std::malloc`
};

namespace detail {

class walker;

/// Its address names `T`: the compiler emits a table for each one that a file instantiates.
template <class T>
const void* type_anchor() {
  // Returning its own address keeps a linker from folding the instantiations into one.
  return reinterpret_cast<const void*>(&type_anchor<T>);
}

/// One call of `owns` or `borrows`.
struct claim {
  const void* data = nullptr;
  std::size_t count = 0;
  std::size_t capacity = 0;
  std::size_t element_size = 0;
  std::size_t element_align = 0;
  std::size_t cookie = 0;       ///< Bytes before `data` in which `new[]` keeps the count.
  const void* anchor = nullptr; ///< Null for numbers, which need no table.
  storage how = storage::allocator;
  bool is_owned = false;
  bool is_const = false;
  bool is_object = false; ///< One object, which may be a base of a larger one.
};

/// How the host makes and frees the storage of a class that has an allocator of its own.
struct own_allocator {
  void* (*allocate)(std::size_t bytes);
  void (*deallocate)(void* data, std::size_t bytes);
};

template <class Allocator>
inline constexpr own_allocator own_allocator_of = {
    [](std::size_t bytes) -> void* {
      return Allocator().allocate(bytes / sizeof(typename Allocator::value_type));
    },
    [](void* data, std::size_t bytes) {
      using element = typename Allocator::value_type;
      Allocator().deallocate(static_cast<element*>(data), bytes / sizeof(element));
    }};

} // namespace detail

/// What a trait tells about the memory behind its class's raw pointers. Null pointers are ignored.
class marshaller {
public:
  marshaller(const marshaller&) = delete;
  marshaller& operator=(const marshaller&) = delete;

  /// One object, made by `new`.
  template <class T>
  void owns(T* object) {
    detail::claim claim = describe(object, 1);
    claim.is_owned = claim.is_object = true;
    add(claim);
  }

  template <class T>
  void owns(T* data, std::size_t count, storage how = storage::array_new) {
    owns(data, count, count, how);
  }

  /// Room for `capacity` elements, of which the first `count` exist.
  template <class T>
  void owns(T* data, std::size_t count, std::size_t capacity, storage how) {
    detail::claim claim = describe(data, count);
    claim.capacity = capacity;
    claim.is_owned = true;
    claim.how = how;
    if (how == storage::array_new && !std::is_trivially_destructible_v<T>)
      claim.cookie = alignof(T) > sizeof(std::size_t) ? alignof(T) : sizeof(std::size_t);
    add(claim);
  }

  /// Room for `capacity` elements that came from an allocator without state.
  template <class T, class Allocator>
    requires std::same_as<typename Allocator::value_type, std::remove_const_t<T>>
  void owns(T* data, std::size_t count, std::size_t capacity, const Allocator&) {
    static_assert(std::is_empty_v<Allocator>,
                  "an allocator with state cannot travel; name its memory with borrows() instead");
    detail::claim claim = describe(data, count);
    claim.capacity = capacity;
    claim.is_owned = true;
    add(claim, detail::own_allocator_of<Allocator>);
  }

  /// The active member of a union within the object, which then travels as any member of its type does.
  template <class T>
  void holds(const T& member) {
    add_member(__builtin_addressof(member), detail::type_anchor<T>());
  }

  /// Memory that travels with the object, like a span's, but belongs to something else.
  template <class T>
  void borrows(T* data, std::size_t count) {
    add(describe(data, count));
  }

  template <class T>
  void borrows(T* object) {
    detail::claim claim = describe(object, 1);
    claim.is_object = true;
    add(claim);
  }

private:
  friend class detail::walker;
  explicit marshaller(detail::walker& walker) : walker_(walker) {}

  template <class T>
  static detail::claim describe(T* data, std::size_t count) {
    detail::claim claim;
    claim.data = data;
    claim.count = claim.capacity = count;
    claim.element_size = sizeof(T);
    claim.element_align = alignof(T);
    claim.is_const = std::is_const_v<T>;
    if constexpr (!std::is_arithmetic_v<T> && !std::is_enum_v<T>)
      claim.anchor = detail::type_anchor<std::remove_cv_t<T>>();
    return claim;
  }

  void add(const detail::claim& claim);
  void add(const detail::claim& claim, const detail::own_allocator& allocator);
  void add_member(const void* member, const void* anchor);

  detail::walker& walker_;
};

/// `std::mdspan` and the implementations that have its interface, in whichever namespace.
template <template <class, class, class, class> class View, class T, class Extents, class Layout,
          class Accessor>
  requires requires(const View<T, Extents, Layout, Accessor>& view) {
    requires std::is_same_v<typename View<T, Extents, Layout, Accessor>::data_handle_type, T*>;
    view.accessor();
    view.mapping().required_span_size();
  }
struct marshal<View<T, Extents, Layout, Accessor>> {
  static void __to_gpu__(const View<T, Extents, Layout, Accessor>& view, marshaller& m) {
    m.borrows(view.data_handle(), static_cast<std::size_t>(view.mapping().required_span_size()));
  }
};

namespace detail {

enum trait_direction : int { trait_to_gpu, trait_from_gpu, trait_from_gpu_new };

/// A base's trait runs for the base's own table, so only members that `T` itself declares count.
template <class Class, class Function>
Class* class_of(Function Class::*);
template <class Member, class T>
concept member_of = std::is_same_v<decltype(detail::class_of(Member{})), T*>;

// The compiler instantiates the three templates below, and the runtime calls them through the tables.

template <class T>
void run_trait(const void* object, marshaller& m, int direction) {
  const T& value = *static_cast<const T*>(object);
  if constexpr (requires { marshal<T>::__to_gpu__(value, m); }) {
    if constexpr (requires { marshal<T>::__from_gpu_new__(value, m); })
      if (direction == trait_from_gpu_new)
        return marshal<T>::__from_gpu_new__(value, m);
    if constexpr (requires { marshal<T>::__from_gpu__(value, m); })
      if (direction == trait_from_gpu)
        return marshal<T>::__from_gpu__(value, m);
    marshal<T>::__to_gpu__(value, m);
  } else {
    static_assert(
        requires { value.__to_gpu__(m); },
        "a trait is the public member `void __to_gpu__(kernelc::marshaller&) const`, or `static void "
        "__to_gpu__(const T&, kernelc::marshaller&)` in kernelc::marshal<T>");
    if constexpr (requires { requires member_of<decltype(&T::__from_gpu_new__), T>; })
      if (direction == trait_from_gpu_new)
        return value.__from_gpu_new__(m);
    if constexpr (requires { requires member_of<decltype(&T::__from_gpu__), T>; })
      if (direction == trait_from_gpu)
        return value.__from_gpu__(m);
    value.__to_gpu__(m);
  }
}

template <class T>
void construct(void* place) {
  if constexpr (std::is_default_constructible_v<T>)
    ::new (place) std::remove_cv_t<T>();
  else
    throw marshal_error("a new object has a [[host_only]] member with no default constructor");
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdelete-non-virtual-dtor" // The tables give the complete object's type.
template <class T>
void destroy(void* object) {
  using element = std::remove_all_extents_t<T>;
  if constexpr (std::is_destructible_v<T>) {
    for (std::size_t left = sizeof(T); left != 0; left -= sizeof(element))
      static_cast<element*>(object)[left / sizeof(element) - 1].~element();
  } else {
    throw marshal_error("a shared object has no accessible destructor");
  }
}
#pragma GCC diagnostic pop

} // namespace detail
} // namespace kernelc
