// The JIT compiler may fuse a multiplication and an addition that do not say how they round, and which ones
// it fuses changes when it unrolls a loop or drops a branch. `-ffast-math` and inline PTX give such
// instructions.
#pragma once

#include "cuda/ptx/lexer.hpp"

#include <string>

namespace kernelc::detail::cuda::ptx {

inline bool lacks_rounding(std::string_view word) {
  const auto has = [&](std::string_view part) { return word.find(part) != std::string_view::npos; };
  return (word.starts_with("add.") || word.starts_with("sub.") || word.starts_with("mul.")) &&
         (has(".f16") || has(".bf16") || has(".f32") || has(".f64")) && !has(".r");
}

/// Has each of them round to the nearest value, as they do when they are not fused.
inline std::string pin_rounding(std::string_view text) {
  std::string result;
  const char* copied = text.data();
  lexer tokens(text);
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (!lacks_rounding(token))
      continue;
    const char* modifiers = token.data() + token.find('.');
    result.append(copied, modifiers).append(".rn");
    copied = modifiers;
  }
  return result.append(copied, end_of(text));
}

} // namespace kernelc::detail::cuda::ptx
