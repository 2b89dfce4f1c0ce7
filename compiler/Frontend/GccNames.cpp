// Compilers disagree on the symbol of a function such as `template <class T> requires std::integral<T> T
// half(T)`:
//
//   _Z4halfIiET_S0_                            g++ up to 13, Clang up to 17, and kernelc
//   _Z4halfIiQ8integralIT_EES0_S0_             g++ 14 and later, which still define the first as well
//   _Z4halfIiQsr3stdE8integralIT_EES0_S0_      Clang 18 and later
#include "Frontend/GccNames.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Mangle.h"

using namespace clang;

namespace kernelc {

static std::string mangle(const FunctionDecl &Function, LangOptions::ClangABI Rules) {
  ASTContext &Ctx = Function.getASTContext();
  // The mangler takes its rules from the language options, and from nowhere else.
  auto &Language = const_cast<LangOptions &>(Ctx.getLangOpts());
  const LangOptions::ClangABI Own = Language.getClangABICompat();
  Language.setClangABICompat(Rules);
  std::string Name;
  llvm::raw_string_ostream Out(Name);
  const std::unique_ptr<MangleContext> Mangler(Ctx.createMangleContext());
  Mangler->mangleName(&Function, Out);
  Language.setClangABICompat(Own);
  return Name;
}

/// Skips a qualifier of plain names, such as `sr3std6rangesE`, if `Text` starts with one.
static bool consumeQualifier(StringRef &Text) {
  StringRef Rest = Text;
  if (!Rest.consume_front("sr"))
    return false;
  for (std::size_t Length = 0; !Rest.consumeInteger(10, Length);)
    Rest = Rest.substr(Length);
  if (!Rest.consume_front("E"))
    return false;
  Text = Rest;
  return true;
}

/// In an expression, g++ leaves out the namespaces before a template's name.
static std::string dropQualifiers(StringRef Symbol) {
  std::string Result;
  while (!Symbol.empty())
    if (!consumeQualifier(Symbol)) {
      Result += Symbol.front();
      Symbol = Symbol.drop_front();
    }
  return Result;
}

std::set<std::string> gccNamesOf(const FunctionDecl &Function) {
  std::set<std::string> Names;
  for (const LangOptions::ClangABI Rules : {LangOptions::ClangABI::Ver17, LangOptions::ClangABI::Latest}) {
    const std::string Name = mangle(Function, Rules);
    Names.insert({Name, dropQualifiers(Name)});
  }
  return Names;
}

} // namespace kernelc
