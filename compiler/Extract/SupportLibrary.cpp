#include "Extract/SupportLibrary.h"

#include "Extract/EigenScratch.h"
#include "Extract/Failure.h"
#include "Extract/LibraryCalls.h"
#include "Support/DiagnosticTable.h"
#include "Support/Installation.h"
#include "Unit/Unit.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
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

/// The resolver that Clang writes for a multiversioned function ends with the default. Any other choice is
/// made at load time, so it becomes a declaration, which is reported if a kernel reaches it.
static Constant *defaultVersionOf(GlobalIFunc &Chosen) {
  const Function *Resolver = Chosen.getResolverFunction();
  if (Resolver && !Resolver->isDeclaration() && Resolver->hasFnAttribute(VersionResolverAttribute))
    if (const auto *Last = dyn_cast<ReturnInst>(Resolver->back().getTerminator()))
      return cast<Constant>(Last->getReturnValue());
  auto *Type = dyn_cast<FunctionType>(Chosen.getValueType());
  Function *Unknown = Function::Create(Type ? Type : FunctionType::get(Chosen.getType(), false),
                                       GlobalValue::ExternalLinkage, "", Chosen.getParent());
  Unknown->takeName(&Chosen);
  return Unknown;
}

/// Later passes add calls of the first two. The last brings the vtable of `host_owner` with it. The library's
/// other functions are linked only where the program names them.
constexpr StringLiteral AlwaysLinked[] = {FailFunction, "__kernelc_throw", "__kernelc_host_owner"};

Error linkSupportLibrary(Module &M) {
  const std::string Path = installedPath("lib/kernelc/support.bc");
  SMDiagnostic Problem;
  std::unique_ptr<Module> Library = getLazyIRFileModule(Path, Problem, M.getContext());
  if (!Library)
    return createStringError(diag::UnreadableSupportLibrary(Path, Problem.getMessage()));
  if (Error E = Library->materializeMetadata())
    return E;
  dropModuleFlags(*Library);
  dropModuleFlags(M);
  normalizeLibraryCalls(M);
  moveEigenScratchToHeap(M);
  Library->setTargetTriple(M.getTargetTriple());

  for (GlobalValue &Symbol : Library->global_values()) {
    if (Symbol.isDeclaration() || !Symbol.hasExternalLinkage())
      continue;
    // A file that does not include a function's header may give its name to a variable.
    if (isa<Function>(Symbol) && M.getNamedGlobal(Symbol.getName())) {
      Symbol.setLinkage(GlobalValue::InternalLinkage);
      continue;
    }
    dropDefinition(M.getNamedValue(Symbol.getName()));
    if (auto *F = dyn_cast<Function>(&Symbol); F && is_contained(AlwaysLinked, F->getName()))
      M.getOrInsertFunction(F->getName(), F->getFunctionType());
  }
  // The C library's headers define these inline, on top of files.
  for (StringRef Name : {"putchar", "printf"})
    dropDefinition(M.getNamedValue(Name));

  if (Linker::linkModules(M, std::move(Library), Linker::LinkOnlyNeeded))
    return createStringError(diag::CannotLinkSupportLibrary(Path));
  for (GlobalAlias &Alias : make_early_inc_range(M.aliases())) {
    Alias.replaceAllUsesWith(Alias.getAliasee());
    Alias.eraseFromParent();
  }
  for (GlobalIFunc &Chosen : make_early_inc_range(M.ifuncs())) {
    Chosen.replaceAllUsesWith(defaultVersionOf(Chosen));
    Chosen.eraseFromParent();
  }
  return Error::success();
}

} // namespace kernelc
