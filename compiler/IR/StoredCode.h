// A unit's IR, in the form that an object keeps for later releases.
#pragma once

#include "Unit/Unit.h"

namespace kernelc {

/// The bitcode of the current version. `M` means the same afterwards. `UnitId` is its `UnitFacts::Id`.
std::string storeCode(llvm::Module &M, llvm::StringRef UnitId);

/// The IR of a unit of any version, as today's front end would have made it.
llvm::Expected<std::unique_ptr<llvm::Module>> loadCode(const StoredUnit &Stored, llvm::LLVMContext &Context);

} // namespace kernelc
