// The body of a module in each version of the format. A released version's file never changes what it reads:
// when the structures in module.hpp change, it converts.
#pragma once

#include "format/module.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace kernelc::detail::format {

// Each returns nothing if the bytes cannot be parsed.
std::optional<module> read_version_1(std::string_view body);
std::optional<module> read_version_2(std::string_view body);

std::string write_version_2(const module& value);

} // namespace kernelc::detail::format
