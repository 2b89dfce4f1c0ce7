// What the compiler embeds in an object for the runtime. A `kernel` is what a caller sees, and is the same on
// every device. A `target` holds the kernels' code for one kind of device, and for each kernel a
// `compiled_kernel`: what that code does with the arguments, and the entries through which it can be run.
#pragma once

#include "format/types.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace kernelc::detail::format {

inline constexpr std::uint32_t no_offset = ~std::uint32_t{0};

/// One slot of the argument block: the struct that holds a launch's arguments, references as pointers.
struct parameter {
  std::string name;
  type_id type = no_type;
  std::uint32_t offset = 0;
  /// Set for a global that the kernel uses. These follow the declared parameters, as `reference`s.
  symbol_key global = 0;
  /// For a function's static variable: its guard, which is also a parameter. While the guard's first byte is
  /// zero the variable holds no object yet; once it is set, the kernel cannot change the guard.
  symbol_key guard = 0;
};

/// Where a kernel's loads and stores through one pointer lie, relative to where it points. The defaults say
/// that nothing is known.
struct pointer_steps {
  bool may_reach_back = true;  ///< Before it.
  bool may_reach_ahead = true; ///< At it, or after it.
  /// Some address is the pointer itself, or is computed from it by additions alone, as `p[i]` is.
  bool is_used_as_start = false;
  bool is_indexed = false;  ///< Some address lies in another object than the one that it points to.
  bool is_compared = false; ///< With another pointer, or is subtracted from one.
};

/// What a kernel does through one pointer. Entry 0 stands for the address of the argument block; any other is
/// the pointer stored `offset` bytes from where `parent` points. Parents come first. A pointer that has no
/// entry is reached only as its holder's `deep_*` and `copied` say, and with none of those not at all.
struct access {
  std::uint32_t parent = 0;
  std::int64_t offset = 0;
  bool reads = false;  ///< Not counting the loads that an entry takes as `inputs`.
  bool writes = false; ///< May write. The constness of the target may be trusted, unless `stores`.
  bool stores = false; ///< A store goes straight through this pointer.
  /// The pointer is kept in memory or in an integer. It then counts as one of the deep accesses, which the
  /// compiler assumes may all overlap.
  bool escapes = false;
  bool deep_reads = false; ///< Pointers found in the target are followed or copied, to any depth.
  bool deep_writes = false;
  bool deep_stores = false; ///< One of those writes casts const away.
  /// It is a view of a type without pointers, and bytes are copied through it. If the view lies over an
  /// object that does have pointers, that is `deep_reads`, and with `writes_anywhere` also `deep_writes`.
  bool copied = false;
  pointer_steps steps{};
  /// Some load or store is known to go through it. Without this, only its escape can lead to one.
  bool is_dereferenced = true;
};

/// One PTX parameter: `size` bytes at `offset` from where `accesses[source]` points, as the device would read
/// them (so pointers are relocated). Inputs are packed in order, each at its `position`.
struct input {
  std::uint32_t source = 0;
  std::int64_t offset = 0;
  std::uint32_t size = 0;
  std::uint32_t position = 0;
  /// An integer that a loop bound, a stride or a divisor depends on: worth writing into the code.
  bool is_specializable = false;

  bool operator==(const input&) const = default;
};

/// What an entry assumes. Besides, the host must be able to read each of the entry's inputs.
struct preconditions {
  /// Memory that is written through one access is reached through no other. Deep accesses count as one.
  bool no_overlap = false;
  bool narrow_grid = false;           ///< The grid has fewer than 2^31 threads along x.
  std::vector<std::uint32_t> aligned; ///< Accesses whose pointer must be a multiple of 16.
};

enum class launch_extent : std::uint8_t {
  block_x,
  block_y,
  grid_x, ///< The quotient is rounded up, and one more parameter holds the extent that the kernel sees.
  last = grid_x,
};

/// How the grid and the block that an entry runs in follow from those that the caller asked for.
struct launch_transform {
  launch_extent extent = launch_extent::block_x;
  std::uint32_t divisor = 1; ///< Of that extent: each real thread does the work of this many.
  /// Added to the dynamic shared memory, for an entry that keeps its `[[shared]]` variables there.
  std::uint32_t shared_bytes = 0;
};

enum class entry_kind : std::uint8_t { general, tuned, merged, last = merged };

inline const char* name_of(entry_kind kind) {
  return kind == entry_kind::general ? "general" : kind == entry_kind::tuned ? "tuned" : "merged";
}

/// One way to run a kernel.
struct entry {
  entry_kind kind = entry_kind::general;
  std::string symbol;              ///< On a GPU, a PTX `.entry`. Its parameters are named `SYMBOL_param_N`.
  std::uint32_t host_function = 0; ///< On the CPU device, an index into `module_record::cpu_entries`.
  std::vector<input> inputs;
  std::uint32_t inputs_size = 0;
  /// If set, the argument block is too large for parameters: it travels in memory, and its device address
  /// goes at this position, after the inputs.
  std::uint32_t block_address_position = no_offset;
  preconditions assumes;
  launch_transform transform;

