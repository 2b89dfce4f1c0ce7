#pragma once

#include "Host/HostAdditions.h"
#include "Support/Options.h"
#include "Unit/Unit.h"

#include <optional>

namespace clang {
class CodeGenerator;
class CompilerInstance;
} // namespace clang

namespace kernelc {

class ParseLog;

/// Makes the unit of a parsed file, and lists in `Additions` the kernels and symbols that the host must
/// provide. Returns nothing after reporting errors.
std::optional<Unit> buildUnit(clang::CompilerInstance &CI, const Options &Opts, ParseLog &Log,
                              clang::CodeGenerator &Host, llvm::LLVMContext &Context,
                              HostAdditions &Additions);

} // namespace kernelc
