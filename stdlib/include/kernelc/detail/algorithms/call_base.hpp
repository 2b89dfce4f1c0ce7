// The part of a call of an algorithm that does not depend on types, which the runtime defines.
#pragma once

#include <kernelc/detail/algorithms/policy.hpp>
#include <kernelc/launch.hpp>
#include <kernelc/marshal.hpp>

#include <cstddef>
#include <span>
#include <type_traits>

namespace kernelc::detail::parallel {

/// Whether the type behind a `type_anchor` holds no pointers, so that its bytes mean the same in each launch.
bool is_flat(const void* anchor);

template <class T>
bool is_flat() {
  if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>)
    return true;
  else
    return parallel::is_flat(detail::type_anchor<T>());
}

bool is_device_memory(const void* address);

inline constexpr std::size_t unknown_room = ~std::size_t{0};

/// What of a call does not depend on types.
class call_base {
public:
  explicit call_base(const char* name, const call_site& site = call_site()) noexcept
      : name_(name), site_(site) {}
  call_base(const call_base&) = delete;
  call_base& operator=(const call_base&) = delete;
  ~call_base();

  /// Throws `error`, with the algorithm's name before `problem`.
  [[noreturn]] void fail(const char* problem) const;
  /// The same with `marshal_error`, for what the host could do.
  [[noreturn]] void refuse(const char* problem) const;
  /// The bytes from `address` to the end of its container or its device memory, or `unknown_room`.
  std::size_t room_at(const void* address) const;
  bool reaches_neighbours() const noexcept { return site_.reaches_neighbours; }
  /// If the call's functions may step out of a range, the container that `address` lies in; otherwise
  /// nothing. A heap block counts as a container of flat elements, since no others can be known to exist
  /// there.
  std::span<const std::byte> surroundings(const void* address, bool is_flat) const;
  /// Fails if the elements are seen not to lie in one array.
  void check_array(const void* data, std::size_t count, std::size_t element_size, bool is_output) const;

  /// Calls `work(context)`, which runs the algorithm. Returns false if it cannot run on the device and has
  /// changed nothing, and then says why, once for each site. Any other failure is thrown.
  bool attempt(void (*work)(void*), void* context);

  /// Uninitialised device memory from the pool, until the call ends.
  template <class T>
  T* scratch(std::size_t count) {
    return static_cast<T*>(allocate(count, sizeof(T), alignof(T), false));
  }
  template <class T>
  T* zeroed_scratch(std::size_t count) {
    return static_cast<T*>(allocate(count, sizeof(T), alignof(T), true));
  }
  /// Host memory, until the call ends.
  void* allocate_on_host(std::size_t bytes);

  /// Says that the next launch overwrites all of these bytes, so that they need not go up.
  void will_overwrite(const void* data, std::size_t bytes) noexcept { output_ = {data, bytes}; }

  bool is_on_gpu() const;
  /// The multiprocessors of a GPU, or the cores of the CPU device.
  std::size_t processors() const;

protected:
  /// Launches a kernel that takes `first` and the code to run.
  void launch(const void* kernel, const config& shape, const void* first, const void* code);

private:
  struct memory;

  void* allocate(std::size_t count, std::size_t element_size, std::size_t align, bool zeroes);

  const char* name_;
  call_site site_;
  memory* memory_ = nullptr;
  output_range output_;
  bool lacks_kernel_ = false;
};

} // namespace kernelc::detail::parallel
