// Under `--stdpar`, a call whose kernel cannot be compiled is no error: the kernel is left out, and the call
// runs on the host when it finds that it has none.
#pragma once

#include "Pipeline/Compilation.h"

namespace kernelc {

/// Removes those kernels, and adds a warning for each of their calls.
void leaveCallsToHost(Compilation &C, Code &K);

} // namespace kernelc
