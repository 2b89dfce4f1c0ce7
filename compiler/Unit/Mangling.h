// The only code that looks inside a symbol. The Itanium C++ ABI encodes in each one what kind of thing it
// names, and in which scope. For what Clang makes without a declaration, such as a vtable, nothing else says
// so. Every other fact about a symbol is an attribute, or a table's entry under its whole name.
#pragma once

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <optional>
#include <string>

namespace kernelc {

enum class SymbolKind : std::uint8_t {
  Plain, ///< Not mangled: a name from C, or one that Clang or kernelc made up.
  VTable,
  TypeInfo,
  ThreadLocalAccessor,
  OtherMangled,
};

SymbolKind kindOfSymbol(llvm::StringRef Symbol);

/// Whether a variable is one of the tables that Clang makes for a class: a vtable, a `type_info` and their
/// parts.
bool isClassTable(llvm::StringRef Symbol);

/// The symbol of the flag that says whether this static variable has been initialised.
std::string guardOf(llvm::StringRef Symbol);

/// Whether the symbol is in one of the C++ library's namespaces.
bool isLibrarySymbol(llvm::StringRef Symbol);

/// Whether the symbol is in the namespace `kernelc`.
bool isRuntimeSymbol(llvm::StringRef Symbol);

/// Whether the symbol is in the namespace `Eigen`.
bool isEigenSymbol(llvm::StringRef Symbol);

/// Whether the symbol is a member of `std::basic_string` in libstdc++'s old ABI.
bool isOldStringMember(llvm::StringRef Symbol);

/// Without the ending that makes an internal symbol unique in a program.
llvm::StringRef originalSymbol(llvm::StringRef Symbol);

/// As the source would write it.
std::string spellSymbol(llvm::StringRef Symbol);

/// The identifiers in the symbol's spelling: its name, its scopes and the types of its parameters.
llvm::SmallVector<std::string> identifiersOf(llvm::StringRef Symbol);

/// The type that a `TypeInfo` symbol describes, as the source would write it.
std::string spellDescribedType(llvm::StringRef Symbol);

/// The type's encoding, if the symbol is the `TypeInfo` of a fundamental type or of a pointer to one.
std::optional<llvm::StringRef> describedFundamentalType(llvm::StringRef Symbol);

} // namespace kernelc
