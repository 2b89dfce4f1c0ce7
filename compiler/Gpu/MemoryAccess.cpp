// Asynchronous copies and cache hints exist only for some kinds of memory, while the source has generic
// pointers. So each becomes a test of its addresses, which the optimiser can usually decide:
//
//     if (from is global && to is shared) cp.async(to, from); else *to = *from;
#include "Gpu/MemoryAccess.h"

#include "IR/PrimitiveCopy.h"
#include "IR/Primitives.h"

#include "kernelc/detail/abi.hpp"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace kernelc {

constexpr unsigned FirstWithAsyncCopies = 80;

/// Copies of 16 bytes can bypass the L1 cache, where they would only be a second copy.
static Intrinsic::ID asyncIntrinsic(const PrimitiveCopy &Copy) {
  using namespace Intrinsic;
  if (Copy.Bytes == 4)
    return Copy.isWhole() ? nvvm_cp_async_ca_shared_global_4 : nvvm_cp_async_ca_shared_global_4_s;
  if (Copy.Bytes == 8)
    return Copy.isWhole() ? nvvm_cp_async_ca_shared_global_8 : nvvm_cp_async_ca_shared_global_8_s;
  return Copy.isWhole() ? nvvm_cp_async_cg_shared_global_16 : nvvm_cp_async_cg_shared_global_16_s;
}

/// The instruction copies only from global to shared memory.
static void emitAsyncCopy(const PrimitiveCopy &Copy, Instruction &At) {
  IRBuilder<> B(&At);
  Value *IsFromGlobal = B.CreateIntrinsic(Intrinsic::nvvm_isspacep_global, Copy.From);
  Value *IsToShared = B.CreateIntrinsic(Intrinsic::nvvm_isspacep_shared, Copy.To);
  Instruction *Async = nullptr;
  Instruction *Plain = nullptr;
  SplitBlockAndInsertIfThenElse(B.CreateAnd(IsFromGlobal, IsToShared), At.getIterator(), &Async, &Plain);
  emitPlainCopy(Copy, Align(Copy.Bytes), *Plain);
  B.SetInsertPoint(Async);
  SmallVector<Value *> Operands = {B.CreateAddrSpaceCast(Copy.To, B.getPtrTy(NVPTXAS::ADDRESS_SPACE_SHARED))};
  Operands.push_back(B.CreateAddrSpaceCast(Copy.From, B.getPtrTy(NVPTXAS::ADDRESS_SPACE_GLOBAL)));
  if (!Copy.isWhole())
    Operands.push_back(Copy.ValidBytes);
  B.CreateIntrinsic(asyncIntrinsic(Copy), Operands);
}

/// Hints apply to global memory alone. Locals and shared memory are never read-only, since the kernel fills
/// them.
///
/// Moves `B` into the branch for global memory. Returns the address as it is there, and the end of the other
/// branch.
static std::pair<Value *, Instruction *> branchIfGlobal(IRBuilderBase &B, Value *Address) {
  Instruction *Global = nullptr;
  Instruction *Elsewhere = nullptr;
  Value *IsGlobal = B.CreateIntrinsic(Intrinsic::nvvm_isspacep_global, Address);
  SplitBlockAndInsertIfThenElse(IsGlobal, B.GetInsertPoint(), &Global, &Elsewhere);
  B.SetInsertPoint(Global);
  return {B.CreateAddrSpaceCast(Address, B.getPtrTy(NVPTXAS::ADDRESS_SPACE_GLOBAL)), Elsewhere};
}

static StringRef cacheOperator(int Mode) {
  switch (Mode & ~detail::copy_mode_hints_store) {
  case detail::copy_mode_l2_only:
    return "cg";
  case detail::copy_mode_streaming:
    return "cs";
  case detail::copy_mode_last_use:
    return "lu";
  case detail::copy_mode_write_through:
    return "wt";
  default:
    return Mode & detail::copy_mode_hints_store ? "wb" : "ca";
  }
}

static bool isStore(const PrimitiveCopy &Copy) { return Copy.Mode & detail::copy_mode_hints_store; }

