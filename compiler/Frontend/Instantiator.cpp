#include "Frontend/Instantiator.h"

#include "clang/AST/DeclTemplate.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Sema/Sema.h"
#include "llvm/ADT/SetVector.h"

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

/// Adds the types of its members or, for a class of the standard library, those of its elements.
static void addParts(const CXXRecordDecl &Class, llvm::SetVector<QualType> &Types) {
  if (!Class.isInStdNamespace()) {
    for (const CXXBaseSpecifier &Base : Class.bases())
      Types.insert(Base.getType());
    for (const FieldDecl *Field : Class.fields())
      Types.insert(Field->getType());
  } else if (const auto *Instance = dyn_cast<ClassTemplateSpecializationDecl>(&Class)) {
    for (const TemplateArgument &Given : Instance->getTemplateArgs().asArray())
      for (const TemplateArgument &Argument :
           Given.getKind() == TemplateArgument::Pack ? Given.getPackAsArray() : ArrayRef(Given))
        if (Argument.getKind() == TemplateArgument::Type)
          Types.insert(Argument.getAsType());
  }
}

static bool hasSettledDestructor(const CXXRecordDecl &Class) {
  const CXXDestructorDecl *Destructor = Class.getDestructor();
  return Class.hasTrivialDestructor() ||
         (Destructor &&
          (Destructor->isUsed() || (Destructor->isUserProvided() && !Destructor->isTemplateInstantiation())));
}

bool Instantiator::isInstantiatedThroughout(QualType Type) const {
  llvm::SetVector<QualType> Types;
  Types.insert(Type);
  for (std::size_t Next = 0; Next < Types.size(); ++Next) {
    const clang::Type *Part = Types[Next]->getBaseElementTypeUnsafe();
    if (Part->isPointerOrReferenceType())
      Types.insert(Part->getPointeeType());
    const CXXRecordDecl *Class = Part->getAsCXXRecordDecl();
    if (!Class)
      continue;
    if (!Class->isInStdNamespace()) {
      Class = Class->getDefinition();
      if (!Class || !hasSettledDestructor(*Class) || (Class->isDynamicClass() && !usesVTable(*Class)))
        return false;
    }
    addParts(*Class, Types);
  }
  return true;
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
