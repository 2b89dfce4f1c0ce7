#pragma once

#include "interpose/replace.hpp"

namespace kernelc::interpose {

/// A number for the code that is allocating. `site` is where the allocator returns to. In the program itself,
/// the callers above it count too, since a wrapper such as `xmalloc` serves all kinds of code.
address call_path(const void* site) noexcept;

} // namespace kernelc::interpose