  /// The size of the inputs and the block's address together.
  std::uint32_t parameters_size() const {
    return block_address_position != no_offset ? block_address_position + 8 : inputs_size;
  }
  /// Where an emulated GPU's entry finds the extra parameter of `launch_extent::grid_x`.
  std::uint32_t extent_position() const { return (parameters_size() + 3) / 4 * 4; }
};

inline constexpr std::size_t max_entries = 32;

/// What a kernel's code needs from a launch.
struct needs {
  bool can_fail = false;
  bool allocates = false;
  bool cooperates = false;        ///< Barriers, warp operations or polling.
  bool stack = false;             ///< Recursion, or an array of run-time size.
  bool prints_errors = false;     ///< Writes to `failure_report::error_text`.
  bool syncs_grid = false;        ///< All its blocks must run at once.
  std::uint32_t shared_bytes = 0; ///< Of its `[[shared]]` variables.
  /// What the CPU device needs besides, such as for variables that optimised code would not have. No limit
  /// counts these.
  std::uint32_t extra_shared_bytes = 0;
  std::uint32_t stack_level_bytes = 0;  ///< About what one level of its recursion takes on a GPU.
  std::uint32_t stack_margin_bytes = 0; ///< How far a thread can exceed its stack before a check notices.
};

/// Which of the pointers that a kernel finds it may go on to use. The defaults say that nothing is known.
struct pointer_uses {
  bool follows_any = true;     ///< It has untraced accesses, which may use any pointer that it finds.
  bool calls_functions = true; ///< Through function pointers.
  /// It may get at a member without naming it, as a cast allows.
  bool reaches_unnamed = true;
  std::vector<std::string> followed_types; ///< What its traced deep accesses point to, by name. Sorted.
  std::vector<std::string> named_members;  ///< The raw pointer members and captures in its source. Sorted.
};

struct compiled_kernel {
  format::needs needs;
  bool is_straight = false;     ///< No loops, calls or atomics: a thread touches memory a few times.
  bool stores_pointers = false; ///< May put a pointer into memory that outlives it.
  /// Stores through a pointer that may be any device address. No entry assumes otherwise.
  bool writes_anywhere = false;
  /// That pointer was kept as an integer or as plain bytes, so it may lead into a resident that no argument
  /// names.
  bool writes_through_integers = false;
  bool may_reorder_math = false; ///< As with `-ffast-math`, so its entries may give different bits.
  std::vector<access> accesses;
  /// In order of preference, and at most `max_entries`. The last one assumes nothing, and its inputs all come
  /// from the argument block.
  std::vector<entry> entries;
  pointer_uses pointers{};
};

enum class target_kind : std::uint8_t {
  /// The CPU device. All entries of a kernel name one function, which takes the argument block. They differ
  /// only in what a launch counts as moved.
  cpu,
  /// The CPU device with KERNELC_EMULATE_GPU. Its entries are a GPU's, and take their parameters packed.
  emulated_gpu,
  gpu,
  last = gpu,
};

struct target {
  target_kind kind = target_kind::gpu;
  std::uint32_t architecture = 0; ///< 90 for sm_90.
  bool is_exact = false;          ///< sm_90a and the like run on that architecture alone.
  std::string ptx;
  std::string cubin;                    ///< Optional machine code.
  std::vector<compiled_kernel> kernels; ///< One for each of the module's.
};

struct kernel {
  std::string name;              ///< As in the source: `ns::k<float>`.
  std::string signature;         ///< `typeid(F).name()` of its function type, without `noexcept`.
  symbol_key function = 0;       ///< Its host address is what `launch` is given.
  std::uint32_t max_threads = 0; ///< Its launch bound, or zero.

  // The argument block.
  std::vector<parameter> parameters;
  std::uint32_t arguments_size = 0;
  std::uint32_t arguments_align = 8;
  std::uint32_t failure_offset = no_offset; ///< Where it holds the `failure_state*`, if any.
  std::uint32_t heap_offset = no_offset;    ///< Where it holds the `heap_control*`, if any.
  /// If its code checks for stack overflow: where it holds the stack's size, as 32 bits.
  std::uint32_t stack_offset = no_offset;
  std::uint32_t identity_offset = no_offset; ///< Where it holds a `launch_identity`, if any.
};

struct module {
  std::string source; ///< The file it was compiled from, for messages.
  /// Made by the device link. Its kernels take the place of those that single files registered.
  bool is_linked = false;
  std::vector<type> types;
  std::vector<dynamic_class> classes;
  std::vector<anchor> anchors;
  std::vector<symbol_key> functions; ///< Those that a function pointer in an argument may name.
  /// The vtable pointer of the device's stand-in for a host control block {vtable, use count, weak count}. It
  /// destroys nothing: the host applies the change in the counts when the kernel has ended.
  std::uint64_t host_owner_vtable = 0;
  std::vector<kernel> kernels;
  std::vector<target> targets;
};

} // namespace kernelc::detail::format
