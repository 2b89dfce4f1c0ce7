#include "cuda/backend.hpp"

#include "cuda/code/kernel_code.hpp"
#include "cuda/code/module_code.hpp"
#include "cuda/code/user_module.hpp"
#include "cuda/context.hpp"
#include "cuda/stream.hpp"

#include <kernelc/error.hpp>

#include <array>

#include <algorithm>
#include <limits>

namespace kernelc::detail::cuda {
namespace {

class cuda_backend final : public backend {
public:
  cuda_backend(int index, std::size_t table_position, void* supplied)
      : context_(index, table_position, supplied) {}

  const device_properties& properties() const noexcept override { return context_.properties; }
  std::size_t free_memory() override {
    const context_scope scope(context_);
    std::size_t free = 0;
    std::size_t total = 0;
    driver.cuMemGetInfo(&free, &total);
    return free;
  }
  void wait() override {
    const context_scope scope(context_);
    driver.cuCtxSynchronize();
  }
  void* handle() override { return context_.get(); }
  int native_device() const override { return context_.device; }
  void bind_to_thread() override { driver.cuCtxSetCurrent(context_.get()); }
  std::optional<int> find_attribute(int number) const override {
    int value = 0;
    const result code = driver.cuDeviceGetAttribute.unchecked(&value, number, context_.device);
    if (code != success && code != error_invalid_value)
      throw_failure(driver.cuDeviceGetAttribute.name, code);
    return code == success ? std::optional(value) : std::nullopt;
  }
  void set_profiling(bool is_on) override {
    const context_scope scope(context_);
    (is_on ? driver.cuProfilerStart : driver.cuProfilerStop)();
  }
  bool has_stacks() const noexcept override { return context_.stacks.is_raised(); }
  std::size_t trim_stacks() override {
    const context_scope scope(context_);
    return context_.stacks.give_back() * resident_threads();
  }
  std::optional<std::size_t> print_buffer_bytes() override {
    const context_scope scope(context_);
    std::size_t bytes = 0;
    driver.cuCtxGetLimit(&bytes, limit_print_buffer_size);
    return bytes;
  }

  void* allocate(memory_kind kind, std::size_t bytes) override {
    const bool is_pinned = kind == memory_kind::pinned;
    // The driver may call an absurd size invalid, where the user should hear that there is no room.
    if (bytes > (is_pinned ? std::size_t{1} << 44 : properties().total_memory))
      return nullptr;
    const context_scope scope(context_);
    void* memory = nullptr;
    const result code =
        is_pinned ? driver.cuMemHostAlloc.unchecked(&memory, bytes, host_alloc_portable | host_alloc_mapped)
                  : driver.cuMemAlloc.unchecked(&memory, bytes);
    if (code != success && code != error_out_of_memory)
      throw_failure(is_pinned ? driver.cuMemHostAlloc.name : driver.cuMemAlloc.name, code);
    return code == success ? memory : nullptr;
  }
  void free(memory_kind kind, void* memory) noexcept override {
    destroy(context_, kind == memory_kind::pinned ? driver.cuMemFreeHost : driver.cuMemFree, memory);
  }

  std::optional<foreign_memory> find_foreign(const void* memory) override {
    const context_scope scope(context_);
    unsigned type = 0;
    unsigned is_managed = 0;
    int index = -1;
    std::byte* base = nullptr;
    std::size_t size = 0;
    std::array names{pointer_memory_type, pointer_is_managed, pointer_device, pointer_range_start,
                     pointer_range_size};
    std::array<void*, names.size()> values{&type, &is_managed, &index, static_cast<void*>(&base), &size};
    // Succeeds, with null values, for memory that the driver does not know.
    driver.cuPointerGetAttributes(names.size(), names.data(), values.data(), memory);
    if (base == nullptr || size == 0)
      return std::nullopt;
    if (is_managed != 0 || type == memory_type_device)
      return foreign_memory{memory_kind::device, base, size, is_managed != 0 ? -1 : index};
    // Registered memory can have another address on the device, and the range is then given in those terms.
    const auto* byte = static_cast<const std::byte*>(memory);
    if (type == memory_type_host && byte >= base && byte < base + size)
      return foreign_memory{memory_kind::pinned, base, size, -1};
    return std::nullopt;
  }

