#include "Gpu/GpuPrimitives.h"

#include "Gpu/PtxStatements.h"
#include "IR/IRHelpers.h"
#include "IR/Primitives.h"
#include "Portable/SharedAlignment.h"
#include "Unit/Unit.h"

#include "kernelc/detail/abi.hpp"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace kernelc {

ArrayRef<Intrinsic::ID> specialRegisters() {
  static constexpr Intrinsic::ID Registers[] = {Intrinsic::nvvm_read_ptx_sreg_tid_x,
                                                Intrinsic::nvvm_read_ptx_sreg_tid_y,
                                                Intrinsic::nvvm_read_ptx_sreg_tid_z,
                                                Intrinsic::nvvm_read_ptx_sreg_ctaid_x,
                                                Intrinsic::nvvm_read_ptx_sreg_ctaid_y,
                                                Intrinsic::nvvm_read_ptx_sreg_ctaid_z,
                                                Intrinsic::nvvm_read_ptx_sreg_ntid_x,
                                                Intrinsic::nvvm_read_ptx_sreg_ntid_y,
                                                Intrinsic::nvvm_read_ptx_sreg_ntid_z,
                                                Intrinsic::nvvm_read_ptx_sreg_nctaid_x,
                                                Intrinsic::nvvm_read_ptx_sreg_nctaid_y,
                                                Intrinsic::nvvm_read_ptx_sreg_nctaid_z,
                                                Intrinsic::nvvm_read_ptx_sreg_dynamic_smem_size};
  static_assert(std::size(Registers) == detail::special_count);
  return Registers;
}

static Value *readSpecial(IRBuilderBase &B, int Which) {
  return B.CreateIntrinsic(specialRegisters()[Which], {});
}

/// `Make(Selector)`. The headers' selectors are constants; any other gets all `Count` results and picks one.
static Value *choose(IRBuilderBase &B, Value *Selector, int Count, function_ref<Value *(int)> Make) {
  if (const auto *Known = dyn_cast<ConstantInt>(Selector))
    return Make(static_cast<int>(Known->getLimitedValue(Count - 1)));
  Value *Result = Make(0);
  for (int I = 1; I < Count; ++I) {
    Value *Option = Make(I);
    Result = B.CreateSelect(B.CreateICmpEQ(Selector, B.getInt32(I)), Option, Result);
  }
  return Result;
}

static Value *emitShuffle(IRBuilderBase &B, CallInst &Call) {
  static constexpr Intrinsic::ID Modes[] = {
      Intrinsic::nvvm_shfl_sync_idx_i32, Intrinsic::nvvm_shfl_sync_up_i32, Intrinsic::nvvm_shfl_sync_down_i32,
      Intrinsic::nvvm_shfl_sync_bfly_i32};
  Value *Width = Call.arg_size() > 4 ? Call.getArgOperand(4) : B.getInt32(32);
  // The instruction takes the bits of a lane that stay fixed, and below those the last lane that it may read.
  Value *Fixed = B.CreateShl(B.CreateSub(B.getInt32(32), Width), 8);
  return choose(B, Call.getArgOperand(0), std::size(Modes), [&](int Mode) {
    Value *Limits = B.CreateOr(Fixed, Mode == detail::shuffle_mode_up ? 0 : 31);
    return B.CreateIntrinsic(Modes[Mode],
                             {Call.getArgOperand(1), Call.getArgOperand(2), Call.getArgOperand(3), Limits});
  });
}

static Value *emitReduction(IRBuilderBase &B, CallInst &Call) {
  static constexpr Intrinsic::ID Operations[] = {
      Intrinsic::nvvm_redux_sync_add,  Intrinsic::nvvm_redux_sync_and, Intrinsic::nvvm_redux_sync_or,
      Intrinsic::nvvm_redux_sync_xor,  Intrinsic::nvvm_redux_sync_min, Intrinsic::nvvm_redux_sync_max,
      Intrinsic::nvvm_redux_sync_umin, Intrinsic::nvvm_redux_sync_umax};
  return choose(B, Call.getArgOperand(0), std::size(Operations), [&](int Operation) {
    return B.CreateIntrinsic(Operations[Operation], {Call.getArgOperand(2), Call.getArgOperand(1)});
  });
}

static Value *emitFence(IRBuilderBase &B, CallInst &Call) {
  static constexpr Intrinsic::ID Scopes[] = {Intrinsic::nvvm_membar_cta, Intrinsic::nvvm_membar_gl,
                                             Intrinsic::nvvm_membar_sys};
  const auto *Scope = dyn_cast<ConstantInt>(Call.getArgOperand(0));
  return B.CreateIntrinsic(Scopes[Scope ? Scope->getLimitedValue(detail::fence_scope_system)
                                        : std::uint64_t{detail::fence_scope_system}],
                           {});
}

