// Remembers what the parser tells the host's code generator, so that the device's can be told the same.
#pragma once

#include "clang/Sema/SemaConsumer.h"

#include <functional>
#include <vector>

namespace kernelc {

class ParseLog : public clang::SemaConsumer {
public:
  /// Tells `Target` all that has happened, and from then on all that happens: generating code can read more
  /// declarations from a precompiled header. Null stops that.
  void replayInto(clang::ASTConsumer *Target);

  bool HandleTopLevelDecl(clang::DeclGroupRef Group) override;
  void HandleInlineFunctionDefinition(clang::FunctionDecl *D) override;
  void HandleTagDeclDefinition(clang::TagDecl *D) override;
  void HandleTagDeclRequiredDefinition(const clang::TagDecl *D) override;
  void HandleCXXStaticMemberVarInstantiation(clang::VarDecl *D) override;
  void HandleVTable(clang::CXXRecordDecl *D) override;

  // What traits are generated for. Instantiations made later add to these, so walk them by index.
  std::vector<const clang::FunctionDecl *> Kernels;
  std::vector<const clang::FunctionDecl *> Algorithms;
  /// The user's specialisations of templates that other files may know by a declaration alone.
  std::vector<const clang::FunctionDecl *> Exported;
  std::vector<const clang::VarDecl *> Variables;            ///< The user's, of static storage.
  std::vector<const clang::CXXRecordDecl *> DynamicClasses; ///< Those that are not abstract.
  std::vector<const clang::CXXMethodDecl *> Subscripts;     ///< Each `operator[]` that was instantiated.
  /// Functions with the name of those through which a `std::function` or a `std::any` manages its contents.
  std::vector<const clang::CXXMethodDecl *> Managers;

private:
  void note(const clang::Decl &D);
  void record(std::function<void(clang::ASTConsumer &)> Event);

  std::vector<std::function<void(clang::ASTConsumer &)>> Events;
  clang::ASTConsumer *Listener = nullptr;
};

} // namespace kernelc
