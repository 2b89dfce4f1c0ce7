#pragma once

#include "cuda/ptx/lexer.hpp"

#include <array>

namespace kernelc::detail::cuda::ptx {

/// Whether the code can see what another kernel or the host writes while it runs, as it must to wait for
/// them.
inline bool may_poll(std::string_view text) {
  return any_token(text, [](std::string_view word) {
    const auto has = [&](std::string_view part) { return word.find(part) != std::string_view::npos; };
    static constexpr std::array fresh_loads{".volatile", ".relaxed", ".acquire", ".cv", ".cg"};
    return (word.starts_with("atom.") ||
            (word.starts_with("ld.") && std::ranges::any_of(fresh_loads, has))) &&
           !has(".shared");
  });
}

} // namespace kernelc::detail::cuda::ptx
