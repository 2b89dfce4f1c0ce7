#pragma once

namespace kernelc {

/// Prints what kernelc and its programs need, what was found, and the remedy for the rest. Returns the exit
/// status: zero if kernels can be compiled.
int runDoctor();

} // namespace kernelc
