#include "Device/SupportLibrary.h"

#include "Device/LibraryCalls.h"
#include "Support/Installation.h"

#include "llvm/IR/Constants.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace kernelc {

void dropModuleFlags(Module &M) {
  for (StringRef Name :
       {"llvm.module.flags", "llvm.ident", "llvm.linker.options", "llvm.dependent-libraries"})
    if (NamedMDNode *Node = M.getNamedMetadata(Name))
      M.eraseNamedMetadata(Node);
  M.addModuleFlag(Module::Warning, "Debug Info Version", DEBUG_METADATA_VERSION);
}

static void dropDefinition(GlobalValue *Symbol) {
  if (auto *F = dyn_cast_or_null<Function>(Symbol)) {
    F->deleteBody();
  } else if (auto *V = dyn_cast_or_null<GlobalVariable>(Symbol)) {
    V->setInitializer(nullptr);
    V->setLinkage(GlobalValue::ExternalLinkage);
  }
}

Error linkSupportLibrary(Module &M) {
  const std::string Path = installedPath("lib/kernelc/support.bc");
  SMDiagnostic Problem;
  std::unique_ptr<Module> Library = getLazyIRFileModule(Path, Problem, M.getContext());
  if (!Library)
    return createStringError("cannot read the device support library '" + Path +
                             "': " + Problem.getMessage());
  if (Error E = Library->materializeMetadata())
    return E;
  dropModuleFlags(*Library);
  dropModuleFlags(M);
  normalizeLibraryCalls(M);
  Library->setTargetTriple(M.getTargetTriple());

  for (GlobalValue &Symbol : Library->global_values()) {
    if (Symbol.isDeclaration() || !Symbol.hasExternalLinkage())
      continue;
    dropDefinition(M.getNamedValue(Symbol.getName()));
    // Later stages add calls of these.
    if (auto *F = dyn_cast<Function>(&Symbol); F && F->getName().starts_with("__kernelc_"))
      M.getOrInsertFunction(F->getName(), F->getFunctionType());
  }
  // The C library's headers define these inline, on top of files.
  for (StringRef Name : {"putchar", "printf"})
    dropDefinition(M.getNamedValue(Name));

  if (Linker::linkModules(M, std::move(Library), Linker::LinkOnlyNeeded))
    return createStringError("cannot link the device support library '" + Path + "'");
  for (GlobalAlias &Alias : make_early_inc_range(M.aliases())) {
    Alias.replaceAllUsesWith(Alias.getAliasee());
    Alias.eraseFromParent();
  }
  return Error::success();
}

} // namespace kernelc