/// LLVM has no cache operators, so the access is inline PTX, such as `ld.global.cs.v2.b32 {$0, $1}, [$2];`.
/// The other side of the copy is a local, which then lives in registers.
static void emitWithCacheOperator(IRBuilderBase &B, const PrimitiveCopy &Copy, Value *Global) {
  const bool IsStore = isStore(Copy);
  const unsigned Words = divideCeil(Copy.Bytes, 4);
  Type *Word = Copy.valueType()->getScalarType();
  Type *Register = Copy.Bytes < 4 ? B.getInt16Ty() : Word;
  auto WordOf = [&](Value *Local, unsigned Index) {
    return B.CreateConstInBoundsGEP1_32(Word, Local, Index);
  };

  SmallVector<std::string> Names;
  std::string Constraints;
  SmallVector<Value *> Operands;
  for (unsigned Index = 0; Index < Words; ++Index) {
    Names.push_back("$" + std::to_string(Index));
    Constraints += std::string(IsStore ? "" : "=") + (Copy.Bytes < 4 ? "h," : "r,");
    if (IsStore)
      Operands.push_back(B.CreateZExt(B.CreateLoad(Word, WordOf(Copy.From, Index)), Register));
  }
  Operands.push_back(Global);

  const std::string Form = "global." + cacheOperator(Copy.Mode).str() +
                           (Words > 1 ? ".v" + std::to_string(Words) : "") + ".b" +
                           std::to_string(Word->getIntegerBitWidth());
  const std::string Data = Words > 1 ? "{" + join(Names, ", ") + "}" : Names.front();
  const std::string Address = "[$" + std::to_string(Words) + "]";
  const std::string Text =
      IsStore ? "st." + Form + " " + Address + ", " + Data : "ld." + Form + " " + Data + ", " + Address;
  Type *Result = IsStore      ? B.getVoidTy()
                 : Words == 1 ? Register
                              : StructType::get(B.getContext(), SmallVector<Type *>(Words, Register));
  const auto Types = to_vector(map_range(Operands, std::mem_fn(&Value::getType)));
  CallInst *Access = B.CreateCall(
      InlineAsm::get(FunctionType::get(Result, Types, false), Text + ";", Constraints + "l,~{memory}", true),
      Operands);
  Access->setMemoryEffects(MemoryEffects::argMemOnly(IsStore ? ModRefInfo::Mod : ModRefInfo::Ref) |
                           MemoryEffects::inaccessibleMemOnly());
  Access->setDoesNotThrow();
  Access->addFnAttr(Attribute::WillReturn);
  for (unsigned Index = 0; !IsStore && Index < Words; ++Index) {
    Value *Loaded = Words == 1 ? B.CreateTrunc(Access, Word) : B.CreateExtractValue(Access, Index);
    B.CreateStore(Loaded, WordOf(Copy.To, Index));
  }
}

/// The back end reads an invariant address through the read-only cache.
static void emitReadOnlyLoad(IRBuilderBase &B, const PrimitiveCopy &Copy, Value *Global) {
  LoadInst *Load = B.CreateAlignedLoad(Copy.valueType(), Global, Align(Copy.Bytes));
  Load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(B.getContext(), {}));
  B.CreateAlignedStore(Load, Copy.To, Align(Copy.Bytes));
}

static void emitHintedCopy(const PrimitiveCopy &Copy, Instruction &At) {
  IRBuilder<> B(&At);
  const auto [Global, Elsewhere] = branchIfGlobal(B, isStore(Copy) ? Copy.To : Copy.From);
  emitPlainCopy(Copy, Align(Copy.Bytes), *Elsewhere);
  if (Copy.Mode == detail::copy_mode_read_only)
    emitReadOnlyLoad(B, Copy, Global);
  else
    emitWithCacheOperator(B, Copy, Global);
}

/// The driver of CUDA 13.0 crashes while it compiles a prefetch of a constant null pointer. Members of a null
/// object lie close to that, and no memory does.
constexpr std::int64_t LowestPrefetched = std::int64_t{1} << 32;

/// The back end has this instruction only from PTX 8.0 on, though it is much older.
static Value *emitPrefetch(IRBuilderBase &B, CallInst &Call) {
  Value *Address = Call.getArgOperand(0);
  Value *MayBeValid =
      B.CreateICmpSGE(B.CreatePtrToInt(Address, B.getInt64Ty()), B.getInt64(LowestPrefetched));
  B.SetInsertPoint(SplitBlockAndInsertIfThen(MayBeValid, &Call, /*Unreachable=*/false));
  Value *Global = branchIfGlobal(B, Address).first;
  FunctionType *Signature = FunctionType::get(B.getVoidTy(), Global->getType(), false);
  CallInst *Hint = B.CreateCall(InlineAsm::get(Signature, "prefetch.global.L2 [$0];", "l", true), Global);
  Hint->setOnlyAccessesInaccessibleMemory();
  return Hint;
}

void lowerMemoryAccess(Module &M, unsigned Architecture) {
  const bool HasAsyncCopies = Architecture >= FirstWithAsyncCopies;
  replacePrimitive(M, Primitive::copy, [&](IRBuilderBase &, CallInst &Call) {
    const PrimitiveCopy Copy = *asPrimitiveCopy(Call);
    if (Copy.Mode == detail::copy_mode_async ? !HasAsyncCopies : Architecture == 0)
      emitPlainCopy(Copy, Align(Copy.Bytes), Call);
    else if (Copy.Mode == detail::copy_mode_async)
      emitAsyncCopy(Copy, Call);
    else
      emitHintedCopy(Copy, Call);
    return nullptr;
  });
  replacePrimitive(M, Primitive::commit_copies, [&](IRBuilderBase &B, CallInst &) {
    return HasAsyncCopies ? B.CreateIntrinsic(Intrinsic::nvvm_cp_async_commit_group, {}) : nullptr;
  });
  replacePrimitive(M, Primitive::wait_for_copies, [&](IRBuilderBase &B, CallInst &Call) {
    return HasAsyncCopies ? B.CreateIntrinsic(Intrinsic::nvvm_cp_async_wait_group, Call.getArgOperand(0))
                          : nullptr;
  });
  replacePrimitive(M, Primitive::prefetch, [&](IRBuilderBase &B, CallInst &Call) {
    return Architecture != 0 ? emitPrefetch(B, Call) : nullptr;
  });
}

} // namespace kernelc
