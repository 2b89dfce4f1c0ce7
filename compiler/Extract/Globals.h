#pragma once

#include "Unit/Unit.h"

#include "llvm/ADT/StringSet.h"

namespace kernelc {

/// Which of the runtime's own globals a kernel uses.
struct Services {
  bool CanFail = false;
  bool Allocates = false;
  bool PrintsErrors = false;
};

/// Gives each kernel a slot in its argument block for every global that it uses, and for the failure record
/// and the heap. A global travels like a reference argument, unless it is a constant that is not among
/// `WithIdentity`. `M` is the unit's IR or a less optimised copy of it; slots that a kernel already has are
/// used again. Returns what each kernel uses.
std::vector<Services> bindGlobals(llvm::Module &M, UnitFacts &Facts, const llvm::StringSet<> &WithIdentity);

} // namespace kernelc
