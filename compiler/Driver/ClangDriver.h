#pragma once

#include "Support/Options.h"

namespace kernelc {

/// Plans the build with Clang's driver and runs it: compile jobs by kernelc, a device link before the host's.
/// `ComesFromGcc` drops the options that only GCC knows. Returns the exit status.
int runClangDriver(std::vector<std::string> Arguments, Options Opts, bool ComesFromGcc);

} // namespace kernelc
