#include "Cpu/HostCode.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace kernelc {

static void setHostAttributes(Function &F, const BuildFacts &Build) {
  F.setNotConvergent();
  // A fixed processor keeps results independent of -march.
  F.addFnAttr("target-cpu", "x86-64");
  F.addFnAttr("target-features", "+sse2");
  F.setUWTableKind(UWTableKind::Default);
  if (Build.HasDebugInfo || Build.SanitizesAddresses || Build.SanitizesThreads)
    F.addFnAttr("frame-pointer", "all");
  if (Build.SanitizesAddresses)
    F.addFnAttr(Attribute::SanitizeAddress);
  if (Build.SanitizesThreads)
    F.addFnAttr(Attribute::SanitizeThread);
}

/// They were written for a GPU, and Clang would warn, without a line, of each that it cannot obey here.
static void dropUnrollPragmas(Function &F) {
  static constexpr StringRef Pragmas[] = {"llvm.loop.unroll.count", "llvm.loop.unroll.enable",
                                          "llvm.loop.unroll.full"};
  DenseMap<MDNode *, MDNode *> Replacements; // All the latches of a loop must have the same node.
  for (BasicBlock &Block : F)
    if (MDNode *Hints = Block.getTerminator()->getMetadata(LLVMContext::MD_loop)) {
      MDNode *&Kept = Replacements[Hints];
      Kept = Kept ? Kept : makePostTransformationMetadata(F.getContext(), Hints, Pragmas, {});
      Block.getTerminator()->setMetadata(LLVMContext::MD_loop, Kept);
    }
}

void prepareForHost(Module &M, const BuildFacts &Build, bool IsDebuggable) {
  for (GlobalObject &Symbol : M.global_objects()) {
    // The back end calls memcpy and the like by name, and must get the C library's.
    if (Symbol.hasLocalLinkage() && Symbol.hasName())
      Symbol.setName(Symbol.getName().str() + ".device");
    auto *F = dyn_cast<Function>(&Symbol);
    if (F && !F->isDeclaration()) {
      setHostAttributes(*F, Build);
      dropUnrollPragmas(*F);
    } else if (F && !F->isIntrinsic() && !F->hasFnAttribute(SystemAttribute) && IsDebuggable) {
      F->setLinkage(GlobalValue::ExternalWeakLinkage); // Only dead code calls it, and it may exist nowhere.
    }
  }
}

void shieldAddressBitcasts(Function &F) {
  for (Instruction &I : instructions(F)) {
    if (!isa<BitCastInst>(I) || !I.getType()->isIntegerTy(64))
      continue;
    auto *Frozen = new FreezeInst(&I, "", std::next(I.getIterator()));
    Frozen->setDebugLoc(I.getDebugLoc());
    I.replaceUsesWithIf(Frozen, [&](const Use &U) { return U.getUser() != Frozen; });
  }
}

} // namespace kernelc
