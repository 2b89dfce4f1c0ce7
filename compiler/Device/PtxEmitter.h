#pragma once

#include "Support/Options.h"

#include "llvm/IR/Module.h"

namespace kernelc {

/// Runs the NVPTX back end on a copy of `M`.
llvm::Expected<std::string> emitPtx(const llvm::Module &M, const Architecture &Target);

struct Assembled {
  std::string Cubin;
  std::string Log; ///< What `ptxas -v` printed.
};

llvm::Expected<Assembled> runPtxas(llvm::StringRef Ptxas, llvm::StringRef Ptx, const Architecture &Target);

} // namespace kernelc
