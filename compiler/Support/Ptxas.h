// NVIDIA's assembler, which is optional.
#pragma once

#include "Support/Options.h"

namespace kernelc {

struct Assembled {
  std::string Cubin;
  std::string Log; ///< What `ptxas -v` printed.
};

llvm::Expected<Assembled> runPtxas(llvm::StringRef Ptxas, llvm::StringRef Ptx, const Architecture &Target);

} // namespace kernelc
