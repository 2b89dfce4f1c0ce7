// The structures that have been stored alike since version 1. A structure that gains a member leaves this
// file: each version's own layout then lists the members that it has.
#pragma once

#include "format/module.hpp"
#include "format/serializer.hpp"

namespace kernelc::detail::format {

struct shared_layout {
  static void members(auto& io, maybe_const<field> auto& v) {
    io(v.name, v.offset, v.type, v.is_const, v.is_mutable);
  }
  static void members(auto& io, maybe_const<dynamic_class> auto& v) {
    io(v.vtable, v.vtable_size, v.rtti_name, v.type);
  }
  static void members(auto& io, maybe_const<anchor> auto& v) { io(v.function, v.type); }
  static void members(auto& io, maybe_const<parameter> auto& v) {
    io(v.name, v.type, v.offset, v.global, v.guard);
  }
  static void members(auto& io, maybe_const<input> auto& v) {
    io(v.source, v.offset, v.size, v.position, v.is_specializable);
  }
};

} // namespace kernelc::detail::format
