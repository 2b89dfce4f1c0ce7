#include "Frontend/CudaVariables.h"

#include "Frontend/Attributes.h"
#include "Portable/BuiltinVariables.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/Lex/Lexer.h"
#include "clang/Sema/Sema.h"

using namespace clang;

namespace kernelc {

bool usesCudaSpellings(ASTContext &Ctx) {
  return llvm::any_of(Ctx.getTranslationUnitDecl()->lookup(&Ctx.Idents.get("threadIdx")),
                      [](const Decl *Found) { return findMark(*Found, Mark::Special); });
}

bool isDeclaredGlobal(const FunctionDecl &Kernel) {
  const ASTContext &Ctx = Kernel.getASTContext();
  const AnnotateAttr *Marked = findMark(Kernel, Mark::Kernel);
  const SourceManager &Sources = Ctx.getSourceManager();
  SmallString<16> Buffer;
  // This is what the macro expands to, so a preprocessed file has it too.
  return Marked && Marked->getLocation().isValid() &&
         Lexer::getSpelling(Sources.getSpellingLoc(Marked->getLocation()), Buffer, Sources,
                            Ctx.getLangOpts()) == "kernelc_kernel";
}

std::size_t excuseExternShared(Sema &S, std::size_t Seen) {
  auto &Undefined = S.UndefinedButUsed;
  for (auto *Entry = Undefined.begin() + std::min(Seen, Undefined.size()); Entry != Undefined.end();)
    Entry = findMark(*Entry->first, Mark::Shared) ? Undefined.erase(Entry) : std::next(Entry);
  return Undefined.size();
}

bool markCudaVariable(const VarDecl &Source, llvm::GlobalVariable &V, StringRef UnitId) {
  if (!V.isDeclaration())
    return false;
  const ASTContext &Ctx = Source.getASTContext();
  if (const AnnotateAttr *Special = findMark(Source, Mark::Special)) {
    const llvm::APSInt First = (*Special->args_begin())->EvaluateKnownConstInt(Ctx);
    V.addAttribute(SpecialAttribute, std::to_string(First.getExtValue()));
  } else if (!findMark(Source, Mark::Shared)) {
    return false;
  } else if (Source.getType()->isIncompleteArrayType()) { // As under nvcc, one with a size is not dynamic.
    V.addAttribute(DynamicSharedAttribute);
  }
  // Each function may declare the array with an alignment of its own.
  for (const VarDecl *Declared : Source.redecls())
    V.setAlignment(std::max(V.getAlign().valueOrOne(), Ctx.getDeclAlign(Declared).getAsAlign()));
  // Another file may have an ordinary variable of this name.
  V.setName(V.getName() + "." + UnitId);
  return true;
}

} // namespace kernelc
