#include "Extract/PrintCounts.h"

#include "IR/IRHelpers.h"
#include "IR/Primitives.h"

#include "kernelc/detail/abi.hpp"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace kernelc {

/// How much of a call's format, arguments and strings one place in the driver's buffer holds.
constexpr std::uint64_t BytesPerPlace = 240;

/// `size_t length(const char* text, size_t limit)`, which takes null for an empty text.
static Function *lengthFunction(Module &M) {
  constexpr StringLiteral Name = "kernelc.print.length";
  if (Function *Known = M.getFunction(Name))
    return Known;
  IRBuilder<> B(M.getContext());
  Function *F = Function::Create(FunctionType::get(B.getInt64Ty(), {B.getPtrTy(), B.getInt64Ty()}, false),
                                 GlobalValue::InternalLinkage, Name, M);
  F->setDoesNotThrow();
  const auto AddBlock = [&] { return BasicBlock::Create(M.getContext(), "", F); };
  BasicBlock *Start = AddBlock();
  BasicBlock *Test = AddBlock();
  BasicBlock *Read = AddBlock();
  BasicBlock *End = AddBlock();
  B.SetInsertPoint(Start);
  Value *Limit = B.CreateSelect(B.CreateIsNull(F->getArg(0)), B.getInt64(0), F->getArg(1));
  B.CreateBr(Test);
  B.SetInsertPoint(Test);
  PHINode *Length = B.CreatePHI(B.getInt64Ty(), 2);
  Length->addIncoming(B.getInt64(0), Start);
  B.CreateCondBr(B.CreateICmpULT(Length, Limit), Read, End);
  B.SetInsertPoint(Read);
  Value *Letter = B.CreateLoad(B.getInt8Ty(), B.CreateGEP(B.getInt8Ty(), F->getArg(0), Length));
  Length->addIncoming(B.CreateAdd(Length, B.getInt64(1)), Read);
  B.CreateCondBr(B.CreateIsNull(Letter), End, Test);
  B.SetInsertPoint(End);
  B.CreateRet(Length);
  return F;
}

/// `Limit` is a precision, or null for none. A negative one is none too.
static Value *emitLength(IRBuilderBase &B, Value *Text, Value *Limit = nullptr) {
  if (StringRef Known; !Limit && getConstantStringInfo(Text, Known))
    return B.getInt64(Known.size());
  return B.CreateCall(lengthFunction(*B.GetInsertBlock()->getModule()),
                      {Text, Limit ? B.CreateSExtOrTrunc(Limit, B.getInt64Ty()) : B.getInt64(-1)});
}

/// The lengths of the strings that `Format` prints with `%s`, together.
static Value *emitStringLengths(IRBuilderBase &B, StringRef Format, ArrayRef<Value *> Arguments) {
  const auto Take = [&] { return Arguments.empty() ? B.getInt32(0) : Arguments.consume_front(); };
  Value *Sum = B.getInt64(0);
  while (!(Format = Format.split('%').second.ltrim("#+- 0123456789")).empty()) {
    if (Format.consume_front("*"))
      Take();
    Value *Precision = nullptr;
    if (unsigned Digits = 0; Format.consume_front(".*"))
      Precision = Take();
    else if (Format.consume_front("."))
      Precision = B.getInt32(Format.consumeInteger(10, Digits) ? 0 : Digits);
    Format = Format.ltrim("hljztqL");
    if (Format.consume_front("%"))
      continue;
    Value *Printed = Take();
    if (Format.consume_front("s") && Printed->getType()->isPointerTy() &&
        (!Precision || Precision->getType()->isIntegerTy()))
      Sum = B.CreateAdd(Sum, emitLength(B, Printed, Precision));
  }
  return Sum;
}

static Value *emitPlaceCount(IRBuilderBase &B, CallInst &Print) {
  const SmallVector<Value *> Arguments(Print.args());
  if (Arguments.empty() || !Arguments.front()->getType()->isPointerTy())
    return B.getInt64(1);
  Value *Bytes = B.CreateAdd(emitLength(B, Arguments.front()), B.getInt64(8 * Arguments.size()));
  if (StringRef Format; getConstantStringInfo(Arguments.front(), Format))
    Bytes = B.CreateAdd(Bytes, emitStringLengths(B, Format, ArrayRef(Arguments).drop_front()));
  return B.CreateAdd(B.CreateUDiv(Bytes, B.getInt64(BytesPerPlace)), B.getInt64(1));
}

/// `if (on_gpu() && fetch_add(state.print_calls, places) == 0) state.report->has_printed = 1;`
static void countBefore(CallInst &Print) {
  using detail::failure_report;
  using detail::failure_state;
  IRBuilder<> B(&Print);
  auto EnterIf = [&](Value *Condition) {
    B.SetInsertPoint(SplitBlockAndInsertIfThen(Condition, B.GetInsertPoint(), /*Unreachable=*/false));
  };
  auto Member = [&](Value *Object, std::size_t Offset) {
    return B.CreateConstGEP1_64(B.getInt8Ty(), Object, Offset);
  };

  Value *State = Print.getModule()->getOrInsertGlobal(FailureVariable, B.getInt8Ty());
  EnterIf(emitCall(B, symbolOf(Primitive::on_gpu), B.getInt1Ty()));
  Value *Places = emitPlaceCount(B, Print);
  Value *Earlier = B.CreateAtomicRMW(AtomicRMWInst::Add, Member(State, offsetof(failure_state, print_calls)),
                                     Places, Align(8), AtomicOrdering::Monotonic);
  EnterIf(B.CreateIsNull(Earlier));
  Value *Report = B.CreateLoad(B.getPtrTy(), Member(State, offsetof(failure_state, report)));
  B.CreateStore(B.getInt32(1), Member(Report, offsetof(failure_report, has_printed)));
}

void countPrints(Module &M) {
  for (StringRef Name : {"printf", "puts", "putchar"})
    if (Function *Print = M.getFunction(Name); Print && Print->isDeclaration())
      for (User *U : to_vector(Print->users()))
        if (auto *Call = dyn_cast<CallInst>(U))
          countBefore(*Call);
}

} // namespace kernelc
