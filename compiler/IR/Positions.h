// From an instruction back to the user's source.
#pragma once

#include "Unit/Unit.h"

#include "llvm/IR/Instruction.h"

namespace kernelc {

struct Frame {
  Location Where;
  std::string Function;
  bool IsUsers = false; ///< Not in a system header or an installed library.
};

/// The calls that were inlined to make `I`, innermost first.
std::vector<Frame> framesOf(const llvm::Instruction &I, const UnitFacts &Facts);

/// Replaces each `__kernelc_where()` by the position of the user's code around it.
void resolvePositions(llvm::Module &M, const UnitFacts &Facts);

/// In unoptimised code, marks library functions that may fail for inlining, so that they report the user's
/// line.
void markLibraryChecks(llvm::Module &M);

} // namespace kernelc