  std::unique_ptr<native_stream> make_stream(stream_options& options) override {
    return cuda::make_stream(context_, options);
  }
  std::unique_ptr<native_stream> wrap_stream(void* stream, stream_options& options) override {
    return cuda::wrap_stream(context_, stream, options);
  }
  std::unique_ptr<native_event> make_event(event_options options) override {
    return cuda::make_event(context_, options);
  }
  std::shared_ptr<native_graph> make_graph(std::shared_ptr<const command_list> commands) override {
    return cuda::make_graph(context_, std::move(commands));
  }
  std::shared_ptr<native_module> load_module(const std::string& ptx) override {
    return load_user_module(context_, ptx);
  }

  const format::target& target_for(const registered_module& module) override {
    return module_code::of(context_, module).target();
  }
  std::size_t resident_threads() const noexcept override {
    return static_cast<std::size_t>(properties().multiprocessors) *
           properties().max_threads_per_multiprocessor;
  }
  bool has_room_for(const registered_kernel& kernel, const format::entry& merged, unsigned block_threads,
                    std::size_t shared_bytes) override {
    return kernel_code::of(context_, kernel, merged).has_room(block_threads, shared_bytes);
  }
  int resident_blocks(const registered_kernel& kernel, unsigned block_threads,
                      std::size_t shared_bytes) override {
    const context_scope scope(context_);
    int fewest = std::numeric_limits<int>::max();
    for (const format::entry& entry : kernel.compiled_for(target_for(kernel.module)).entries) {
      if (entry.transform.divisor != 1)
        continue;
      loaded_function& code = kernel_code::of(context_, kernel, entry).for_block(block_threads);
      fewest =
          std::min(fewest, code.active_blocks(block_threads, shared_bytes + entry.transform.shared_bytes));
    }
    return fewest * properties().multiprocessors;
  }
  int active_blocks(const registered_kernel& kernel, unsigned block_threads,
                    std::size_t shared_bytes) override {
    const context_scope scope(context_);
    // The caller's block is that of an entry without a transform, and the last one has none.
    const auto& entries = kernel.compiled_for(target_for(kernel.module)).entries;
    const auto plain = std::ranges::find_if(
        entries, [](const format::entry& entry) { return entry.transform.divisor == 1; });
    return kernel_code::of(context_, kernel, *plain)
        .for_block(block_threads)
        .active_blocks(block_threads, shared_bytes + plain->transform.shared_bytes);
  }

private:
  context context_;
};

} // namespace

std::unique_ptr<backend> make_backend(int index, std::size_t table_position, handle supplied) {
  return std::make_unique<cuda_backend>(index, table_position, supplied);
}

context_info describe_context(handle supplied) {
  int device = 0;
  {
    const context_scope scope(supplied);
    driver.cuCtxGetDevice(&device);
  }
  // Retaining a primary context that is not active would create it.
  unsigned flags = 0;
  int is_active = 0;
  handle primary = nullptr;
  driver.cuDevicePrimaryCtxGetState(device, &flags, &is_active);
  if (is_active != 0) {
    driver.cuDevicePrimaryCtxRetain(&primary, device);
    driver.cuDevicePrimaryCtxRelease(device);
  }
  for (int index = 0, count = count_gpus().count; index < count; ++index) {
    int candidate = 0;
    driver.cuDeviceGet(&candidate, index);
    if (candidate == device)
      return {index, primary == supplied};
  }
  throw driver_error("the CUDA context belongs to no GPU that the driver lists");
}

} // namespace kernelc::detail::cuda
