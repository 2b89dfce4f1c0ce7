// Generates traits: turns Clang's types and record layouts into the tables of format/types.hpp.
#pragma once

#include "Unit/Unit.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Mangle.h"

#include <functional>
#include <optional>

namespace kernelc {

class Instantiator;

class TypeDescriber {
public:
  /// `Export` makes the host emit a function, and returns the key under which the runtime finds it.
  using Exporter = std::function<format::symbol_key(const clang::FunctionDecl &)>;

  /// `MayBeTracked` is false if the program is known to be linked without --track-memory.
  TypeDescriber(clang::ASTContext &Ctx, Instantiator &Sema, Exporter Export, TypeTables &Tables,
                bool MayBeTracked);

  format::type_id describe(clang::QualType Type);

  /// Describes a class that may be met behind a pointer to a base, but for its vtable.
  ClassFacts describeClass(const clang::CXXRecordDecl &Class);

  /// Whether the class is, or derives from, a dynamic class that has been described.
  bool derivesFromDescribed(const clang::CXXRecordDecl &Class) const;

  /// Describes a `std::function` or a `std::any` that has this manager, if it is one. Until such a type has
  /// been described, no kernel of this file takes one, and so what is not safe to describe is left out.
  std::optional<format::type_id> describeManaged(const clang::CXXMethodDecl &Manager);

  std::string identity(clang::QualType Type);
  std::string spell(clang::QualType Type) const;

private:
  /// A class's layout differs as a base: its virtual bases then belong to the derived class.
  enum class Role : std::uint8_t { Complete, Base };
  struct Member {
    std::uint64_t Offset = 0;
    clang::QualType Type;
  };

  format::type_id describe(clang::QualType Type, Role As);
  format::type_id add(format::type Type, std::string Identity = {});
  void fill(format::type &Out, std::string &Identity, clang::QualType Type, Role As);
  void fillClass(format::type &Out, std::string &Identity, const clang::CXXRecordDecl &Class, Role As);
  void addBases(format::type &Out, const clang::CXXRecordDecl &Class, Role As);
  void addMembers(format::type &Out, const clang::CXXRecordDecl &Class);
  format::type_id describeMember(const clang::FieldDecl &Field, bool HasTrait);
  void setElement(format::type &Out, format::type_kind Kind, clang::QualType Element);
  void setReference(format::type &Out, clang::QualType Target);
  void collapseIfPlain(format::type &Out) const;
  format::symbol_key hook(llvm::StringRef Name, clang::QualType Type);
  static void refuse(format::type &Out, std::string Reason);

  // In LibraryTypes.cpp, the compiler's one place that knows libstdc++'s private names.
  bool fillLibraryClass(format::type &Out, std::string &Identity, const clang::CXXRecordDecl &Class);
  bool fillSequence(format::type &Out, const clang::ClassTemplateSpecializationDecl &Class);
  bool fillAssociative(format::type &Out, std::string &Identity,
                       const clang::ClassTemplateSpecializationDecl &Class);
  bool fillChoice(format::type &Out, const clang::ClassTemplateSpecializationDecl &Class);
  bool fillOwner(format::type &Out, const clang::ClassTemplateSpecializationDecl &Class);
  void fillErased(format::type &Out, std::string &Identity, const clang::CXXRecordDecl &Class);
  bool fillControlBlock(format::type &Out, const clang::ClassTemplateSpecializationDecl &Class);
  bool setAllocator(format::type &Out, clang::QualType Allocator);
  void setNode(format::type &Out, std::uint64_t Links, std::uint64_t Trailer) const;
  Member findMember(const clang::CXXRecordDecl &Class, llvm::StringRef Name) const;

  clang::ASTContext &Ctx;
  Instantiator &Sema;
  Exporter Export;
  TypeTables &Tables;
  bool MayBeTracked;
  bool HasErasedTypes = false;
  std::unique_ptr<clang::MangleContext> Mangler;
  llvm::DenseMap<std::pair<const clang::Type *, unsigned>, format::type_id> Known;
};

/// Whether this is one of the classes in which a `std::shared_ptr` keeps its counts and its deleter.
bool isControlBlock(const clang::CXXRecordDecl &Class);

} // namespace kernelc
