// Which devices there are, and which one a thread uses.
#pragma once

#include <kernelc/detail/runtime_string.hpp>
#include <kernelc/stream.hpp>

#include <cstddef>
#include <string>
#include <string_view>

namespace kernelc {
namespace detail {
class device_state;
device_state& state_of(const device& handle) noexcept;
device handle_of(device_state& state) noexcept;
} // namespace detail

enum class device_kind { cpu, cuda };

struct device_properties {
  detail::runtime_string name;
  device_kind kind = device_kind::cpu;
  int compute_major = 0; ///< The compute capability; 0.0 on the CPU device.
  int compute_minor = 0;
  int multiprocessors = 0; ///< Cores, on the CPU device.
  int max_threads_per_block = 0;
  int max_threads_per_multiprocessor = 0;
  int registers_per_multiprocessor = 0;
  std::size_t max_shared_bytes = 0; ///< Static and dynamic together, for one block.
  std::size_t l2_cache_bytes = 0;
  std::size_t total_memory = 0;
};

struct memory_info {
  std::size_t free = 0; ///< As the system counts it, so without `cached`.
  std::size_t total = 0;
  std::size_t used = 0;   ///< In kernelc's live allocations.
  std::size_t cached = 0; ///< In kernelc's pool, until `mem_trim`.
};

/// Refers to a GPU, or to the CPU device.
class device {
public:
  /// `index` is below `device_count()`.
  explicit device(int index);
  /// A GPU as seen through the application's own `CUcontext`, with pools and modules apart from those of the
  /// primary context. The context must outlive all use of the result. CUDA only.
  static device from_context(void* native_context);

  int index() const noexcept;
  device_kind kind() const noexcept { return properties().kind; }
  detail::runtime_string_result name() const noexcept { return properties().name; }
  /// 90 for sm_90; 0 on the CPU device.
  int compute_capability() const noexcept {
    return properties().compute_major * 10 + properties().compute_minor;
  }
  const device_properties& properties() const noexcept;
  /// The value of any `CUdevice_attribute`. Throws `error` if this device has no such attribute.
  int attribute(int number) const;
  /// The same by name, in either case and with or without `CU_DEVICE_ATTRIBUTE_`: `"warp_size"`.
  int attribute(std::string_view name) const;
  memory_info memory() const;
  /// Waits for the work of all streams. Throws `kernel_error` if some of it failed.
  void synchronize() const;
  /// The `CUcontext`; null on the CPU device.
  void* native_handle() const;
  /// The `CUdevice`. CUDA only.
  int native_device() const;
  /// Makes `native_handle()` this thread's current CUDA context, for the application's own calls of the
  /// driver. It does not change `current_device()`, and has no effect on the CPU device.
  void bind_to_thread() const;

  friend bool operator==(const device&, const device&) = default;

private:
  friend detail::device_state& detail::state_of(const device&) noexcept;
  friend device detail::handle_of(detail::device_state&) noexcept;
  explicit device(detail::device_state& state) noexcept : state_(&state) {}

  detail::device_state* state_;
};

inline detail::device_state& detail::state_of(const device& handle) noexcept { return *handle.state_; }
inline device detail::handle_of(device_state& state) noexcept { return device(state); }

/// Whether the driver finds a GPU, whatever `KERNELC_DEVICE` says.
bool cuda_available() noexcept;
/// The number of GPUs, or 1 where the CPU device is in use.
int device_count();
/// The device of `current_stream()`.
device current_device();
/// Makes this thread's default stream on `target` current.
void set_device(device target);
inline void set_device(int index) { set_device(device(index)); }

/// `set_device` until the end of the scope.
class device_scope {
public:
  explicit device_scope(device target);
  explicit device_scope(int index) : device_scope(device(index)) {}

private:
  stream_scope scope_;
};

/// Bracket what a profiler started with `--profile-from-start off` records. No effect on the CPU device.
void profiler_start();
void profiler_stop();

} // namespace kernelc