static Constant *makeShared(Module &M, Type *Content, Align Alignment, bool IsDynamic) {
  auto *V = new GlobalVariable(M, Content, false,
                               IsDynamic ? GlobalValue::ExternalLinkage : GlobalValue::InternalLinkage,
                               IsDynamic ? nullptr : UndefValue::get(Content),
                               IsDynamic ? "__kernelc_dynamic_memory" : "__kernelc_shared", nullptr,
                               GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_SHARED);
  V->setAlignment(Alignment);
  return ConstantExpr::getAddrSpaceCast(V, PointerType::getUnqual(M.getContext()));
}

static Value *emitPrimitive(Primitive Which, IRBuilderBase &B, CallInst &Call, Constant *DynamicShared) {
  const SmallVector<Value *> Arguments(Call.args());
  switch (Which) {
  case Primitive::special:
    return choose(B, Arguments[0], detail::special_count,
                  [&](int Register) { return readSpecial(B, Register); });
  case Primitive::dynamic_shared:
    return DynamicShared;
  case Primitive::sync_threads:
    return B.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all, {B.getInt32(0)});
  case Primitive::sync_warp:
    return B.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, Arguments);
  case Primitive::ballot:
    return B.CreateIntrinsic(Intrinsic::nvvm_vote_ballot_sync, Arguments);
  case Primitive::shuffle:
  case Primitive::shuffle_within:
    return emitShuffle(B, Call);
  case Primitive::match:
    return B.CreateIntrinsic(Intrinsic::nvvm_match_any_sync_i32, Arguments);
  case Primitive::active_mask:
    return B.CreateIntrinsic(Intrinsic::nvvm_activemask, {});
  case Primitive::reduce:
    return emitReduction(B, Call);
  case Primitive::sync_count:
    return B.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_red_popc_aligned_all, {B.getInt32(0), Arguments[0]});
  case Primitive::fence:
    return emitFence(B, Call);
  case Primitive::exit:
    return B.CreateIntrinsic(Intrinsic::nvvm_exit, {});
  case Primitive::on_gpu:
  case Primitive::architecture:
  case Primitive::has_warpgroups:
  case Primitive::global_id:
  case Primitive::sync_grid:
  case Primitive::in_scope:
  case Primitive::copy:
  case Primitive::commit_copies:
  case Primitive::wait_for_copies:
  case Primitive::prefetch:
  case Primitive::where:
  case Primitive::unsupported:
    break;
  }
  reportFatalInternalError("another pass replaces " + symbolOf(Which));
}

void lowerGpuPrimitives(Module &M, bool IsEmulated) {
  Type *Byte = Type::getInt8Ty(M.getContext());
  Constant *Dynamic = makeShared(M, ArrayType::get(Byte, 0), dynamicSharedAlignment(M), /*IsDynamic=*/true);
  for (const Primitive Which : primitivesIn(M)) {
    const bool IsSeenByTuning =
        is_contained({Primitive::special, Primitive::dynamic_shared, Primitive::sync_threads}, Which);
    const bool IsReplacedLater =
        is_contained({Primitive::global_id, Primitive::sync_grid, Primitive::copy, Primitive::commit_copies,
                      Primitive::wait_for_copies, Primitive::prefetch},
                     Which);
    if (IsEmulated ? IsSeenByTuning : !IsReplacedLater)
      replacePrimitive(
          M, Which, [&](IRBuilderBase &B, CallInst &Call) { return emitPrimitive(Which, B, Call, Dynamic); });
  }
  if (!IsEmulated)
    lowerPtxStatements(M);
  for (const Function &F : M)
    if (F.getIntrinsicID() == Intrinsic::prefetch)
      replaceCalls(M, F.getName(), [](IRBuilderBase &, CallInst &) { return nullptr; });

  for (GlobalVariable *V : to_vector(make_pointer_range(M.globals()))) {
    if (!V->hasAttribute(SharedAttribute))
      continue;
    const std::uint64_t Size =
        std::max<std::uint64_t>(M.getDataLayout().getTypeAllocSize(V->getValueType()), 1);
    V->replaceAllUsesWith(
        makeShared(M, ArrayType::get(Byte, Size), V->getAlign().valueOrOne(), /*IsDynamic=*/false));
    V->eraseFromParent();
  }
}

void lowerGlobalId(Function &F, bool FitsInInt) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Call = dyn_cast<CallInst>(&I);
    if (!Call || Call->getCalledOperand()->getName() != symbolOf(Primitive::global_id))
      continue;
    IRBuilder<> B(Call);
    auto Read = [&](int Which) {
      return B.CreateZExt(readSpecial(B, Which), B.getIntNTy(FitsInInt ? 32 : 64));
    };
    Value *Block = Read(detail::special_block);
    Value *Start = B.CreateMul(Block, Read(detail::special_block_dim), "", true, true);
    Value *Id = B.CreateAdd(Start, Read(detail::special_thread), "", true, true);
    Call->replaceAllUsesWith(B.CreateZExt(Id, B.getInt64Ty(), "", /*IsNonNeg=*/true));
    Call->eraseFromParent();
  }
}

} // namespace kernelc
