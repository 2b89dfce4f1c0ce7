// Facts about a kernel that stand in its program's table of host symbols, each under a key that follows from
// the kernel's own.
#pragma once

#include "format/types.hpp"

namespace kernelc::detail::format {

/// Present if the kernel was declared `__global__`.
constexpr symbol_key cuda_kernel_mark(symbol_key kernel) { return kernel ^ 0x6375646100000000; }

} // namespace kernelc::detail::format
