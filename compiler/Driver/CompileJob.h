#pragma once

#include <string>
#include <vector>

namespace kernelc {

/// Does what `clang -cc1 Arguments...` does, with kernels. Returns the exit status.
int runCompileJob(std::vector<std::string> Arguments);

} // namespace kernelc
