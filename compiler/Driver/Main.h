#pragma once

namespace kernelc {

/// The `kernelc` command. Returns the exit status.
int runCommand(int Argc, const char *const *Argv);

} // namespace kernelc
