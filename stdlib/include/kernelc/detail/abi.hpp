// What compiled code and the runtime agree on. Objects built by one release are linked against later
// runtimes, so nothing here may change meaning: add, and raise the module format's version.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kernelc::detail {

/// One entry of the `kernelc_symbols` section, which gives the host address behind a module's symbol keys.
struct host_symbol {
  std::uint64_t key;
  const void* address;
};

/// The values that `__kernelc_special` reads. The three axes of each are consecutive.
enum special_register : int {
  special_thread = 0,
  special_block = 3,
  special_block_dim = 6,
  special_grid_dim = 9,
  special_dynamic_shared_bytes = 12,
  special_count = 13,
};

enum shuffle_mode : int { shuffle_mode_index, shuffle_mode_up, shuffle_mode_down, shuffle_mode_xor };

enum fence_scope : int { fence_scope_block, fence_scope_device, fence_scope_system };

enum lane_operation : int {
  lane_operation_add,
  lane_operation_and,
  lane_operation_or,
  lane_operation_xor,
  lane_operation_min,
  lane_operation_max,
  lane_operation_unsigned_min,
  lane_operation_unsigned_max,
};

/// How `__kernelc_copy` copies: asynchronously, or with a cache hint.
enum copy_mode : int {
  copy_mode_async,
  copy_mode_all_levels,
  copy_mode_l2_only,
  copy_mode_streaming,
  copy_mode_last_use,
  copy_mode_read_only,
  copy_mode_write_through,
  copy_mode_hints_store = 16, ///< Added to a hint that is for the destination, not the source.
};

// The runtime computes the grids of `parallel_for` and `transform_reduce` from these.
inline constexpr unsigned index_block_threads = 256;
/// Longer loops go on along the grid's y, so that no kernel needs a loop or 64-bit block arithmetic.
inline constexpr std::size_t indices_per_grid_row = std::size_t{1} << 30;
inline constexpr unsigned reduction_warps = 8;
inline constexpr unsigned reduction_tile = 512; ///< Operands that a warp takes at a time.

/// The CPU device's frames are larger than a GPU's, above all when unoptimised, so its stacks are too.
inline constexpr std::size_t cpu_stack_factor = 16;

/// A GPU starts a block's shared memory at a multiple of this, and so can align nothing in it more strictly.
inline constexpr std::size_t max_shared_alignment = 1024;

/// The most shared memory that any GPU gives a block, and so what the CPU device gives.
inline constexpr std::size_t max_shared_bytes = std::size_t{227} * 1024;

/// What the CPU device hands to a kernel's entry.
struct cpu_thread {
  std::byte* shared;         ///< The block's `[[shared]]` variables, aligned to `max_shared_alignment`.
  std::byte* dynamic_shared; ///< Aligned likewise.
  mutable unsigned special[special_count];
  /// While this is set, the entry of a cooperative kernel may go on to the next thread along x, and must then
  /// store its index in `special`. The runtime clears it when a thread waits.
  bool runs_successors = false;
};

/// Runs one thread of a cooperative kernel, and a whole block of any other. `arguments` is the relocated
/// argument block, aligned to `format::kernel::arguments_align`, or an emulated GPU's packed parameters.
using cpu_entry = void(const std::byte* arguments, const cpu_thread* thread);

/// What an object hands to `__kernelc_register`.
struct module_record {
  const char* bytes; ///< An encoded `format::module`; it starts with the format's version.
  std::size_t size;
  const host_symbol* symbols_begin; ///< Those of the whole program or shared library; keys may repeat.
  const host_symbol* symbols_end;
  cpu_entry* const* cpu_entries; ///< What `format::entry::host_function` indexes.
  std::size_t cpu_entry_count;
};

/// Written by the first thread that fails, in host memory that the device can reach.
struct failure_report {
  std::uint32_t failed; ///< Set last.
  std::uint32_t block[3];
  std::uint32_t thread[3];
  char kernel[484];   ///< The kernel's source name. All three texts end in a null and may be cut short.
  char where[512];    ///< `FILE:LINE` in the user's code, or empty.
  char message[1024]; ///< `what()`, the asserted expression, ...
  std::uint32_t has_printed;    ///< Set by whichever thread raises `failure_state::print_calls` from zero.
  std::uint32_t has_error_text; ///< Set likewise, for `failure_state::error_bytes`.
  /// What threads write to `stderr`, with a null after each call's text. Only for a kernel that needs it.
  char* error_text;
  std::uint64_t error_capacity;
};

/// In device memory, so that a million failing threads do not contend across the bus.
struct failure_state {
  std::uint32_t claimed; ///< Zero until a thread fails; the runtime clears it once it has reported.
  failure_report* report;
  std::uint64_t print_calls; ///< Those of `printf` and its kin on a GPU; the runtime clears it when it looks.
  std::uint64_t
      error_bytes; ///< How much of `error_text` threads have asked for, which may exceed its capacity.
  const void* host_stdout; ///< What a `FILE*` among the arguments may be.
  const void* host_stderr;
};

/// What makes one launch's random numbers differ from another's.
struct launch_identity {
  std::uint64_t number;  ///< Counts the process's launches that have asked for one.
  std::uint64_t entropy; ///< Also differs from run to run.
};

/// The start of the device heap. Before each launch that allocates, the runtime zeroes all of it but
/// `capacity`. Blocks are cut from the `capacity` bytes that follow `heap_control_bytes`.
struct heap_control {
  std::uint64_t capacity;
  std::uint64_t top;     ///< No block lies past this offset. May exceed `capacity` after exhaustion.
  std::int64_t live[62]; ///< The sum is the number of blocks not freed.
  // The allocator's own state fills the rest.
};
inline constexpr std::size_t heap_control_bytes = 256 * 1024;

} // namespace kernelc::detail

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

// Called by an object's constructor (priority 100, before any of the user's) and destructor.
void __kernelc_register(const kernelc::detail::module_record* record) noexcept;
void __kernelc_unregister(const kernelc::detail::module_record* record) noexcept;

/// The host body of every kernel: reached only by calling one through a pointer, or from another compiler's
/// code. Throws `error`.
[[noreturn]] void __kernelc_called_on_host(const char* kernel);

// The primitives, and for each what the CPU device does in its place, unless the compiler writes that inline.
#define KERNELC_PRIMITIVE(name, effect, result, parameters, ...)                                             \
  result __kernelc_##name parameters;                                                                        \
  result __kernelc_cpu_##name parameters;
#define KERNELC_PORTABLE_PRIMITIVE KERNELC_PRIMITIVE
#define KERNELC_SUPPORT_PRIMITIVE KERNELC_PRIMITIVE
#include <kernelc/detail/primitives.def>

/// Lets the block's other threads run. The CPU device's code calls it in loops that poll memory.
void __kernelc_cpu_yield();

// For the device support library alone.
extern const char __kernelc_kernel_name[];
extern kernelc::detail::failure_state __kernelc_failure;
extern kernelc::detail::failure_state __kernelc_error_output; ///< The same, with `error_text` provided.
extern const kernelc::detail::launch_identity __kernelc_launch;
extern kernelc::detail::heap_control __kernelc_heap;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
