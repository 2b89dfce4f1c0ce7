// Inline PTX, before a GPU's passes turn it into LLVM's inline assembly. A statement is a call of a declared
// function, whose attribute holds the statement's form:
//
//     %r = call {float, float, i32} @kernelc.ptx(ptr @text, float %x, float %y, i64 %address, i64 4)
//     declare ... "kernelc-ptx"="a,+2,=,i,n"
//
// The form is the effect, and then the role of each operand that the text can name, with a length if it is a
// vector. The call takes the text and all that the operands read, and returns all that they write.
#pragma once

#include "kernelc/detail/ptx_form.hpp"

#include "llvm/IR/IRBuilder.h"

namespace kernelc {

using PtxRole = detail::ptx_role;
using PtxEffect = detail::ptx_effect;

/// On a call of inline assembly that has `PtxEffect::writes_block_memory`.
inline constexpr llvm::StringLiteral WritesBlockMemoryAttribute = "kernelc-writes-block-memory";

struct PtxOperand {
  PtxRole Role = PtxRole::input;
  unsigned Length = 0; ///< 0 unless it is a vector.

  unsigned registers() const { return std::max(Length, 1U); }
  bool isRead() const { return Role != PtxRole::result; }
  bool isWritten() const { return Role == PtxRole::result || Role == PtxRole::in_out; }
};

struct PtxForm {
  PtxEffect Effect = PtxEffect::any;
  llvm::SmallVector<PtxOperand> Operands;
};

/// The form of a function that has `InlinePtxAttribute`.
PtxForm ptxFormOf(const llvm::Function &F);

/// The types of the registers that such a function writes.
llvm::SmallVector<llvm::Type *> writtenTypesOf(const llvm::Function &F);

/// Emits a statement, and returns the values that it writes.
llvm::SmallVector<llvm::Value *> createInlinePtx(llvm::IRBuilderBase &B, llvm::Value *Text,
                                                 const PtxForm &Form, llvm::ArrayRef<llvm::Value *> Read,
                                                 llvm::ArrayRef<llvm::Type *> Written);

/// Replaces the calls of an instance of `detail::ptx_statement`, which pass their operands by address.
void replacePtxStatements(llvm::Function &Instance);

/// Splits the text at each `%N`, and turns `%%` into `%`.
void parsePtxText(llvm::StringRef Text, llvm::function_ref<void(char)> OnCharacter,
                  llvm::function_ref<void(unsigned)> OnOperand);

} // namespace kernelc
