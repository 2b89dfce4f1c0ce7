#pragma once

#include "Support/Options.h"

namespace clang {
class CompilerInstance;
}

namespace kernelc {

/// Runs the job that `CI` describes, adding device code if it generates code from C++. Returns success.
bool runFrontend(clang::CompilerInstance &CI, const Options &Opts);

} // namespace kernelc
