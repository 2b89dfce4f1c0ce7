// What the CUDA and CPU back ends provide. Pools, ordering of frees, failures, graphs and statistics are
// built once, on top of this. Every function may be called from any thread; destructors never throw.
#pragma once

#include <kernelc/config.hpp>
#include <kernelc/device.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace kernelc::detail {

class command_list;
class registered_module;
struct registered_kernel;
namespace format {
struct entry;
struct target;
} // namespace format

enum class memory_kind { host, pinned, device };

/// An entry of PTX that the user loaded.
class native_function : public std::enable_shared_from_this<native_function> {
public:
  virtual ~native_function() = default;
  virtual std::span<const std::size_t> parameter_sizes() const noexcept = 0;
  virtual int active_blocks(unsigned block_threads, std::size_t shared_bytes) = 0;
};

class native_module {
public:
  virtual ~native_module() = default;
  /// Null if there is no such entry. The result keeps the code loaded.
  virtual std::shared_ptr<native_function> find(const std::string& name) = 0;
};

struct kernel_launch {
  const registered_kernel* kernel = nullptr;
  const format::target* target = nullptr; ///< The device's, in the kernel's module.
  const format::entry* entry = nullptr;
  config shape{}; ///< As the caller gave it, before the entry's transform. Has passed `validate`.
  /// The entry's inputs, each at its `position`, and the block's address if the entry takes it; for
  /// `target_kind::cpu`, the argument block. Copied before `launch` returns, so they need no alignment.
  std::span<const std::byte> parameters{};
  native_function* function = nullptr; ///< Instead of `kernel`; its parameters follow one another unpadded.
  /// If set, a back end that runs an equivalent of `entry` says here which.
  const format::entry** entry_used = nullptr;
};

class native_event {
public:
  virtual ~native_event() = default;
  virtual void wait() = 0;
  virtual bool is_done() = 0;
  virtual float milliseconds_since(native_event& start) = 0;
  virtual void* handle() noexcept = 0;
};

class native_graph {
public:
  virtual ~native_graph() = default;
};

/// Takes the kinds of work that a graph can hold.
class work_sink {
public:
  virtual ~work_sink() = default;
  /// Host memory is used when the copy runs, so the caller waits unless it is pinned.
  virtual void copy(void* destination, const void* source, std::size_t bytes) = 0;
  virtual void fill(void* destination, unsigned char byte, std::size_t bytes) = 0;
  virtual void launch(const kernel_launch& work) = 0;
};

/// Whether another library is capturing a stream into a CUDA graph.
struct capture_status {
  enum {
    none,
    active,
    invalidated, ///< An error has spoilt the capture, which has yet to be ended.
    blocked,     ///< This is CUDA's null stream, and a stream that is ordered with it is being captured.
  } state = none;
  std::uint64_t id = 0; ///< Of an active capture; never zero or reused.
};

class native_stream : public work_sink {
public:
  virtual void replay(const std::shared_ptr<native_graph>& graph) = 0;
  virtual void record(native_event& marker) = 0;
  virtual void wait_for(native_event& marker) = 0;
  virtual void wait() = 0;
  virtual bool is_done() = 0;
  /// A failure that the back end noticed itself, where no device thread could report it. Forgets it.
  virtual std::optional<std::string> take_failure() { return std::nullopt; }
  /// While set, this thread waits for whatever it enqueues, so the work may as well run at once.
  virtual void expect_wait(bool) noexcept {}

  virtual bool can_be_captured() const noexcept { return false; }
  virtual capture_status foreign_capture() { return {}; }
  /// Records the end of the work that really runs, unless a capture is in the way.
  virtual bool record_unless_captured(native_event& marker) { return record(marker), true; }
  /// The capture must be active. `flag` is set, on any thread, once its graph can no longer run.
  virtual void set_when_graph_is_gone(std::atomic<bool>& /*flag*/) {}

  virtual void* handle() noexcept = 0;
};

/// Memory that the driver knows and kernelc did not allocate.
struct foreign_memory {
  memory_kind kind;
  std::byte* base;
  std::size_t size;
  int device_index; ///< Negative if every device can use it.
};

class backend {
public:
  virtual ~backend() = default;
  virtual const device_properties& properties() const noexcept = 0;
  virtual std::size_t free_memory() = 0;
  /// Waits for all streams, other libraries' too.
  virtual void wait() = 0;
  virtual void* handle() = 0;
  /// The `CUdevice`.
  virtual int native_device() const = 0;
  /// Makes `handle()` the calling thread's context for good.
  virtual void bind_to_thread() {}
  /// Nothing if the device has no attribute with that number.
  virtual std::optional<int> find_attribute(int number) const = 0;
  virtual void set_profiling(bool) {}
  /// Whether memory is reserved for the stacks of recursive kernels.
  virtual bool has_stacks() const noexcept { return false; }
  /// Gives that back, and returns its size.
  virtual std::size_t trim_stacks() { return 0; }
  /// The size of the buffer that holds what kernels print until the host waits, if there is one.
  virtual std::optional<std::size_t> print_buffer_bytes() { return std::nullopt; }

  /// Aligned to `allocation_alignment`, or null if there is no room. Pinned memory has the same address on
  /// every device.
  virtual void* allocate(memory_kind kind, std::size_t bytes) = 0;
  virtual void free(memory_kind kind, void* address) noexcept = 0;
  /// False where a sanitizer should see each allocation's true size and lifetime.
  virtual bool wants_pooling() const noexcept { return true; }
  virtual std::optional<foreign_memory> find_foreign(const void*) { return std::nullopt; }

  /// Clamps the priority in `options`.
  virtual std::unique_ptr<native_stream> make_stream(stream_options& options) = 0;
  /// Fills in `options`.
  virtual std::unique_ptr<native_stream> wrap_stream(void* handle, stream_options& options) = 0;
  virtual std::unique_ptr<native_event> make_event(event_options options) = 0;
  virtual std::shared_ptr<native_graph> make_graph(std::shared_ptr<const command_list> commands) = 0;
  virtual std::shared_ptr<native_module> load_module(const std::string& ptx) = 0;

  /// The code of the module that this device runs. Throws if it has none.
  virtual const format::target& target_for(const registered_module& module) = 0;
  /// How many threads it takes to fill the device.
  virtual std::size_t resident_threads() const noexcept = 0;
  /// Whether a merged entry keeps its values in registers in such blocks, and enough of those fit at once.
  virtual bool has_room_for(const registered_kernel& kernel, const format::entry& merged,
                            unsigned block_threads, std::size_t shared_bytes) = 0;
  /// The largest grid whose blocks all run at once, whichever entry takes the caller's block.
  virtual int resident_blocks(const registered_kernel& kernel, unsigned block_threads,
                              std::size_t shared_bytes) = 0;
  /// How many blocks one multiprocessor can hold at once.
  virtual int active_blocks(const registered_kernel& kernel, unsigned block_threads,
                            std::size_t shared_bytes) = 0;
};

} // namespace kernelc::detail
