// Brings math calls into the form that both devices start from.

#include "Portable/MathFunctions.h"

#include "IR/IRHelpers.h"
#include "Unit/Unit.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace kernelc {
namespace {

constexpr MathFunction Functions[] = {
    {"acos", "FF", Intrinsic::acos},
    {"acosh", "FF"},
    {"asin", "FF", Intrinsic::asin},
    {"asinh", "FF"},
    {"atan", "FF", Intrinsic::atan},
    {"atan2", "FFF", Intrinsic::atan2},
    {"atanh", "FF"},
    {"cbrt", "FF"},
    {"ceil", "FF", Intrinsic::ceil},
    {"copysign", "FFF", Intrinsic::copysign},
    {"cos", "FF", Intrinsic::cos},
    {"cosh", "FF", Intrinsic::cosh},
    {"erf", "FF"},
    {"erfc", "FF"},
    {"exp", "FF", Intrinsic::exp},
    {"exp10", "FF", Intrinsic::exp10},
    {"exp2", "FF", Intrinsic::exp2},
    {"expm1", "FF"},
    {"fabs", "FF", Intrinsic::fabs},
    {"fdim", "FFF"},
    {"floor", "FF", Intrinsic::floor},
    {"fma", "FFFF", Intrinsic::fma},
    {"fmax", "FFF", Intrinsic::maxnum},
    {"fmin", "FFF", Intrinsic::minnum},
    {"fmod", "FFF"},
    {"frexp", "FFp"},
    {"hypot", "FFF"},
    {"ilogb", "iF"},
    {"j0", "FF"},
    {"j1", "FF"},
    {"jn", "FiF"},
    {"ldexp", "FFi", Intrinsic::ldexp},
    {"lgamma", "FF"},
    {"llrint", "lF", Intrinsic::llrint},
    {"llround", "lF", Intrinsic::llround},
    {"log", "FF", Intrinsic::log},
    {"log10", "FF", Intrinsic::log10},
    {"log1p", "FF"},
    {"log2", "FF", Intrinsic::log2},
    {"logb", "FF"},
    {"lrint", "lF", Intrinsic::lrint},
    {"lround", "lF", Intrinsic::lround},
    {"modf", "FFp"},
    {"nan", "Fp"},
    {"nearbyint", "FF", Intrinsic::nearbyint},
    {"nextafter", "FFF"},
    {"pow", "FFF", Intrinsic::pow},
    {"remainder", "FFF"},
    {"remquo", "FFFp"},
    {"rint", "FF", Intrinsic::rint},
    {"round", "FF", Intrinsic::round},
    {"roundeven", "FF", Intrinsic::roundeven},
    {"scalbln", "FFl"},
    {"scalbn", "FFi", Intrinsic::ldexp},
    {"sin", "FF", Intrinsic::sin},
    {"sincos", "vFpp"},
    {"sinh", "FF", Intrinsic::sinh},
    {"sqrt", "FF", Intrinsic::sqrt},
    {"tan", "FF", Intrinsic::tan},
    {"tanh", "FF", Intrinsic::tanh},
    {"tgamma", "FF"},
    {"trunc", "FF", Intrinsic::trunc},
    {"y0", "FF"},
    {"y1", "FF"},
    {"yn", "FiF"},
};

template <class Predicate> const MathFunction *findEntry(Predicate Matches) {
  const MathFunction *Found = find_if(Functions, Matches);
  return Found == std::end(Functions) ? nullptr : Found;
}

/// The entry whose name, followed by \p Suffix, is \p Name.
const MathFunction *findByName(StringRef Name, StringRef Suffix) {
  if (!Name.consume_back(Suffix))
    return nullptr;
  return findEntry([&](const MathFunction &Entry) { return Entry.Name == Name; });
}

bool hasSignature(FunctionType *Actual, StringRef Signature, Type *Real) {
  auto Matches = [&](Type *T, char Letter) {
    return Letter == 'F'   ? T == Real
           : Letter == 'i' ? T->isIntegerTy(32)
           : Letter == 'l' ? T->isIntegerTy(64)
           : Letter == 'p' ? T->isPointerTy()
                           : T->isVoidTy();
  };
  return !Actual->isVarArg() && equal(Actual->subtypes(), Signature, Matches);
}

Value *emitIntrinsicForm(const MathFunction &Entry, CallInst &Call) {
  IRBuilder<> B(&Call);
  if (isa<FPMathOperator>(Call))
    B.setFastMathFlags(Call.getFastMathFlags());
  if (Entry.Name == "fmod")
    return B.CreateFRem(Call.getArgOperand(0), Call.getArgOperand(1));
  if (Entry.Intrinsic == Intrinsic::not_intrinsic)
    return nullptr;
  return B.CreateIntrinsic(Call.getType(), Entry.Intrinsic, SmallVector<Value *, 3>(Call.args()));
}

void makePure(const MathFunction &Entry, CallInst &Call) {
  Function &Callee = *Call.getCalledFunction();
  Callee.setMemoryEffects(Entry.Signature.contains('p') ? MemoryEffects::argMemOnly()
                                                        : MemoryEffects::none());
  for (Attribute::AttrKind Kind :
       {Attribute::NoUnwind, Attribute::WillReturn, Attribute::NoSync, Attribute::NoFree})
    Callee.addFnAttr(Kind);
  for (Argument &Parameter : Callee.args())
    if (Parameter.getType()->isPointerTy())
      Parameter.addAttr(Attribute::getWithCaptureInfo(Call.getContext(), CaptureInfo::none()));
  Callee.setNotConvergent();
  Call.setAttributes({});
}

bool computesLongDouble(const Instruction &I) {
  return isa<BinaryOperator>(I) && I.getType()->isX86_FP80Ty();
}

/// Arithmetic in `long double` is an error unless it folds to constants, and in a loop it can fold only if
/// the loop is unrolled. `std::generate_canonical` has such a loop, which a large engine makes too long for
/// the optimiser's own limit.
void unrollLongDoubleLoops(Function &F) {
  if (none_of(instructions(F), computesLongDouble))
    return;
  const DominatorTree Dominators(F);
  const LoopInfo Loops(Dominators);
  auto Computes = [](const BasicBlock *Block) { return any_of(*Block, computesLongDouble); };
  for (const Loop *L : Loops.getLoopsInPreorder())
    if (BasicBlock *Latch = L->getLoopLatch(); Latch && any_of(L->blocks(), Computes))
      setLoopHints(*Latch->getTerminator(), {"llvm.loop.unroll.full"});
}

} // namespace

