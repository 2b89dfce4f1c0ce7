// The error for members that cannot travel. It lists them all, so that a port needs one round of changes.
#pragma once

#include "marshal/path.hpp"

#include <span>
#include <string>

namespace kernelc::detail {

inline constexpr const char* freed_memory_problem = "points to device memory that has been freed";

/// What is wrong with a type of the kind `refused`, and the remedy.
std::string refusal_of(const type_table& type);

/// Throws a `marshal_error`. Of the same member of many objects, it names the first.
[[noreturn]] void refuse_strays(const object_graph& graph, const path_finder& paths,
                                std::span<const stray> strays, bool is_resident);

} // namespace kernelc::detail
