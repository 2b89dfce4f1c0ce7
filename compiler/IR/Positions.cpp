#include "IR/Positions.h"

#include "IR/HiddenArguments.h"
#include "IR/IRHelpers.h"
#include "IR/Primitives.h"

#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;

namespace kernelc {

std::vector<Frame> framesOf(const Instruction &I, const UnitFacts &Facts) {
  std::vector<Frame> Frames;
  for (const DILocation *At = I.getDebugLoc(); At; At = At->getInlinedAt()) {
    const DISubprogram &Function = *At->getScope()->getSubprogram();
    if (Function.isArtificial() && !At->getLine())
      continue;
    std::string File = pathOf(*At->getScope());
    const bool IsUsers = !Facts.SystemFiles.contains(File) && !StringRef(File).starts_with("/usr/include/");
    // An instruction made from several has no line of its own.
    const unsigned Line = At->getLine() ? At->getLine() : Function.getLine();
    Frames.push_back({{std::move(File), Line, At->getColumn()}, Function.getName().str(), IsUsers});
  }
  return Frames;
}

void markLibraryChecks(Module &M) {
  constexpr unsigned MaxDepth = 3; // Enough for `at`, and few enough to leave allocating functions alone.
  SmallSetVector<Function *, 16> Reporting;
  if (Function *Where = M.getFunction(symbolOf(Primitive::where)))
    Reporting.insert(Where);
  std::size_t Next = 0;
  for (unsigned Depth = 0; Depth < MaxDepth; ++Depth)
    for (const std::size_t End = Reporting.size(); Next < End; ++Next)
      for (User *U : Reporting[Next]->users())
        if (auto *Call = dyn_cast<CallInst>(U); Call &&
                                                Call->getFunction()->hasFnAttribute(SystemAttribute) &&
                                                !Call->getFunction()->hasFnAttribute(Attribute::NoInline))
          Reporting.insert(Call->getFunction());
  for (Function *F : Reporting)
    if (!F->isDeclaration())
      F->addFnAttr(Attribute::AlwaysInline);
}

/// Empty if only library code stands around the instruction.
static std::string usersLineAround(const Instruction &I, const UnitFacts &Facts) {
  const std::vector<Frame> Frames = framesOf(I, Facts);
  const auto Found = find_if(Frames, [](const Frame &F) { return F.IsUsers; });
  return Found == Frames.end() ? "" : Found->Where.File + ":" + std::to_string(Found->Where.Line);
}

/// A library function that was not inlined gets the position from its callers, as its last parameter.
static DenseSet<const Function *> passPositionsDown(Function &Where, const UnitFacts &Facts) {
  SetVector<Function *> Asking;
  Asking.insert(&Where);
  for (std::size_t Next = 0; Next < Asking.size(); ++Next)
    for (User *U : Asking[Next]->users())
      if (Function *Caller = cast<CallInst>(U)->getFunction();
          !Asking.contains(Caller) && Caller->hasLocalLinkage() && !Caller->hasAddressTaken() &&
          usersLineAround(*cast<CallInst>(U), Facts).empty())
        Asking.insert(Caller);
  DenseSet<const Function *> Told;
  for (Function *F : drop_begin(Asking))
    Told.insert(&addPointerParameter(*F, [&](IRBuilderBase &B) { return B.CreateCall(&Where); }));
  return Told;
}

void resolvePositions(Module &M, const UnitFacts &Facts) {
  Function *Where = M.getFunction(symbolOf(Primitive::where));
  if (!Where)
    return;
  const DenseSet<const Function *> Told = passPositionsDown(*Where, Facts);
  StringMap<Value *> Texts;
  replacePrimitive(M, Primitive::where, [&](IRBuilderBase &B, CallInst &Call) -> Value * {
    const std::string Text = usersLineAround(Call, Facts);
    if (Function *Around = Call.getFunction(); Text.empty() && Told.contains(Around))
      return Around->getArg(Around->arg_size() - 1);
    Value *&Constant = Texts[Text];
    return Constant ? Constant : Constant = B.CreateGlobalString(Text);
  });
}

} // namespace kernelc
