#pragma once

#include "Unit/Unit.h"

#include "llvm/ADT/StringSet.h"

namespace kernelc {

/// The constants for which a copy in the module will not do, because device code could tell it from the
/// host's.
llvm::StringSet<> findConstantsWithIdentity(llvm::Module &M, const UnitFacts &Facts);

} // namespace kernelc
