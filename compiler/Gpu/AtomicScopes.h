// The scope of an atomic operation, on its way from the source to PTX.
#pragma once

#include "llvm/IR/Module.h"

namespace kernelc {

/// The NVPTX back end's names for two scopes.
inline constexpr llvm::StringLiteral BlockScope = "block";
inline constexpr llvm::StringLiteral DeviceScope = "device";

/// Moves each scope from the primitive `in_scope` to the atomic operations on its result.
void attachAtomicScopes(llvm::Module &M);

/// The scope that the back end must give an atomic operation.
llvm::SyncScope::ID gpuScopeOf(const llvm::Instruction &Atomic);

/// Writes the updates with block or system scope as inline PTX, since the back end would drop their scopes.
void spellOutAtomicScopes(llvm::Module &M, unsigned Architecture);

} // namespace kernelc
