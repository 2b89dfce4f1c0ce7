// PTX instructions in C++ code.
#pragma once

#include <kernelc/error.hpp>
#include <kernelc/intrinsics.hpp>

#include <string>
#include <type_traits>

namespace kernelc {
namespace detail {

/// The compiler replaces each call in device code; this body is the host's.
template <class Result, class... Operands>
Result inline_ptx(const char* text, Operands...) {
  static_assert((std::is_scalar_v<Operands> && ... && (std::is_scalar_v<Result> || std::is_void_v<Result>)),
                "kernelc: the operands and the result of inline PTX must be numbers or pointers");
  throw error(std::string("inline PTX was reached on the host; test on_gpu() first: ") + text);
}

} // namespace detail

/// `inline_ptx<Result>("text", operands...)` puts `text`, a constant, into the kernel. `%0` is the result and
/// `%1` the first operand; a `void` result takes no number. Reaching it on the CPU device is a
/// `kernel_error`.
using detail::inline_ptx;

} // namespace kernelc
