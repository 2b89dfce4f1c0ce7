#include "Frontend/ParseLog.h"

#include "Frontend/Attributes.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclFriend.h"
#include "clang/AST/DeclGroup.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace kernelc {

static bool isUsers(const Decl &D) {
  return !D.getASTContext().getSourceManager().isInSystemHeader(D.getLocation());
}

static bool isExported(const FunctionDecl &Function) {
  const TemplateSpecializationKind Kind = Function.getTemplateSpecializationKind();
  if (Kind == TSK_Undeclared || isa<CXXConstructorDecl, CXXDestructorDecl>(Function))
    return false;
  return Kind != TSK_ImplicitInstantiation || findMark(Function, Mark::Kernel);
}

void ParseLog::record(std::function<void(ASTConsumer &)> Event) {
  if (Listener)
    Event(*Listener);
  else
    Events.push_back(std::move(Event));
}

void ParseLog::replayInto(ASTConsumer *Target) {
  Listener = Target;
  for (const auto &Event : std::exchange(Events, {}))
    if (Target)
      Event(*Target);
}

void ParseLog::note(const Decl &D) {
  if (const auto *Function = dyn_cast<FunctionDecl>(&D)) {
    if (!Function->doesThisDeclarationHaveABody() || Function->isTemplated())
      return;
    if (findMark(D, Mark::Kernel))
      Kernels.push_back(Function);
    if (findMark(D, Mark::Algorithm))
      Algorithms.push_back(Function);
    if (Function->getOverloadedOperator() == OO_Subscript)
      Subscripts.push_back(cast<CXXMethodDecl>(Function));
    if (const auto *Method = dyn_cast<CXXMethodDecl>(Function);
        Method && Method->getIdentifier() &&
        llvm::is_contained({"_M_manager", "_S_manage"}, Method->getName()))
      Managers.push_back(Method);
    if (!isUsers(D))
      return;
    if (isExported(*Function))
      Exported.push_back(Function);
  } else if (const auto *Variable = dyn_cast<VarDecl>(&D)) {
    if (Variable->hasGlobalStorage() && !Variable->isTemplated() && isUsers(D) && !findMark(D, Mark::Shared))
      Variables.push_back(Variable);
  } else if (const auto *Friend = dyn_cast<FriendDecl>(&D); Friend && Friend->getFriendDecl()) {
    note(*Friend->getFriendDecl());
  }
  if (const auto *Scope = dyn_cast<DeclContext>(&D); Scope && !Scope->isDependentContext())
    for (const Decl *Inner : Scope->noload_decls())
      note(*Inner);
}

bool ParseLog::HandleTopLevelDecl(DeclGroupRef Group) {
  for (const Decl *D : Group)
    note(*D);
  record([Group](ASTConsumer &C) { C.HandleTopLevelDecl(Group); });
  return true;
}

void ParseLog::HandleInlineFunctionDefinition(FunctionDecl *D) {
  record([D](ASTConsumer &C) { C.HandleInlineFunctionDefinition(D); });
}

void ParseLog::HandleTagDeclDefinition(TagDecl *D) {
  const auto *Class = dyn_cast<CXXRecordDecl>(D);
  if (Class && !Class->isDependentContext() && Class->hasDefinition() && Class->isDynamicClass() &&
      !Class->isAbstract() && !Class->isInvalidDecl())
    DynamicClasses.push_back(Class);
  record([D](ASTConsumer &C) { C.HandleTagDeclDefinition(D); });
}

void ParseLog::HandleTagDeclRequiredDefinition(const TagDecl *D) {
  record([D](ASTConsumer &C) { C.HandleTagDeclRequiredDefinition(D); });
}

void ParseLog::HandleCXXStaticMemberVarInstantiation(VarDecl *D) {
  note(*D);
  record([D](ASTConsumer &C) { C.HandleCXXStaticMemberVarInstantiation(D); });
}

void ParseLog::HandleVTable(CXXRecordDecl *D) {
  record([D](ASTConsumer &C) { C.HandleVTable(D); });
}

} // namespace kernelc
