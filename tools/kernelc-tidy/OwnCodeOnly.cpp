// A plugin that keeps clang-tidy out of system headers.
//
// clang-tidy reports nothing there, but its naming check and its map of parents still visit every
// declaration. That takes most of its time, and reads the whole of a precompiled header. Both honour the
// AST's traversal scope, which this plugin narrows before the checks run.
#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

using namespace clang;

namespace {

class ScopeNarrower : public ASTConsumer {
  void HandleTranslationUnit(ASTContext &Context) override {
    std::vector<Decl *> Own;
    // This leaves out what was precompiled, so a precompiled header must hold system headers only.
    for (Decl *Declared : Context.getTranslationUnitDecl()->noload_decls())
      if (!Context.getSourceManager().isInSystemHeader(Declared->getLocation()))
        Own.push_back(Declared);
    Context.setTraversalScope(Own);
  }
};

class OwnCodeOnly : public PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &, StringRef) override {
    return std::make_unique<ScopeNarrower>();
  }
  bool ParseArgs(const CompilerInstance &, const std::vector<std::string> &) override { return true; }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

const FrontendPluginRegistry::Add<OwnCodeOnly> Registered("own-code-only", "Skips system headers");

} // namespace
