#include "Cpu/HostCode.h"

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

void prepareForHost(Module &M, const BuildFacts &Build, bool IsDebuggable) {
  for (GlobalObject &Symbol : M.global_objects()) {
    // The back end calls memcpy and the like by name, and must get the C library's.
    if (Symbol.hasLocalLinkage() && Symbol.hasName())
      Symbol.setName(Symbol.getName().str() + ".device");
    auto *F = dyn_cast<Function>(&Symbol);
    if (F && !F->isDeclaration())
      setHostAttributes(*F, Build);
    else if (F && !F->isIntrinsic() && !F->hasFnAttribute(SystemAttribute) && IsDebuggable)
      F->setLinkage(GlobalValue::ExternalWeakLinkage); // Only dead code calls it, and it may exist nowhere.
  }
}

} // namespace kernelc
