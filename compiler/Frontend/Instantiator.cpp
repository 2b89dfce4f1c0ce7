#include "Frontend/Instantiator.h"

#include "clang/AST/DeclTemplate.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Sema/Sema.h"

using namespace clang;

namespace kernelc {

template <class T> static T *lookUp(const DeclContext *Scope, StringRef Name) {
  return Scope ? Scope->lookup(&Scope->getParentASTContext().Idents.get(Name)).find_first<T>() : nullptr;
}

static const NamespaceDecl *findLibrary(const Sema &S) {
  return lookUp<NamespaceDecl>(S.Context.getTranslationUnitDecl(), "kernelc");
}

static SourceLocation endOfFile(const Sema &S) {
  return S.SourceMgr.getLocForEndOfFile(S.SourceMgr.getMainFileID());
}

// Sema forgets the file's scope at its end, and then crashes when an instantiation declares a builtin or an
// implicit member. The parser still holds that scope.
Instantiator::Instantiator(Sema &S) : S(S), SavedScope(std::exchange(S.TUScope, S.getCurScope())) {}

Instantiator::~Instantiator() { S.TUScope = SavedScope; }

bool Instantiator::complete(QualType Type) { return S.isCompleteType(endOfFile(S), Type); }

bool Instantiator::hasTrait(const CXXRecordDecl &Class) {
  if (lookUp<NamedDecl>(&Class, "__to_gpu__"))
    return true;
  auto *Marshal = lookUp<ClassTemplateDecl>(findLibrary(S), "marshal");
  if (!Marshal)
    return false;
  SmallVector<ClassTemplatePartialSpecializationDecl *> Partial;
  Marshal->getPartialSpecializations(Partial);
  const TemplateArgument Argument(S.Context.getCanonicalTagType(&Class));
  void *Position = nullptr;
  ClassTemplateSpecializationDecl *Found = Marshal->findSpecialization(Argument, Position);
  if (!Found && !Partial.empty()) {
    Found = ClassTemplateSpecializationDecl::Create(
        S.Context, Marshal->getTemplatedDecl()->getTagKind(), Marshal->getDeclContext(),
        Marshal->getBeginLoc(), Marshal->getLocation(), Marshal, Argument, false, nullptr);
    Marshal->AddSpecialization(Found, Position);
  }
  return Found && complete(S.Context.getCanonicalTagType(Found));
}

FunctionTemplateDecl *Instantiator::findHook(StringRef Name) const {
  return lookUp<FunctionTemplateDecl>(lookUp<NamespaceDecl>(findLibrary(S), "detail"), Name);
}

FunctionDecl *Instantiator::instantiateHook(StringRef Name, QualType Type) {
  FunctionTemplateDecl *Hook = findHook(Name);
  if (!Hook)
    return nullptr;
  const auto *Arguments = TemplateArgumentList::CreateCopy(S.Context, TemplateArgument(Type));
  FunctionDecl *Function = S.InstantiateFunctionDeclaration(Hook, Arguments, endOfFile(S));
  if (Function)
    use(*Function);
  return Function;
}

void Instantiator::use(FunctionDecl &Function) { S.MarkFunctionReferenced(endOfFile(S), &Function); }

void Instantiator::useVTable(const CXXRecordDecl &Class) {
  S.MarkVTableUsed(Class.getLocation(), const_cast<CXXRecordDecl *>(&Class), /*DefinitionRequired=*/true);
}

bool Instantiator::usesVTable(const CXXRecordDecl &Class) const {
  return S.VTablesUsed.contains(const_cast<CXXRecordDecl *>(Class.getCanonicalDecl()));
}

void Instantiator::flush() {
  do
    S.PerformPendingInstantiations();
  while (S.DefineUsedVTables());
}

} // namespace kernelc
