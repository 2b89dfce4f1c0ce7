// Running a kernel.
#pragma once

#include <kernelc/attributes.hpp>
#include <kernelc/buffer.hpp>
#include <kernelc/config.hpp>
#include <kernelc/error.hpp>
#include <kernelc/resident.hpp>
#include <kernelc/stream.hpp>

#include <cstddef>
#include <span>
#include <type_traits>

namespace kernelc {
namespace detail {

enum class launch_mode { wait, enqueue };

/// Memory whose present contents a kernel does not need.
struct output_range {
  const void* data = nullptr;
  std::size_t size = 0;
};

struct launch_arguments {
  /// The address of each argument; for a reference, the address of a pointer to the object.
  const void* const* values = nullptr;
  std::size_t count = 0;
  const output_range* outputs = nullptr; ///< Null, or one for each argument.
};

void launch_kernel(const void* function, const config& shape, const stream& on, launch_mode mode,
                   const launch_arguments& arguments);

/// An argument marked by `out`.
template <class T>
struct output {
  T& value;
};

/// What a `T*` parameter accepts: all that converts to one, and buffers.
template <class T>
class pointer_argument {
public:
  pointer_argument(T* pointer = nullptr) noexcept : pointer_(pointer) {}
  template <class From>
    requires(std::is_class_v<std::remove_reference_t<From>> && std::is_convertible_v<From, T*>)
  pointer_argument(From&& from) : pointer_(static_cast<From&&>(from)) {}
  template <class Buffer, class Element = typename std::remove_reference_t<Buffer>::value_type>
    requires(std::is_same_v<std::remove_cvref_t<Buffer>, buffer<Element>> &&
             requires(Buffer& from, void (*take)(T*)) { take(from.data()); })
  pointer_argument(Buffer&& from) noexcept : pointer_(from.data()) {}

private:
  T* pointer_;
};

template <class Parameter>
struct argument_for {
  using type = Parameter;
};
template <class T>
  requires(!std::is_function_v<T>)
struct argument_for<T*> {
  using type = pointer_argument<T>;
};
/// Never deduced, so that arguments convert as in a call.
template <class Parameter>
using argument = typename argument_for<Parameter>::type;

/// Gives the bytes that the argument block needs for a parameter.
template <class Parameter>
struct argument_bytes {
  const void* object;

  const void* get() const noexcept { return std::is_reference_v<Parameter> ? &object : object; }
};

template <class... Parameters>
void launch_converted(void (*kernel)(Parameters...), const config& shape, const stream& on, launch_mode mode,
                      const output_range* outputs, const argument_bytes<Parameters>&... bytes) {
  const void* const values[] = {bytes.get()..., nullptr};
  launch_kernel(reinterpret_cast<const void*>(kernel), shape, on, mode, {values, sizeof...(bytes), outputs});
}

template <class T>
const void* location_of(const volatile T& object) noexcept {
  if constexpr (std::is_function_v<T>)
    return reinterpret_cast<const void*>(&object);
  else
    return const_cast<const T*>(__builtin_addressof(object));
}

template <class T>
inline constexpr bool is_resident = false;
template <class T>
inline constexpr bool is_resident<resident<T>> = true;
template <class T>
inline constexpr bool is_output = false;
template <class T>
inline constexpr bool is_output<output<T>> = true;

/// A resident that stands for its object, which it can do only where no conversion would read that.
template <class Argument, class Parameter>
concept resident_for =
    is_resident<std::remove_cvref_t<Argument>> && std::is_lvalue_reference_v<Parameter> &&
    requires(Argument& from, void (*take)(std::remove_reference_t<Parameter>*)) { take(from.operator->()); };

template <class Argument, class Parameter>
concept needs_unwrapping = resident_for<Argument, Parameter> || is_output<std::remove_cvref_t<Argument>>;

template <class Parameter, class Argument>
decltype(auto) unwrap(Argument&& from) {
  if constexpr (resident_for<Argument, Parameter>) {
    if (resident_access::root_of(from) == nullptr)
      throw marshal_error("an argument is a resident that has been moved from");
    return *resident_access::root_of(from);
  } else if constexpr (is_output<std::remove_cvref_t<Argument>>) {
    return from.value;
  } else {
    return static_cast<Argument&&>(from);
  }
}

template <class Argument, class Parameter>
concept unwraps_to =
    std::is_convertible_v<decltype(detail::unwrap<Parameter>(std::declval<Argument>())), argument<Parameter>>;

template <class Argument>
output_range output_of(const Argument& from) noexcept {
  if constexpr (!is_output<Argument>)
    return {};
  else if constexpr (requires { std::span(from.value); })
    return {std::span(from.value).data(), std::span(from.value).size_bytes()};
  else
    return {__builtin_addressof(from.value), sizeof from.value};
}

template <class... Parameters>
void launch_unwrapped(void (*kernel)(Parameters...), const config& shape, const stream& on, launch_mode mode,
                      const output_range* outputs, argument<Parameters>... arguments) {
  detail::launch_converted(kernel, shape, on, mode, outputs,
                           argument_bytes<Parameters>{detail::location_of(arguments)}...);
}

} // namespace detail

/// Marks an argument whose elements the kernel overwrites, so that they need not go up. Elements that the
/// kernel leaves alone become unspecified.
template <class T>
  requires(!std::is_const_v<std::remove_reference_t<T>>)
detail::output<std::remove_reference_t<T>> out(T&& value) noexcept {
  return {value};
}

/// Runs `kernel` on the current stream, and returns when its results are in the arguments.
template <class... Parameters>
void launch(void (*kernel)(Parameters...), const config& shape, detail::argument<Parameters>... arguments) {
  detail::launch_converted(kernel, shape, current_stream(), detail::launch_mode::wait, nullptr,
                           detail::argument_bytes<Parameters>{detail::location_of(arguments)}...);
}

/// The same, where some argument is a `resident` or is marked by `out`.
template <class... Parameters, class... Arguments>
  requires(sizeof...(Parameters) == sizeof...(Arguments)) &&
          (detail::needs_unwrapping<Arguments, Parameters> || ...) &&
          (detail::unwraps_to<Arguments, Parameters> && ...)
void launch(void (*kernel)(Parameters...), const config& shape, Arguments&&... arguments) {
  const detail::output_range outputs[] = {detail::output_of(arguments)...};
  detail::launch_unwrapped(kernel, shape, current_stream(), detail::launch_mode::wait, outputs,
                           detail::unwrap<Parameters>(static_cast<Arguments&&>(arguments))...);
}

/// Enqueues `kernel`. Host arguments have been read on return, and none may need to come back.
template <class... Parameters>
void launch_async(const stream& on, void (*kernel)(Parameters...), const config& shape,
                  detail::argument<Parameters>... arguments) {
  detail::launch_converted(kernel, shape, on, detail::launch_mode::enqueue, nullptr,
                           detail::argument_bytes<Parameters>{detail::location_of(arguments)}...);
}

template <class... Parameters, class... Arguments>
  requires(sizeof...(Parameters) == sizeof...(Arguments)) &&
          (detail::needs_unwrapping<Arguments, Parameters> || ...) &&
          (detail::unwraps_to<Arguments, Parameters> && ...)
void launch_async(const stream& on, void (*kernel)(Parameters...), const config& shape,
                  Arguments&&... arguments) {
  detail::launch_unwrapped(kernel, shape, on, detail::launch_mode::enqueue, nullptr,
                           detail::unwrap<Parameters>(static_cast<Arguments&&>(arguments))...);
}

} // namespace kernelc