const MathFunction *findMathFunction(const CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  if (!Callee || !Callee->isDeclaration())
    return nullptr;
  if (Intrinsic::ID ID = Callee->getIntrinsicID())
    return findEntry([&](const MathFunction &Entry) { return Entry.Intrinsic == ID; });
  LLVMContext &Context = Call.getContext();
  const std::pair<StringRef, Type *> Precisions[] = {{"", Type::getDoubleTy(Context)},
                                                     {"f", Type::getFloatTy(Context)},
                                                     {"l", Type::getX86_FP80Ty(Context)}};
  for (auto [Suffix, Real] : Precisions)
    if (const MathFunction *Entry = findByName(Callee->getName(), Suffix))
      return hasSignature(Call.getFunctionType(), Entry->Signature, Real) ? Entry : nullptr;
  return nullptr;
}

bool isMathFunction(StringRef Name) { return findByName(Name, "") || findByName(Name, "f"); }

void canonicalizeMath(Module &M) {
  for (Function &F : M) {
    if (F.hasFnAttribute(SystemAttribute))
      unrollLongDoubleLoops(F);
    if (!F.isDeclaration() || F.isIntrinsic())
      continue;
    for (User *U : make_early_inc_range(F.users())) {
      auto *Call = dyn_cast<CallInst>(U);
      const MathFunction *Entry = Call && Call->getCalledFunction() == &F ? findMathFunction(*Call) : nullptr;
      if (!Entry)
        continue;
      makePure(*Entry, *Call);
      if (Value *Result = emitIntrinsicForm(*Entry, *Call)) {
        Call->replaceAllUsesWith(Result);
        Call->eraseFromParent();
      }
    }
  }
}

} // namespace kernelc
