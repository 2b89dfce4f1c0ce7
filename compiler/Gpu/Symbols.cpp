#include "Gpu/Symbols.h"

#include "Support/Assert.h"
#include "Unit/Mangling.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace kernelc {

constexpr std::size_t LongestStem = 120;

/// The letters and digits of a name, with an underscore for each run of other characters.
static std::string stemOf(StringRef Name) {
  std::string Stem;
  while (!Name.empty() && Stem.size() < LongestStem) {
    // The place of a lambda is "(lambda at PATH:LINE:COLUMN)"; the path would tie the code to one checkout.
    if (Name.consume_front("lambda at ")) {
      Stem += "lambda";
      Name = Name.substr(Name.find(':'));
      continue;
    }
    if (isAlnum(Name.front()))
      Stem += Name.front();
    else if (!Stem.empty() && (Stem.back() != '_' || Name.front() == '_'))
      Stem += '_';
    Name = Name.drop_front();
  }
  return StringRef(Stem).rtrim('_').str();
}

static StringRef withoutNumber(StringRef Symbol) { return Symbol.rtrim("0123456789"); }

static bool isReserved(StringRef Symbol) {
  // The driver's functions, and the assembler's keywords. It also predefines `A7`, though no manual says so.
  static constexpr StringLiteral Names[] = {"vprintf",       "malloc",     "free", "WARP_SZ",
                                            "function_name", "inlined_at", "A7"};
  // With a number, these are LLVM's names for the arguments, results and types of calls.
  static constexpr StringLiteral Numbered[] = {"param", "retval", "func_retval", "prototype_"};
  return is_contained(Names, Symbol) ||
         (isDigit(Symbol.back()) && is_contained(Numbered, withoutNumber(Symbol)));
}

/// LLVM calls the parameters of a function `f` `f_param_0`, `f_param_1` and so on.
static bool looksLikeParameter(StringRef Symbol) {
  return isDigit(Symbol.back()) && withoutNumber(Symbol).ends_with("_param_");
}

std::string makeEntrySymbol(const Module &M, StringRef KernelName, StringRef Suffix) {
  std::string Stem = stemOf(KernelName);
  if (Stem.empty() || isDigit(Stem.front()) || isReserved(Stem))
    Stem = "kernel_" + Stem;
  for (unsigned Number = 1;; ++Number) {
    std::string Symbol = Stem + (Number == 1 ? "" : "_" + std::to_string(Number)) + Suffix.str();
    if (looksLikeParameter(Symbol) || isReserved(Symbol))
      Symbol += '_';
    KERNELC_ASSERT(isAlpha(Symbol.front()) && "only internal names start with an underscore");
    if (!M.getNamedValue(Symbol))
      return Symbol;
  }
}

void renameLocalSymbols(Module &M) {
  unsigned Count = 0;
  for (GlobalObject &Symbol : M.global_objects()) {
    if (!Symbol.hasLocalLinkage())
      continue;
    // A mangled name is kept for profilers, which demangle it.
    const bool IsMangled = kindOfSymbol(Symbol.getName()) != SymbolKind::Plain;
    const StringRef Stem = IsMangled ? originalSymbol(Symbol.getName()) : "__kernelc";
    Symbol.setName(Stem.str() + "_" + std::to_string(Count++));
  }
}

} // namespace kernelc
