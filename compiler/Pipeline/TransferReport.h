// The part of `--report` that says what a launch copies.
#pragma once

#include "format/module.hpp"

#include <string>
#include <vector>

namespace kernelc {

namespace format = detail::format;

/// For a launch through the kernel's first entry, whose arguments lie on the host and do not overlap: "to the
/// device only; x[]".
std::string describeTransfers(const std::vector<format::type> &Types, const format::compiled_kernel &Code,
                              const format::parameter &Parameter);

} // namespace kernelc
