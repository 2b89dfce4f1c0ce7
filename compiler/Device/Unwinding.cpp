#include "Device/Unwinding.h"

#include "Device/IRHelpers.h"
#include "Unit/Unit.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace kernelc {

/// Where `std::exception` lies in the class that `TypeInfo` describes, following the Itanium ABI's records.
static std::optional<std::int64_t> findExceptionBase(const Value *TypeInfo) {
  const auto *Record = dyn_cast<GlobalVariable>(TypeInfo);
  if (Record && Record->getName() == "_ZTISt9exception")
    return 0;
  if (!Record || !Record->hasInitializer())
    return std::nullopt;
  const Constant *Fields = Record->getInitializer();
  if (Fields->getNumOperands() == 3)
    return findExceptionBase(Fields->getOperand(2));
  for (unsigned I = 4; I + 1 < Fields->getNumOperands(); I += 2) {
    const auto *Flags = dyn_cast<ConstantInt>(Fields->getOperand(I + 1));
    const bool IsVirtual = !Flags || (Flags->getSExtValue() & 1);
    if (std::optional<std::int64_t> Inner =
            IsVirtual ? std::nullopt : findExceptionBase(Fields->getOperand(I)))
      return (Flags->getSExtValue() >> 8) + *Inner;
  }
  return std::nullopt;
}

static void emitThrow(IRBuilderBase &B, CallInst &Throw) {
  const Value *TypeInfo = Throw.getArgOperand(1);
  if (TypeInfo->getName() == "_ZTIPKc") { // A `const char*` is its own message.
    emitCall(B, "__kernelc_fail", B.getVoidTy(), B.CreateLoad(B.getPtrTy(), Throw.getArgOperand(0)));
    return;
  }
  const std::optional<std::int64_t> Base = findExceptionBase(TypeInfo);
  Value *Exception =
      Base ? B.CreatePtrAdd(Throw.getArgOperand(0), B.getInt64(*Base)) : Constant::getNullValue(B.getPtrTy());
  const std::string Described = demangle(TypeInfo->getName().split('.').first);
  StringRef Name = Described;
  Name.consume_front("typeinfo for ");
  emitCall(B, "__kernelc_throw", B.getVoidTy(), {Exception, B.CreateGlobalString(Name)});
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
  } else if (Name == "llvm.trap" || Name == "llvm.debugtrap") {
    emitCall(B, "__kernelc_fail", B.getVoidTy(), B.CreateGlobalString("trap"));
  } else if (Name == "llvm.ubsantrap") { // With sanitizers off, only -ftrapv makes these.
    emitCall(B, "__kernelc_fail", B.getVoidTy(), B.CreateGlobalString("signed integer overflow (-ftrapv)"));
  } else if (Callee.hasFnAttribute(InlinePtxAttribute)) {
    Value *OnCpu = B.CreateNot(emitCall(B, "__kernelc_on_gpu", B.getInt1Ty()));
    B.SetInsertPoint(SplitBlockAndInsertIfThen(OnCpu, Call.getIterator(), /*Unreachable=*/true));
    emitCall(B, "__kernelc_fail", B.getVoidTy(),
             B.CreateGlobalString("inline PTX runs only on a CUDA device"));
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
    emitUnsupported(B, "coroutines are not supported in device code");
    B.CreateUnreachable();
    F.setSubprogram(Scope);
    return;
  }
  for (BasicBlock &Block : F)
    if (auto *Invoke = dyn_cast<InvokeInst>(Block.getTerminator()))
      changeToCall(Invoke);
  EliminateUnreachableBlocks(F);
  F.setPersonalityFn(nullptr);

  for (Instruction *I : to_vector(make_pointer_range(instructions(F))))
    if (auto *Call = dyn_cast<CallInst>(I);
        Call && Call->getCalledFunction() && rewriteCall(*Call, *Call->getCalledFunction()))
      Call->eraseFromParent();
}

} // namespace kernelc
