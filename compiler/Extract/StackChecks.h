#pragma once

#include "Unit/Unit.h"

#include "llvm/IR/IRBuilder.h"

namespace kernelc {

/// Stands for a thread's floor, until `bindGlobals` puts `emitStackFloor` in its place.
inline constexpr llvm::StringLiteral StackFloorVariable = "__kernelc_stack_floor";

/// Whether any code recurses, or allocates on the stack at run time.
bool mayOutgrowStack(llvm::Module &M);

/// What the runtime sizes a GPU's stacks from. The driver decides the true frames, so both are estimates.
struct StackEstimate {
  std::uint32_t LevelBytes = 0;  ///< One turn of the largest recursion in the user's code.
  std::uint32_t MarginBytes = 0; ///< How far below its floor a thread can get.
};
/// One for each kernel.
llvm::SmallVector<StackEstimate> estimateStacks(llvm::Module &M, const UnitFacts &Facts);

/// Makes a thread fail before a recursive call or an allocation would take its stack below its floor. Needs
/// `FailFunction`, so the simplifier must not drop that while `mayOutgrowStack` holds.
void insertStackChecks(llvm::Module &M);

/// At the start of a kernel: returns the address of a floor that lies `Bytes`, an `i32`, further down the
/// stack.
llvm::Value *emitStackFloor(llvm::IRBuilderBase &B, llvm::Value *Bytes);

} // namespace kernelc
