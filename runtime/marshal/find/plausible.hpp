// Tells objects from leftover bytes, in a heap block whose contents are only guessed (see heap_blocks.cpp).
// It reads nothing but the bytes in question. All of this needs the heap of `--track-memory`.
#pragma once

#include "marshal/object_graph.hpp"

#include <string_view>

namespace kernelc::detail {

/// Whether all that an object of this type would own is live, so that walking it is safe.
bool looks_alive(const type_table& type, address object);

/// Whether a value may be a pointer that is still in use. One to freed or unmapped memory is not, nor one
/// into a library.
bool may_lead_to_data(address value);

/// Whether a value points into a vtable, of any class.
bool is_vtable(address value);
/// The mangled name of the class whose vtable a value points into; empty if it is no such value, or has no
/// RTTI.
std::string_view class_of_vtable(address value);

} // namespace kernelc::detail
