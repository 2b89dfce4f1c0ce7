#pragma once

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace kernelc {

/// The stand-in on the device for a control block of the host's.
inline constexpr llvm::StringLiteral HostOwnerVTable = "_ZTVN7kernelc6detail10host_ownerE";

/// Links what `M` needs of the device support library. Its definitions win over the program's own, such as a
/// replaced `operator new`.
llvm::Error linkSupportLibrary(llvm::Module &M);

/// Drops what describes the host's build, which would keep two modules from linking.
void dropModuleFlags(llvm::Module &M);

} // namespace kernelc
