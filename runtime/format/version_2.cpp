#include "format/shared_layout.hpp"
#include "format/versions.hpp"

namespace kernelc::detail::format {
namespace {

struct layout_2 : shared_layout {
  using shared_layout::members;

  static void members(auto& io, maybe_const<type> auto& v) {
    io(v.kind, v.name, v.size, v.align, v.fields, v.element, v.element_is_const, v.count, v.node_size,
       v.node_offset, v.allocator, v.tag_offset, v.tag_size, v.is_dynamic, v.allocates_itself, v.is_character,
       v.has_own_destructor, v.trait, v.construct, v.destroy, v.reason);
  }
  static void members(auto& io, maybe_const<pointer_steps> auto& v) {
    io(v.may_reach_back, v.may_reach_ahead, v.is_used_as_start, v.is_indexed, v.is_compared);
  }
  static void members(auto& io, maybe_const<access> auto& v) {
    io(v.parent, v.offset, v.reads, v.writes, v.stores, v.escapes, v.deep_reads, v.deep_writes, v.deep_stores,
       v.copied, v.steps, v.is_dereferenced);
  }
  static void members(auto& io, maybe_const<preconditions> auto& v) {
    io(v.no_overlap, v.narrow_grid, v.aligned);
  }
  static void members(auto& io, maybe_const<launch_transform> auto& v) {
    io(v.extent, v.divisor, v.shared_bytes);
  }
  static void members(auto& io, maybe_const<entry> auto& v) {
    io(v.kind, v.symbol, v.host_function, v.inputs, v.inputs_size, v.block_address_position, v.assumes,
       v.transform);
  }
  static void members(auto& io, maybe_const<needs> auto& v) {
    io(v.can_fail, v.allocates, v.cooperates, v.stack, v.shared_bytes, v.stack_level_bytes,
       v.stack_margin_bytes, v.prints_errors, v.syncs_grid, v.extra_shared_bytes);
  }
  static void members(auto& io, maybe_const<pointer_uses> auto& v) {
    io(v.follows_any, v.calls_functions, v.reaches_unnamed, v.followed_types, v.named_members);
  }
  static void members(auto& io, maybe_const<compiled_kernel> auto& v) {
    io(v.needs, v.is_straight, v.stores_pointers, v.writes_anywhere, v.writes_through_integers,
       v.may_reorder_math, v.accesses, v.entries, v.pointers);
  }
  static void members(auto& io, maybe_const<target> auto& v) {
    io(v.kind, v.architecture, v.is_exact, v.ptx, v.cubin, v.kernels);
  }
  static void members(auto& io, maybe_const<kernel> auto& v) {
    io(v.name, v.signature, v.function, v.max_threads, v.parameters, v.arguments_size, v.arguments_align,
       v.failure_offset, v.heap_offset, v.stack_offset, v.identity_offset);
  }
  static void members(auto& io, maybe_const<module> auto& v) {
    io(v.source, v.is_linked, v.types, v.classes, v.anchors, v.functions, v.host_owner_vtable, v.kernels,
       v.targets);
  }
};

} // namespace

std::optional<module> read_version_2(std::string_view body) {
  module result;
  reader<layout_2> from(body);
  from(result);
  return from.is_complete() ? std::optional(std::move(result)) : std::nullopt;
}

std::string write_version_2(const module& value) {
  std::string body;
  writer<layout_2>{body}(value);
  return body;
}

} // namespace kernelc::detail::format
