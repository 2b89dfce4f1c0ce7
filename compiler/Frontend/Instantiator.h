// Asks Sema, after the file has been parsed, for the instantiations that traits need.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace clang {
class CXXRecordDecl;
class FunctionDecl;
class FunctionTemplateDecl;
class QualType;
class Scope;
class Sema;
} // namespace clang

namespace kernelc {

class Instantiator {
public:
  explicit Instantiator(clang::Sema &S);
  Instantiator(const Instantiator &) = delete;
  Instantiator &operator=(const Instantiator &) = delete;
  ~Instantiator();

  /// Instantiates the type if it needs that; returns whether it is complete.
  bool complete(clang::QualType Type);

  /// Whether the class declares `__to_gpu__` itself, or `kernelc::marshal` is specialised for it.
  bool hasTrait(const clang::CXXRecordDecl &Class);

  /// The template `kernelc::detail::Name`, if kernelc's header was included.
  clang::FunctionTemplateDecl *findHook(llvm::StringRef Name) const;

  /// `kernelc::detail::Name<Type>`, if kernelc's header was included.
  clang::FunctionDecl *instantiateHook(llvm::StringRef Name, clang::QualType Type);

  /// Whether the file itself has instantiated all that describing the type needs: the classes that it
  /// reaches, their destructors and their virtual functions. Otherwise describing it could be an error in
  /// valid code.
  bool isInstantiatedThroughout(clang::QualType Type) const;

  void use(clang::FunctionDecl &Function);
  void useVTable(const clang::CXXRecordDecl &Class);
  bool usesVTable(const clang::CXXRecordDecl &Class) const;

  /// Defines all that was asked for, which hands it to the code generators.
  void flush();

private:
  clang::Sema &S;
  clang::Scope *SavedScope;
};

} // namespace kernelc
