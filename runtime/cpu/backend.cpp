#include "cpu/backend.hpp"

#include "base/limits.hpp"
#include "base/sanitizers.hpp"
#include "base/thread_pool.hpp"
#include "base/tracked_heap.hpp"
#include "cpu/stream.hpp"
#include "cpu/target.hpp"
#include "device/attributes.hpp"
#include "device/live_streams.hpp"

#include <kernelc/detail/abi.hpp>
#include <kernelc/error.hpp>

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

namespace kernelc::detail::cpu {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;

std::size_t system_bytes(int pages) {
  return static_cast<std::size_t>(sysconf(pages) * sysconf(_SC_PAGESIZE));
}

class cpu_backend final : public backend {
public:
  cpu_backend() {
    properties_.name = "CPU";
    properties_.multiprocessors = static_cast<int>(core_count());
    properties_.max_threads_per_block = max_block_threads;
    properties_.max_threads_per_multiprocessor = max_block_threads;
    properties_.max_shared_bytes = max_shared_bytes;
    properties_.l2_cache_bytes = static_cast<std::size_t>(std::max(0L, sysconf(_SC_LEVEL2_CACHE_SIZE)));
    properties_.total_memory = system_bytes(_SC_PHYS_PAGES);
  }

  const device_properties& properties() const noexcept override { return properties_; }
  std::size_t free_memory() override {
    return properties_.total_memory - std::min(properties_.total_memory, allocated_.load());
  }
  void wait() override { wait_for_all_work(); }
  void* handle() override { return nullptr; }
  int native_device() const override { throw error("a CUdevice is CUDA-only, and this is the CPU device"); }
  /// Those that decide the shape of a launch, and those that `properties` has.
  std::optional<int> find_attribute(int number) const override {
    using enum attribute;
    const std::pair<attribute, std::size_t> values[] = {
        {MAX_THREADS_PER_BLOCK, max_block_threads},
        {MAX_BLOCK_DIM_X, largest_block.x},
        {MAX_BLOCK_DIM_Y, largest_block.y},
        {MAX_BLOCK_DIM_Z, largest_block.z},
        {MAX_GRID_DIM_X, largest_grid.x},
        {MAX_GRID_DIM_Y, largest_grid.y},
        {MAX_GRID_DIM_Z, largest_grid.z},
        {WARP_SIZE, 32},
        {MAX_SHARED_MEMORY_PER_BLOCK, max_static_shared_bytes},
        {MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, properties_.max_shared_bytes},
        {MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, properties_.max_shared_bytes},
        {MULTIPROCESSOR_COUNT, properties_.multiprocessors},
        {MAX_THREADS_PER_MULTIPROCESSOR, properties_.max_threads_per_multiprocessor},
        {MAX_BLOCKS_PER_MULTIPROCESSOR, 1},
        {MAX_REGISTERS_PER_MULTIPROCESSOR, properties_.registers_per_multiprocessor},
        {L2_CACHE_SIZE, properties_.l2_cache_bytes},
        {COMPUTE_CAPABILITY_MAJOR, properties_.compute_major},
        {COMPUTE_CAPABILITY_MINOR, properties_.compute_minor}};
    for (const auto& [which, value] : values) {
      if (static_cast<int>(which) == number)
        return static_cast<int>(value);
    }
    return std::nullopt;
  }

  void* allocate(memory_kind, std::size_t bytes) override {
    // The system promises memory that it does not have, and kills the process that uses it.
    if (bytes > free_memory())
      return nullptr;
    const bool is_huge = bytes >= 2 * huge_page && !has_address_sanitizer();
    // With the extra byte, no object of the host's can start one past the end.
    const std::size_t size = has_address_sanitizer() ? bytes : bytes + 1;
    void* address = nullptr;
    if (posix_memalign(&address, is_huge ? huge_page : allocation_alignment, size) != 0)
      return nullptr;
    if (is_huge)
      madvise(address, bytes, MADV_HUGEPAGE);
    // As on a GPU, pinned memory does not stay on the device.
    if (large_block* pages = find_large_block(address))
      pages->is_registered = true;
    allocated_ += malloc_usable_size(address);
    return address;
  }
  void free(memory_kind, void* address) noexcept override {
    allocated_ -= malloc_usable_size(address);
    std::free(address);
  }
  bool wants_pooling() const noexcept override { return !has_address_sanitizer(); }

  std::unique_ptr<native_stream> make_stream(stream_options& options) override {
    options.priority = 0;
    return cpu::make_stream();
  }
  std::unique_ptr<native_stream> wrap_stream(void*, stream_options&) override {
    throw error("wrapping a native stream is CUDA-only, and this is the CPU device");
  }
  std::unique_ptr<native_event> make_event(event_options options) override {
    return cpu::make_event(options);
  }
  std::shared_ptr<native_graph> make_graph(std::shared_ptr<const command_list> commands) override {
    return cpu::make_graph(std::move(commands));
  }
  std::shared_ptr<native_module> load_module(const std::string&) override {
    throw error("loading PTX is CUDA-only, and this is the CPU device");
  }
  const format::target& target_for(const registered_module& module) override { return find_target(module); }
  /// Those of one multiprocessor of a GPU, so that emulation reaches merged entries at a size that it can
  /// afford.
  std::size_t resident_threads() const noexcept override { return 2048; }
  bool has_room_for(const registered_kernel&, const format::entry&, unsigned, std::size_t) override {
    return true;
  }
  /// Each block takes a thread of the host, and each of its threads a stack.
  int resident_blocks(const registered_kernel&, unsigned block_threads, std::size_t) override {
    return static_cast<int>(std::min(256U, 32768 / block_threads));
  }
  int active_blocks(const registered_kernel&, unsigned, std::size_t) override { return 1; }

private:
  device_properties properties_;
  std::atomic<std::size_t> allocated_ = 0;
};

} // namespace

std::unique_ptr<backend> make_backend() { return std::make_unique<cpu_backend>(); }

} // namespace kernelc::detail::cpu
