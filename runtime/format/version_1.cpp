// Version 1 described each kernel once for all devices, with up to three fixed entries. Reading it gives
// every target a copy of that description.
#include "format/shared_layout.hpp"
#include "format/versions.hpp"

namespace kernelc::detail::format {
namespace {

struct kernel_1 {
  kernel common;
  compiled_kernel code; ///< Without needs and entries.
  entry general;
  entry tuned; ///< It and `merged` exist if they have a symbol.
  std::string merged_symbol;
  launch_transform merged_transform;
  needs gpu;
  needs cpu;
  bool needs_stack = false;
};

struct module_1 {
  module common; ///< Without kernels, and with the GPUs' targets alone.
  std::vector<kernel_1> kernels;
};

struct layout_1 : shared_layout {
  using shared_layout::members;

  static void members(auto& io, type& v) {
    io(v.kind, v.name, v.size, v.align, v.fields, v.element, v.element_is_const, v.count, v.node_size,
       v.node_offset, v.allocator, v.tag_offset, v.tag_size, v.is_dynamic, v.allocates_itself, v.trait,
       v.construct, v.destroy, v.reason);
    // This version has only the canonical names, and no class can be named by a keyword.
    v.is_character = v.name == "char" || v.name == "wchar_t" || v.name == "char8_t" || v.name == "char16_t" ||
                     v.name == "char32_t";
  }
  static void members(auto& io, access& v) {
    bool copies = false; // Through a pointer of any type.
    bool writes_through_copies = false;
    io(v.parent, v.offset, v.reads, v.writes, v.stores, v.escapes, v.deep_reads, v.deep_writes, copies,
       writes_through_copies);
    v.deep_reads = v.deep_reads || copies;
    v.deep_writes = v.deep_writes || writes_through_copies;
    // This version does not record steps. Its launches took any pointer just past an array for the array's
    // end.
    v.steps.may_reach_ahead = false;
  }
  static void members(auto& io, entry& v) {
    io(v.symbol, v.inputs, v.inputs_size, v.block_address_position, v.assumes.aligned);
  }
  static void members(auto& io, needs& v) { io(v.can_fail, v.allocates, v.cooperates, v.shared_bytes); }
  static void members(auto& io, target& v) { io(v.architecture, v.is_exact, v.ptx, v.cubin); }
  static void members(auto& io, kernel_1& v) {
    io(v.common.name, v.common.function, v.common.parameters, v.common.arguments_size,
       v.common.arguments_align, v.common.failure_offset, v.common.heap_offset, v.code.accesses, v.general,
       v.tuned, v.merged_symbol, v.merged_transform.divisor, v.merged_transform.extent, v.gpu, v.cpu,
       v.needs_stack, v.code.stores_pointers, v.code.is_straight, v.common.max_threads, v.common.signature);
  }
  static void members(auto& io, module_1& v) {
    io(v.common.source, v.common.is_linked, v.common.types, v.common.classes, v.common.anchors,
       v.common.functions, v.common.host_owner_vtable, v.kernels, v.common.targets);
  }
};

/// `position` is the kernel's in its module, and so that of its function for the CPU device.
compiled_kernel compiled_for(target_kind kind, const kernel_1& old, std::uint32_t position) {
  compiled_kernel code = old.code;
  code.needs = kind == target_kind::cpu ? old.cpu : old.gpu;
  code.needs.stack = old.needs_stack;
  code.may_reorder_math = true; // This version does not say.

  entry tuned = old.tuned;
  tuned.kind = entry_kind::tuned;
  tuned.assumes.no_overlap = tuned.assumes.narrow_grid = true;
  if (kind == target_kind::gpu && !old.merged_symbol.empty()) {
    entry& merged = code.entries.emplace_back(tuned);
    merged.kind = entry_kind::merged;
    merged.symbol = old.merged_symbol;
    merged.transform = old.merged_transform;
  }
  if (!tuned.symbol.empty())
    code.entries.push_back(tuned);
  code.entries.push_back(old.general);
  for (entry& each : code.entries)
    each.host_function = position;
  return code;
}

} // namespace

std::optional<module> read_version_1(std::string_view body) {
  module_1 old;
  reader<layout_1> from(body);
  from(old);
  if (!from.is_complete())
    return std::nullopt;

  module result = std::move(old.common);
  result.targets.emplace_back().kind = target_kind::cpu;
  for (std::uint32_t position = 0; const kernel_1& each : old.kernels) {
    result.kernels.push_back(each.common);
    for (target& device : result.targets)
      device.kernels.push_back(compiled_for(device.kind, each, position));
    ++position;
  }
  // Since version 2, printing counts among the things for which a launch has to wait.
  for (target& device : result.targets)
    if (device.ptx.find("vprintf") != std::string::npos)
      for (compiled_kernel& code : device.kernels)
        code.needs.can_fail = true;
  return result;
}

} // namespace kernelc::detail::format
