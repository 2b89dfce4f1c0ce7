#pragma once

#include "Support/Options.h"

#include "llvm/IR/Module.h"

namespace kernelc {

/// Runs the NVPTX back end on a copy of `M`.
llvm::Expected<std::string> emitPtx(const llvm::Module &M, const Architecture &Target);

} // namespace kernelc
