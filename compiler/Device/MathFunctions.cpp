// Brings math calls into the form that both devices start from, and folds those on `long double` constants.

#include "Device/MathFunctions.h"
#include "Device/MathLibrary.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

#include <cmath>
#include <cstring>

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

/// `std::generate_canonical` scales by a `long double` constant once or twice, in a loop. The products are
/// constants only if it is unrolled, which a large engine would otherwise prevent.
void unrollCanonicalLoop(Function &F) {
  LLVMContext &Context = F.getContext();
  for (BasicBlock &Block : F) {
    if (!Block.getTerminator()->hasMetadata(LLVMContext::MD_loop))
      continue;
    MDNode *Full = MDNode::get(Context, MDString::get(Context, "llvm.loop.unroll.full"));
    MDNode *Loop = MDNode::getDistinct(Context, {nullptr, Full});
    Loop->replaceOperandWith(0, Loop);
    Block.getTerminator()->setMetadata(LLVMContext::MD_loop, Loop);
  }
}

// kernelc runs on the x86-64 that it compiles for, so its own `long double` is the program's.
constexpr unsigned LongDoubleBits = 80;

long double toHost(const APFloat &Value) {
  long double Result = 0;
  APInt Bits = Value.bitcastToAPInt();
  std::memcpy(&Result, Bits.getRawData(), LongDoubleBits / 8);
  return Result;
}

APFloat fromHost(long double Value) {
  uint64_t Words[2] = {};
  std::memcpy(Words, &Value, LongDoubleBits / 8);
  return {APFloat::x87DoubleExtended(), APInt(LongDoubleBits, Words)};
}

std::optional<long double> evaluate(StringRef Name, ArrayRef<long double> X) {
  using Unary = long double (*)(long double);
  using Binary = long double (*)(long double, long double);
  static constexpr std::pair<StringLiteral, Unary> Unaries[] = {
      {"acos", acosl},    {"acosh", acoshl}, {"asin", asinl},   {"asinh", asinhl}, {"atan", atanl},
      {"atanh", atanhl},  {"cbrt", cbrtl},   {"cos", cosl},     {"cosh", coshl},   {"erf", erfl},
      {"erfc", erfcl},    {"exp", expl},     {"exp2", exp2l},   {"expm1", expm1l}, {"lgamma", lgammal},
      {"log", logl},      {"log10", log10l}, {"log1p", log1pl}, {"log2", log2l},   {"logb", logbl},
      {"sin", sinl},      {"sinh", sinhl},   {"sqrt", sqrtl},   {"tan", tanl},     {"tanh", tanhl},
      {"tgamma", tgammal}};
  static constexpr std::pair<StringLiteral, Binary> Binaries[] = {
      {"atan2", atan2l},         {"fdim", fdiml}, {"hypot", hypotl},
      {"nextafter", nextafterl}, {"pow", powl},   {"remainder", remainderl}};
  for (auto [Known, Compute] : Unaries)
    if (Known == Name)
      return Compute(X[0]);
  for (auto [Known, Compute] : Binaries)
    if (Known == Name)
      return Compute(X[0], X[1]);
  return std::nullopt;
}

Value *foldConstantCall(CallInst &Call) {
  const MathFunction *Entry = Call.getType()->isX86_FP80Ty() ? findMathFunction(Call) : nullptr;
  if (!Entry)
    return nullptr;
  SmallVector<long double, 2> Arguments;
  for (Value *Argument : Call.args()) {
    auto *Known = dyn_cast<ConstantFP>(Argument);
    if (!Known)
      return nullptr;
    Arguments.push_back(toHost(Known->getValue()));
  }
  std::optional<long double> Result = evaluate(Entry->Name, Arguments);
  return Result ? ConstantFP::get(Call.getContext(), fromHost(*Result)) : nullptr;
}

/// `nexttoward` takes its direction as a `long double`, which is nearly always a narrower value.
Value *narrowNextToward(CallInst &Call) {
  using namespace PatternMatch;
  StringRef Name = Call.getCalledFunction()->getName();
  if ((Name != "nexttoward" && Name != "nexttowardf") || Call.arg_size() != 2)
    return nullptr;
  IRBuilder<> B(&Call);
  Value *From = Call.getArgOperand(0);
  Value *To = nullptr;
  if (auto *Known = dyn_cast<ConstantFP>(Call.getArgOperand(1))) {
    if (!ConstantFP::isValueValidForType(B.getDoubleTy(), Known->getValue()))
      return nullptr;
    To = Known;
  } else if (!match(Call.getArgOperand(1), m_FPExt(m_Value(To)))) {
    return nullptr;
  }
  Type *Real = Call.getType();
  To = B.CreateFPCast(To, B.getDoubleTy());
  Value *Wide = B.CreateFPCast(From, B.getDoubleTy());
  Value *Target =
      B.CreateSelect(B.CreateFCmpOGT(To, Wide), ConstantFP::getInfinity(Real), B.CreateFPCast(To, Real));
  Target = B.CreateSelect(B.CreateFCmpOLT(To, Wide), ConstantFP::getInfinity(Real, true), Target);
  FunctionCallee Next =
      Call.getModule()->getOrInsertFunction(Real->isFloatTy() ? "nextafterf" : "nextafter", Real, Real, Real);
  CallInst *Result = B.CreateCall(Next, {From, Target});
  if (const MathFunction *Entry = findMathFunction(*Result))
    makePure(*Entry, *Result);
  return Result;
}

/// Replaces each call of a declared function by what \p Rewrite gives for it, unless that is null.
bool rewriteCalls(Module &M, function_ref<Value *(CallInst &)> Rewrite) {
  SmallVector<CallInst *> Calls;
  for (Function &F : M)
    if (F.isDeclaration())
      for (Use &U : F.uses())
        if (auto *Call = dyn_cast<CallInst>(U.getUser());
            Call && Call->isCallee(&U) && Call->getCalledFunction())
          Calls.push_back(Call);
  bool Changed = false;
  for (CallInst *Call : Calls) {
    if (Value *Result = Rewrite(*Call)) {
      Call->replaceAllUsesWith(Result);
      Call->eraseFromParent();
      Changed = true;
    }
  }
  return Changed;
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
  rewriteCalls(M, [](CallInst &Call) -> Value * {
    const MathFunction *Entry = Call.getIntrinsicID() ? nullptr : findMathFunction(Call);
    if (!Entry)
      return nullptr;
    makePure(*Entry, Call);
    return emitIntrinsicForm(*Entry, Call);
  });
  for (Function &F : M)
    if (F.getName().starts_with("_ZSt18generate_canonical"))
      unrollCanonicalLoop(F);
}

bool foldLongDoubleMath(Module &M) {
  return rewriteCalls(M, [](CallInst &Call) {
    Value *Folded = foldConstantCall(Call);
    return Folded ? Folded : narrowNextToward(Call);
  });
}

} // namespace kernelc
