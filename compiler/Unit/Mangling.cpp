#include "Unit/Mangling.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"

#include <utility>

using namespace llvm;

namespace kernelc {

constexpr StringLiteral TypeInfoCode = "_ZTI";

SymbolKind kindOfSymbol(StringRef Symbol) {
  static constexpr std::pair<StringLiteral, SymbolKind> Codes[] = {{"_ZTV", SymbolKind::VTable},
                                                                   {"_ZTC", SymbolKind::VTable},
                                                                   {TypeInfoCode, SymbolKind::TypeInfo},
                                                                   {"_ZTW", SymbolKind::ThreadLocalAccessor},
                                                                   {"_ZTH", SymbolKind::ThreadLocalAccessor},
                                                                   {"_Z", SymbolKind::OtherMangled}};
  for (auto [Code, Kind] : Codes)
    if (Symbol.starts_with(Code))
      return Kind;
  return SymbolKind::Plain;
}

bool isClassTable(StringRef Symbol) { return Symbol.starts_with("_ZT"); }

std::string guardOf(StringRef Symbol) { return ("_ZGV" + Symbol.substr(2)).str(); }

/// `Namespace` is encoded: its length and its name, or `S` for `std` and the abbreviations within it.
static bool isInNamespace(StringRef Symbol, StringRef Namespace) {
  if (!Symbol.consume_front("_Z"))
    return false;
  // A class's tables, a nested name, and a const member function.
  for (StringRef Code : {"TV", "TT", "TI", "TS", "TC", "N", "K"})
    Symbol.consume_front(Code);
  return Symbol.starts_with(Namespace);
}

bool isLibrarySymbol(StringRef Symbol) {
  return isInNamespace(Symbol, "S") || isInNamespace(Symbol, "9__gnu_cxx") ||
         isInNamespace(Symbol, "10__cxxabiv1");
}

bool isEigenSymbol(StringRef Symbol) { return isInNamespace(Symbol, "5Eigen"); }

bool isRuntimeSymbol(StringRef Symbol) { return isInNamespace(Symbol, "7kernelc"); }

bool isOldStringMember(StringRef Symbol) {
  // The new class is in an inline namespace, so these two abbreviations do not apply to it.
  return (Symbol.consume_front("_ZNK") || Symbol.consume_front("_ZN")) &&
         (Symbol.starts_with("Ss") || Symbol.starts_with("Sb"));
}

StringRef originalSymbol(StringRef Symbol) { return Symbol.split('.').first; }

std::string spellSymbol(StringRef Symbol) { return demangle(originalSymbol(Symbol)); }

SmallVector<std::string> identifiersOf(StringRef Symbol) {
  const std::string Spelled = spellSymbol(Symbol);
  SmallVector<StringRef> Words;
  SplitString(Spelled, Words, " :,<>()[]*&~");
  return SmallVector<std::string>(Words.begin(), Words.end());
}

std::string spellDescribedType(StringRef Symbol) {
  const std::string Spelled = spellSymbol(Symbol);
  StringRef Type = Spelled;
  Type.consume_front("typeinfo for ");
  return Type.str();
}

std::optional<StringRef> describedFundamentalType(StringRef Symbol) {
  if (!Symbol.consume_front(TypeInfoCode))
    return std::nullopt;
  // `P` is a pointer and `K` is const. A fundamental type has one or two letters; a class starts with a
  // digit.
  const StringRef Innermost = Symbol.ltrim("PK");
  return Innermost.size() > 2 || isDigit(Innermost.front()) ? std::nullopt : std::optional(Symbol);
}

} // namespace kernelc
