#pragma once

#include "Support/Options.h"

namespace kernelc {

/// Plans the build with Clang's driver and runs it: compile jobs by kernelc, a device link before the host's.
/// `Replaced` is the compiler that the arguments were meant for, if another: its libraries are used, and the
/// options that only GCC knows are dropped. Returns the exit status.
int runClangDriver(std::vector<std::string> Arguments, Options Opts,
                   const std::optional<std::string> &Replaced);

} // namespace kernelc
