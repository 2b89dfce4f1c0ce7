// What the compiler embeds in an object for the runtime: kernels, their traits and their code.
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

/// What a kernel does through one pointer. Entry 0 stands for the address of the argument block; any other is
/// the pointer stored `offset` bytes from where `parent` points. Parents come first. A pointer that has no
/// entry is reached only as its holder's `deep_*` and `copied` say, and with none of those not at all.
struct access {
  std::uint32_t parent = 0;
  std::int64_t offset = 0;
  bool reads = false;  ///< Not counting the loads that an entry takes as `inputs`.
  bool writes = false; ///< May write. The constness of the target may be trusted, unless `stores`.
  bool stores = false; ///< A store goes straight through this pointer.
  /// The pointer is kept in memory or given to a function that was not inlined. It then counts as one of the
  /// deep accesses, which the compiler assumes may all overlap.
  bool escapes = false;
  bool deep_reads = false; ///< Pointers found in the target are followed, to any depth.
  bool deep_writes = false;
  /// Bytes of the target are copied elsewhere untyped. If its type holds pointers, that is `deep_reads`, and
  /// `deep_writes` too unless the kernel writes only through its parameters' own pointers.
  bool copied = false;
  bool copied_writes = false;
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
};

/// A PTX `.entry`. Its parameters are named `SYMBOL_param_N`.
struct entry {
  std::string symbol; ///< Empty if there is no such entry.
  std::vector<input> inputs;
  std::uint32_t inputs_size = 0;
  /// If set, the argument block is too large for parameters: it travels in the image, and its device address
  /// goes at this position, after the inputs.
  std::uint32_t block_address_position = no_offset;
  std::vector<std::uint32_t> aligned; ///< Accesses whose pointer must be a multiple of 16.
};

enum class merged_extent : std::uint8_t {
  block_x,
  block_y,
  grid_x, ///< The quotient is rounded up, and one more parameter holds the extent that the kernel sees.
  last = grid_x,
};

/// A twin of the tuned entry, with its parameters, in which one thread does the work of several.
struct merged_entry {
  std::string symbol;        ///< Empty if there is no such entry.
  std::uint32_t threads = 0; ///< How many. It is launched with `extent` divided by this.
  merged_extent extent = merged_extent::block_x;
};

/// What a kernel needs at launch. The two devices can differ, since debug code for the CPU is not optimised.
struct needs {
  bool can_fail = false;
  bool allocates = false;
  bool cooperates = false; ///< Barriers, warp operations or polling.
  std::uint32_t shared_bytes = 0;
};

struct kernel {
  std::string name;        ///< As in the source: `ns::k<float>`.
  symbol_key function = 0; ///< Its host address is what `launch` is given.
  std::vector<parameter> parameters;
  std::uint32_t block_size = 0;
  std::uint32_t block_align = 8;
  std::uint32_t failure_offset = no_offset; ///< Where the block holds the `failure_state*`, if any.
  std::uint32_t heap_offset = no_offset;    ///< Where the block holds the `heap_control*`, if any.

  std::vector<access> accesses;
  /// Right for any arguments. Its inputs all come from the argument block, so it also reads from memory what
  /// `tuned` takes as inputs.
  entry general;
  /// Right when: memory written through one access is reached through no other (deep accesses count as one);
  /// every input can be read on the host; `aligned` holds; and the grid has under 2^31 threads along x.
  entry tuned;
  merged_entry merged;

  needs gpu;
  needs cpu;
  bool needs_stack = false;      ///< Recursion, or an array of run-time size.
  bool stores_pointers = false;  ///< May put a pointer into memory that outlives it.
  bool is_straight = false;      ///< No loops, calls or atomics: a thread touches memory a few times.
  std::uint32_t max_threads = 0; ///< Its launch bound, or zero.
  std::string signature;         ///< `typeid(F).name()` of its function type, without `noexcept`.
};

/// The kernels' code for one architecture.
struct image {
  std::uint32_t architecture = 0; ///< 90 for sm_90.
  bool is_exact = false;          ///< sm_90a and the like run on that architecture alone.
  std::string ptx;
  std::string cubin; ///< Optional machine code.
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
  std::vector<image> images;
};

} // namespace kernelc::detail::format
