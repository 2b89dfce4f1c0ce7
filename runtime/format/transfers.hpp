// What an access makes a launch copy. A launch applies these rules to its arguments' memory, and `--report`
// to their types, so the two agree wherever the arguments do not overlap.
#pragma once

#include "format/module.hpp"

#include <algorithm>
#include <cstdint>

namespace kernelc::detail::format {

/// Whether the access is used for more than loads and stores through the pointer itself.
inline bool follows_pointers(const access& use) { return use.deep_reads || use.deep_writes || use.escapes; }

/// If so, what it points to goes up.
inline bool reads_target(const access& use) { return use.reads || follows_pointers(use); }

/// If so, what it points to goes up, and comes back as `comes_back` says.
inline bool writes_target(const access& use) { return use.writes || use.stores; }

/// Of memory that the kernel may write. The compiler may have lost track of a pointer, but const data changes
/// only by a store that is known to go there, or in its `mutable` members.
inline bool comes_back(bool is_const, bool is_stored_to, bool has_mutable) {
  return !is_const || is_stored_to || has_mutable;
}

/// Whether some entry takes parameters from where the access points, or the kernel finds another access
/// there. The general entry loads those, so for it the target goes up as well.
inline bool is_loaded_by_general_entry(const compiled_kernel& code, std::uint32_t position) {
  const auto takes_inputs = [&](const entry& each) {
    return std::ranges::find(each.inputs, position, &input::source) != each.inputs.end();
  };
  return std::ranges::any_of(code.entries, takes_inputs) ||
         std::ranges::find(code.accesses, position, &access::parent) != code.accesses.end();
}

} // namespace kernelc::detail::format
