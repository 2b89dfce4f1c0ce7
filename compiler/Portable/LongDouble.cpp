// A GPU has no `long double`, yet libraries use it for constants. This removes those uses, each exactly; the
// checker reports what is left.

#include "Portable/LongDouble.h"
#include "Portable/MathFunctions.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

#include <cmath>
#include <cstring>

using namespace llvm;

namespace kernelc {
namespace {

// kernelc runs on the x86-64 that it compiles for, so its own `long double` is the program's.
constexpr unsigned LongDoubleBits = 80;
constexpr unsigned LongDoubleBytes = 16;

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
  return B.CreateCall(Next, {From, Target});
}

/// A copy of \p Table with each 16 bytes, read as a `long double`, rounded to \p Real in the same place.
GlobalVariable *narrowedCopy(GlobalVariable &Table, Type *Real) {
  Module &M = *Table.getParent();
  const DataLayout &Layout = M.getDataLayout();
  std::string Name = (Table.getName() + ".f" + Twine(Real->getScalarSizeInBits())).str();
  if (GlobalVariable *Known = M.getNamedGlobal(Name))
    return Known;
  SmallVector<Constant *> Elements;
  for (uint64_t Offset = 0; Offset < Layout.getTypeAllocSize(Table.getValueType());
       Offset += LongDoubleBytes) {
    Constant *Wide = ConstantFoldLoadFromConst(Table.getInitializer(), Type::getX86_FP80Ty(M.getContext()),
                                               APInt(64, Offset), Layout);
    if (!isa_and_nonnull<ConstantFP>(Wide))
      return nullptr;
    Elements.append(LongDoubleBytes / Layout.getTypeAllocSize(Real),
                    ConstantFoldCastOperand(Instruction::FPTrunc, Wide, Real, Layout));
  }
  auto *Array = ArrayType::get(Real, Elements.size());
  return new GlobalVariable(M, Array, /*isConstant=*/true, GlobalValue::PrivateLinkage,
                            ConstantArray::get(Array, Elements), Name);
}

/// A constant table of `long double` whose entries are rounded as they are read, like Boost's factorials.
Value *narrowTableLoad(FPTruncInst &Cast) {
  auto *Load = dyn_cast<LoadInst>(Cast.getOperand(0));
  if (!Load || !Load->getType()->isX86_FP80Ty() || Load->getAlign() < LongDoubleBytes)
    return nullptr;
  auto *Table = dyn_cast<GlobalVariable>(getUnderlyingObject(Load->getPointerOperand()));
  if (!Table || !Table->isConstant() || !Table->hasDefinitiveInitializer())
    return nullptr;
  GlobalVariable *Copy = narrowedCopy(*Table, Cast.getType());
  if (!Copy)
    return nullptr;
  IRBuilder<> B(&Cast);
  Value *Offset = B.CreatePtrDiff(B.getInt8Ty(), Load->getPointerOperand(), Table);
  return B.CreateLoad(Cast.getType(), B.CreatePtrAdd(Copy, Offset));
}

Value *replacementFor(Instruction &I) {
  if (auto *Cast = dyn_cast<FPTruncInst>(&I))
    return narrowTableLoad(*Cast);
  auto *Call = dyn_cast<CallInst>(&I);
  if (!Call || !Call->getCalledFunction() || !Call->getCalledFunction()->isDeclaration())
    return nullptr;
  Value *Folded = foldConstantCall(*Call);
  return Folded ? Folded : narrowNextToward(*Call);
}

} // namespace

bool foldLongDoubleMath(Module &M) {
  bool Changed = false;
  for (Function &F : M) {
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      if (Value *Result = replacementFor(I)) {
        I.replaceAllUsesWith(Result);
        I.eraseFromParent();
        Changed = true;
      }
    }
  }
  return Changed;
}

} // namespace kernelc
