#include "Extract/Unwinding.h"

#include "Extract/Failure.h"
#include "Extract/ThreadLocals.h"
#include "IR/IRHelpers.h"
#include "IR/Primitives.h"
#include "Support/DiagnosticTable.h"
#include "Unit/Mangling.h"
#include "Unit/Unit.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace kernelc {

/// Finds `std::exception` among the bases of the class that `TypeInfo` describes, following the Itanium ABI's
/// records. `Path` gets the offset and flags of each step, the last one first.
static bool findExceptionBase(const Value *TypeInfo, SmallVectorImpl<std::int64_t> &Path) {
  const auto *Record = dyn_cast<GlobalVariable>(TypeInfo);
  if (Record && Record->getName() == "_ZTISt9exception")
    return true;
  if (!Record || !Record->hasInitializer())
    return false;
  const Constant *Fields = Record->getInitializer();
  if (Fields->getNumOperands() == 3)
    return findExceptionBase(Fields->getOperand(2), Path);
  for (unsigned I = 4; I + 1 < Fields->getNumOperands(); I += 2)
    if (const auto *Step = dyn_cast<ConstantInt>(Fields->getOperand(I + 1));
        Step && findExceptionBase(Fields->getOperand(I), Path)) {
      Path.push_back(Step->getSExtValue());
      return true;
    }
  return false;
}

/// The object's `std::exception`, or null.
static Value *emitExceptionBase(IRBuilderBase &B, Value *Object, const Value *TypeInfo) {
  SmallVector<std::int64_t> Path;
  if (!findExceptionBase(TypeInfo, Path))
    return Constant::getNullValue(B.getPtrTy());
  for (const std::int64_t Step : reverse(Path)) {
    Value *Offset = B.getInt64(Step >> 8);
    if (const bool IsVirtual = Step & 1; IsVirtual) {
      Value *Slot = B.CreatePtrAdd(B.CreateLoad(B.getPtrTy(), Object), Offset);
      Offset = B.CreatePtrToInt(emitCall(B, "__kernelc_vtable_load", B.getPtrTy(), Slot), B.getInt64Ty());
    }
    Object = B.CreatePtrAdd(Object, Offset);
  }
  return Object;
}

static void emitThrow(IRBuilderBase &B, CallInst &Throw) {
  const Value *TypeInfo = Throw.getArgOperand(1);
  if (TypeInfo->getName() == "_ZTIPKc") { // A `const char*` is its own message.
    emitCall(B, FailFunction, B.getVoidTy(), B.CreateLoad(B.getPtrTy(), Throw.getArgOperand(0)));
    return;
  }
  Value *Exception = emitExceptionBase(B, Throw.getArgOperand(0), TypeInfo);
  const std::string Name = spellDescribedType(TypeInfo->getName());
  emitCall(B, "__kernelc_throw", B.getVoidTy(), {Exception, B.CreateGlobalString(Name)});
}

/// A breakpoint or an invalid instruction, with which libraries stop at a failed assertion.
static bool isTrapAssembly(const CallInst &Call) {
  const auto *Assembly = dyn_cast<InlineAsm>(Call.getCalledOperand());
  return Assembly && Call.getType()->isVoidTy() &&
         is_contained({"int3", "int $$3", "int $$0x3", "int $$0x03", "ud2"},
                      Assembly->getAsmString().trim(" \t\n;"));
}

/// Returns whether the call is now dead.
static bool rewriteCall(CallInst &Call, const Function &Callee) {
  IRBuilder<> B(&Call);
  const StringRef Name = Callee.getName();
  if (Name == "__cxa_allocate_exception" && isa<Constant>(Call.getArgOperand(0))) {
    B.SetInsertPointPastAllocas(Call.getFunction());
    AllocaInst *Object = B.CreateAlloca(B.getInt8Ty(), Call.getArgOperand(0));
    Object->setAlignment(Align(16));
    Call.replaceAllUsesWith(Object);
  } else if (Name == "__cxa_throw") {
    emitThrow(B, Call);
  } else if (Name == "__cxa_atexit") {
    Call.replaceAllUsesWith(Constant::getNullValue(Call.getType()));
  } else if (Name == "__cxa_thread_atexit") {
    return markThreadExitCall(Call);
  } else if (Name == "llvm.trap" || Name == "llvm.debugtrap") {
    emitFailure(B, "trap");
  } else if (Name == "llvm.ubsantrap") { // With sanitizers off, only -ftrapv makes these.
    emitFailure(B, "signed integer overflow (-ftrapv)");
  } else if (Callee.hasFnAttribute(InlinePtxAttribute)) {
    CallInst *OnGpu = emitCall(B, symbolOf(Primitive::on_gpu), B.getInt1Ty());
    // As on Clang's calls, so that the source's own test makes this one dead.
    OnGpu->addRetAttr(Attribute::ZExt);
    Value *OnCpu = B.CreateNot(OnGpu);
    B.SetInsertPoint(SplitBlockAndInsertIfThen(OnCpu, Call.getIterator(), /*Unreachable=*/true));
    emitFailure(B, "inline PTX runs only on a CUDA device");
    return false;
  } else {
    return false;
  }
  return true;
}

void removeUnwinding(Function &F) {
  if (F.isPresplitCoroutine()) {
    DISubprogram *Scope = F.getSubprogram();
    F.dropAllReferences();
    F.removeFnAttr(Attribute::PresplitCoroutine);
    IRBuilder<> B(BasicBlock::Create(F.getContext(), "", &F));
    emitUnsupported(B, diag::Coroutine());
    B.CreateUnreachable();
    F.setSubprogram(Scope);
    return;
  }
  for (BasicBlock &Block : F)
    if (auto *Invoke = dyn_cast<InvokeInst>(Block.getTerminator()))
      changeToCall(Invoke);
  EliminateUnreachableBlocks(F);
  F.setPersonalityFn(nullptr);

  for (Instruction *I : to_vector(make_pointer_range(instructions(F)))) {
    auto *Call = dyn_cast<CallInst>(I);
    if (Call && isTrapAssembly(*Call))
      Call->setCalledFunction(Intrinsic::getOrInsertDeclaration(F.getParent(), Intrinsic::trap));
    if (Call && Call->getCalledFunction() && rewriteCall(*Call, *Call->getCalledFunction()))
      Call->eraseFromParent();
  }
}

} // namespace kernelc
