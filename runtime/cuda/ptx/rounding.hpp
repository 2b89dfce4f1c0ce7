#pragma once

#include "cuda/ptx/lexer.hpp"

namespace kernelc::detail::cuda::ptx {

/// Whether each floating-point addition and multiplication says how it rounds. With `-ffast-math` they do
/// not, and then two entries of a kernel may give different bits.
inline bool fixes_all_rounding(std::string_view text) {
  return !any_token(text, [](std::string_view word) {
    const auto has = [&](std::string_view part) { return word.find(part) != std::string_view::npos; };
    return (word.starts_with("add.") || word.starts_with("sub.") || word.starts_with("mul.")) &&
           (has(".f16") || has(".bf16") || has(".f32") || has(".f64")) && !has(".r");
  });
}

} // namespace kernelc::detail::cuda::ptx
