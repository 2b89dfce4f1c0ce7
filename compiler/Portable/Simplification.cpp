#include "Portable/Simplification.h"

#include "IR/IRHelpers.h"
#include "IR/Inlining.h"
#include "IR/Optimizer.h"
#include "Portable/LongDouble.h"
#include "Unit/Unit.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace kernelc {

// A library function that only fails is inlined so that its report has the user's line, never for speed. One
// that makes more calls than this is composing a message, which is not worth a copy at each use.
constexpr int MaxCallsOfInlinedFailure = 8;

static void setAsideLongFailures(Module &M) {
  for (Function &F : M) {
    if (!F.hasFnAttribute(SystemAttribute) || F.hasFnAttribute(Attribute::AlwaysInline) ||
        any_of(instructions(F), IsaPred<ReturnInst>) || count_if(instructions(F), [](const Instruction &I) {
                                                          return isa<CallInst>(I) && !isa<IntrinsicInst>(I);
                                                        }) <= MaxCallsOfInlinedFailure)
      continue;
    for (Attribute::AttrKind Kind : {Attribute::NoInline, Attribute::Cold, Attribute::MinSize})
      F.addFnAttr(Kind);
  }
}

void simplify(Module &M, TargetMachine &Machine) {
  setAsideLongFailures(M);
  auto Simplify = [&] { runSimplification(M, Machine); };
  Simplify();
  forgetCopies(M);
  if (inlineRemainingCalls(M))
    Simplify();
  while (foldLongDoubleMath(M))
    Simplify();
  dropUnused(M);
}

} // namespace kernelc
