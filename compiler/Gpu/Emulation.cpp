// Address spaces stay as they are, since x86 takes all of NVPTX's for one.
#include "Gpu/Emulation.h"

#include "Gpu/GpuPrimitives.h"
#include "IR/IRHelpers.h"
#include "IR/Primitives.h"
#include "Support/Assert.h"
#include "Unit/Unit.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace kernelc {

static Value *emitPrimitive(IRBuilderBase &B, Primitive Which, Type *Result,
                            ArrayRef<Value *> Arguments = {}) {
  CallInst *Call = emitCall(B, symbolOf(Which), Result, Arguments);
  describePrimitive(*Call->getCalledFunction());
  return Call;
}

/// What stands for a call of NVVM's or of assembly; null for any other call.
static Value *emitEquivalent(CallInst &Call) {
  IRBuilder<> B(&Call);
  // Users' PTX never gets here, so this is the copy with which unrolling hides an index.
  if (Call.isInlineAsm()) {
    KERNELC_ASSERT(Call.arg_size() == 1 && Call.getType() == Call.getArgOperand(0)->getType());
    return Call.getArgOperand(0);
  }
  const Intrinsic::ID Id = Call.getIntrinsicID();
  if (const auto *Register = find(specialRegisters(), Id); Register != specialRegisters().end())
    return emitPrimitive(B, Primitive::special, B.getInt32Ty(),
                         B.getInt32(Register - specialRegisters().begin()));
  if (Id == Intrinsic::nvvm_barrier_cta_sync_aligned_all)
    return emitPrimitive(B, Primitive::sync_threads, B.getVoidTy());
  if (Id == Intrinsic::nvvm_isspacep_local)
    return B.getFalse();
  KERNELC_ASSERT(!(Id && Intrinsic::isTargetIntrinsic(Id)) && "a pass made NVVM code that is not emulated");
  return nullptr;
}

static void restoreShared(GlobalVariable &V) {
  if (!V.isDeclaration()) {
    auto *Plain = new GlobalVariable(*V.getParent(), V.getValueType(), false, GlobalValue::ExternalLinkage,
                                     nullptr, "shared");
    Plain->setAlignment(V.getAlign());
    Plain->addAttribute(SharedAttribute);
    V.replaceAllUsesWith(ConstantExpr::getAddrSpaceCast(Plain, V.getType()));
    return;
  }
  convertUsersOfConstantsToInstructions({&V});
  DenseMap<Function *, Value *> Addresses;
  for (Use &U : make_early_inc_range(V.uses())) {
    Function *F = cast<Instruction>(U.getUser())->getFunction();
    if (!Addresses.contains(F)) {
      IRBuilder<> B(F->getContext());
      B.SetInsertPointPastAllocas(F);
      Addresses[F] =
          B.CreateAddrSpaceCast(emitPrimitive(B, Primitive::dynamic_shared, B.getPtrTy()), V.getType());
    }
    U.set(Addresses[F]);
  }
}

void restorePrimitives(Module &M) {
  for (Function &F : M)
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      if (I.isAtomic())
        setAtomicSyncScopeID(&I, SyncScope::System);
      if (Value *Equivalent = isa<CallInst>(I) ? emitEquivalent(cast<CallInst>(I)) : nullptr) {
        I.replaceAllUsesWith(Equivalent);
        I.eraseFromParent();
      }
    }
  for (GlobalVariable *V : to_vector(make_pointer_range(M.globals())))
    if (V->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED)
      restoreShared(*V);
  dropUnused(M);
}

void addUnpacker(Module &M, const format::entry &Entry, const Twine &Name) {
  Function &Callee = *M.getFunction(Entry.symbol);
  Callee.setCallingConv(CallingConv::C);
  Callee.setLinkage(GlobalValue::InternalLinkage);

  SmallVector<std::uint32_t> Positions;
  for (const format::input &Input : Entry.inputs)
    Positions.push_back(Input.position);
  if (Entry.block_address_position != format::no_offset)
    Positions.push_back(Entry.block_address_position);
  if (Entry.transform.extent == format::launch_extent::grid_x)
    Positions.push_back(Entry.extent_position());

  IRBuilder<> B(M.getContext());
  Function *Unpacker = Function::Create(FunctionType::get(B.getVoidTy(), B.getPtrTy(), false),
                                        GlobalValue::ExternalLinkage, Name, M);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Unpacker));
  SmallVector<Value *> Arguments;
  KERNELC_ASSERT(Positions.size() == Callee.arg_size());
  for (auto [Parameter, Position] : zip(Callee.args(), Positions)) {
    Value *Address = B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Unpacker->getArg(0), Position);
    Arguments.push_back(Parameter.hasByValAttr() ? Address : B.CreateLoad(Parameter.getType(), Address));
    Parameter.removeAttr(Attribute::ByVal);
  }
  B.CreateCall(&Callee, Arguments);
  B.CreateRetVoid();
}

} // namespace kernelc
