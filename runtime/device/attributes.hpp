// The names and numbers of CUDA's device attributes, which both devices answer to.
#pragma once

#include <string>
#include <string_view>

namespace kernelc::detail {

// NOLINTBEGIN(readability-identifier-naming)
enum class attribute {
#define X(name, number) name = (number),
#include "device/attributes.def"
#undef X
};
// NOLINTEND(readability-identifier-naming)

/// `name` is in either case, with or without `CU_DEVICE_ATTRIBUTE_`. Throws `error` if it is unknown.
int attribute_number(std::string_view name);
/// For messages: `10 (WARP_SIZE)`, or only the number if it has no known name.
std::string describe_attribute(int number);

} // namespace kernelc::detail
