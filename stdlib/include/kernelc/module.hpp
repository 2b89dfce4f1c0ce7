// PTX that was made elsewhere, loaded at run time. CUDA only.
#pragma once

#include <kernelc/buffer.hpp>
#include <kernelc/config.hpp>
#include <kernelc/detail/string_abi.hpp>
#include <kernelc/stream.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <type_traits>

namespace kernelc {
namespace detail {

class device_state;
class native_function;
class native_module;

void synchronize_unless_capturing();

template <class T>
const T& ptx_argument(const T& value) {
  static_assert(
      std::is_trivially_copyable_v<T> && !std::is_array_v<T>,
      "nothing is marshalled for loaded PTX: pass scalars, plain structs, device pointers and buffers");
  return value;
}

template <class T>
const T* ptx_argument(const buffer<T>& elements) {
  return elements.data();
}

} // namespace detail

/// An entry of a `module`, which it keeps loaded.
class function {
public:
  /// Each argument is passed as its bytes, and a buffer as its pointer. A number or size of arguments that
  /// the entry does not have is a `launch_error`.
  template <class... Args>
  void launch_async(const stream& on, const config& shape, const Args&... arguments) const {
    enqueue_values(on, shape, detail::ptx_argument(arguments)...);
  }
  /// The same on the current stream, and waits unless a graph is being captured.
  template <class... Args>
  void launch(const config& shape, const Args&... arguments) const {
    launch_async(current_stream(), shape, arguments...);
    detail::synchronize_unless_capturing();
  }
  /// Enqueues with a pointer to each argument, as `cuLaunchKernel` takes them.
  void launch_raw(const stream& on, const config& shape, const void* const* arguments) const;

  const std::string& name() const noexcept { return name_; }
  std::span<const std::size_t> parameter_sizes() const;
  /// How many blocks one multiprocessor can hold at once.
  int max_active_blocks(dim3 block, std::size_t shared_bytes = 0) const;

private:
  friend class module;

  function(std::shared_ptr<detail::native_function> native, detail::device_state& device, std::string name)
      : native_(std::move(native)), device_(&device), name_(std::move(name)) {}

  template <class... Values>
  void enqueue_values(const stream& on, const config& shape, const Values&... values) const {
    const void* const addresses[] = {std::addressof(values)..., nullptr};
    const std::size_t sizes[] = {sizeof(Values)..., 0}; // NOLINT(bugprone-sizeof-expression)
    check_sizes({sizes, sizeof...(Values)});
    launch_raw(on, shape, addresses);
  }
  void check_sizes(std::span<const std::size_t> sizes) const;
  detail::native_function& native() const;

  std::shared_ptr<detail::native_function> native_;
  detail::device_state* device_;
  std::string name_;
};

/// Loaded on the current device, and unloaded once it, its functions and their graphs are gone.
class module {
public:
  /// PTX that the driver rejects is a `driver_error` with the JIT's log.
  static module from_ptx(const std::string& text);
  static module from_file(const std::string& path);

  module(module&&) noexcept = default;
  module& operator=(module&&) noexcept = default;
  ~module() = default;

  bool contains(const std::string& name) const;
  /// `name` is the `.entry`'s, so mangled unless the kernel was `extern "C"`. Throws `error` if there is
  /// none.
  kernelc::function function(const std::string& name) const;

private:
  module(std::shared_ptr<detail::native_module> native,
         detail::device_state& device) :native_(std::move(native)),
      device_(&device) {}

  std::shared_ptr<detail::native_module> native_;
  detail::device_state* device_;
};

} // namespace kernelc
