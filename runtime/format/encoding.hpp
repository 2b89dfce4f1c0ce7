// A module as bytes. The compiler and the runtime both build this folder's sources.
#pragma once

#include "format/module.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kernelc::detail::format {

/// Raised whenever the encoding or anything in abi.hpp changes; `decode` keeps reading every earlier one.
inline constexpr std::uint32_t version = 2;

std::string encode(const module& value);

/// Puts the header before an encoded body, which lets a fuzzer get past the checksum.
std::string seal(std::string_view body, std::uint32_t body_version = version);

/// Returns a module whose every index and offset is in range, or nothing and the cause in `problem`.
std::optional<module> decode(std::string_view bytes, std::string& problem);

} // namespace kernelc::detail::format
