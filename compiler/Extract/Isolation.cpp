#include "Extract/Isolation.h"

#include "Analysis/NamedMembers.h"
#include "Extract/Failure.h"
#include "Extract/StackChecks.h"
#include "IR/IRHelpers.h"
#include "IR/Primitives.h"
#include "Unit/Mangling.h"

#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace kernelc {

/// libstdc++ holds the type information of `int`, `const char*` and the like. Only its name is ever read.
static void defineFundamentalTypeInfo(GlobalVariable &Declared) {
  const std::optional<StringRef> Encoded = describedFundamentalType(Declared.getName());
  if (!Encoded)
    return;
  Module &M = *Declared.getParent();
  IRBuilder<> B(M.getContext());
  Constant *VTable = B.getInt64(symbolKey("_ZTVN10__cxxabiv123__fundamental_type_infoE") + 16);
  Declared.replaceInitializer(ConstantStruct::getAnon({VTable, B.CreateGlobalString(*Encoded, "", 0, &M)}));
  Declared.setConstant(true);
}

static void isolate(GlobalVariable &V) {
  if (V.isDeclaration())
    defineFundamentalTypeInfo(V);
  if (!V.isConstant() && !V.isThreadLocal())
    V.setInitializer(nullptr);
  V.setLinkage(V.hasInitializer() ? GlobalValue::InternalLinkage : GlobalValue::ExternalLinkage);
  V.clearMetadata();
  if (V.hasAttribute(SharedAttribute))
    V.setAlignment(std::max(V.getAlign().valueOrOne(), Align(16))); // Allows wide accesses.
}

static void isolate(Function &F) {
  if (F.isIntrinsic())
    return;
  for (StringRef Name :
       {"target-cpu", "target-features", "tune-cpu", "min-legal-vector-width", "frame-pointer",
        "stack-protector-buffer-size", "denormal-fp-math", "denormal-fp-math-f32", "no-builtins"})
    F.removeFnAttr(Name);
  for (Attribute::AttrKind Kind :
       {Attribute::UWTable, Attribute::Convergent, Attribute::AllocSize, Attribute::NoBuiltin})
    F.removeFnAttr(Kind);
  F.setDoesNotThrow();
  F.setCallingConv(CallingConv::C);
  if (F.isDeclaration()) {
    F.setLinkage(GlobalValue::ExternalLinkage);
    describePrimitive(F);
    return;
  }
  F.setLinkage(GlobalValue::InternalLinkage);
  // Any helper may hold a barrier, which must not be duplicated. The optimiser clears this where it can.
  F.setConvergent();
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I)) {
      Call->setCallingConv(CallingConv::C);
      Call->removeFnAttr(Attribute::Convergent);
      if (Call->isMustTailCall())
        Call->setTailCall(false);
    }
}

/// A body has no source of its own, but code inlined into it keeps its positions only if it has a scope.
static void giveScope(Function &Body, const KernelFacts &Kernel) {
  Module &M = *Body.getParent();
  const auto *Call = cast<CallInst>(Body.back().getTerminator()->getPrevNode());
  const DISubprogram *Called = cast<Function>(Call->getCalledOperand())->getSubprogram();
  if (!Called)
    return;
  DIBuilder Builder(M, true, Called->getUnit());
  DIFile *File = Called->getFile();
  DISubprogram *Scope =
      Builder.createFunction(File, Kernel.Name, "", File, Called->getLine(),
                             Builder.createSubroutineType(Builder.getOrCreateTypeArray({})),
                             Called->getLine(), DINode::FlagArtificial, DISubprogram::SPFlagDefinition);
  Body.setSubprogram(Scope);
  for (Instruction &I : instructions(Body))
    I.setDebugLoc(DILocation::get(M.getContext(), 0, 0, Scope));
  Builder.finalizeSubprogram(Scope);
}

void isolateDeviceCode(Module &M, const UnitFacts &Facts, const LiveCode &Live) {
  for (GlobalObject &Symbol : M.global_objects()) {
    Symbol.setComdat(nullptr);
    Symbol.setSection("");
    Symbol.setVisibility(GlobalValue::DefaultVisibility);
    auto *F = dyn_cast<Function>(&Symbol);
    if (F && !Live.Symbols.contains(F) && F->getName() != "__kernelc_vtable_load")
      F->deleteBody();
    else if (F)
      isolate(*F);
    else if (auto *V = dyn_cast<GlobalVariable>(&Symbol))
      isolate(*V);
  }
  for (const KernelFacts &Kernel : Facts.Kernels) {
    Function &Body = *M.getFunction(Kernel.Body);
    Body.setLinkage(GlobalValue::ExternalLinkage);
    giveScope(Body, Kernel);
    gatherNamedMembers(Body);
    // These let the optimiser read a by-value argument in place.
    Argument &Block = *Body.getArg(0);
    Block.addAttr(Attribute::NoAlias);
    Block.addAttr(Attribute::ReadOnly);
    Block.addAttr(Attribute::getWithAlignment(M.getContext(), Align(Kernel.Arguments.Align)));
    Body.addDereferenceableParamAttr(0, Kernel.Arguments.Size);
  }
  Function *Fail = M.getFunction(FailFunction);
  const bool IsChecked = any_of(M, [](const Function &F) { return F.hasFnAttribute(CheckedAttribute); });
  if (Fail && (IsChecked || mayOutgrowStack(M)))
    Fail->setLinkage(GlobalValue::ExternalLinkage);
  dropUnused(M);
}

} // namespace kernelc
