// The driver's `vprintf` takes a format and a struct of the arguments. It knows fewer formats than C does, so
// constant formats are rewritten into those that it knows.

#include "Gpu/Printf.h"

#include "IR/IRHelpers.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace kernelc {
namespace {

class PrintCall {
public:
  explicit PrintCall(CallInst &Call) : B(&Call), Entry(Call.getFunction()->getEntryBlock()) {}

  Value *print(Value *Format, ArrayRef<Value *> Given) {
    StringRef Known;
    if (getConstantStringInfo(Format, Known))
      return print(Known, Given);
    Arguments.assign(Given);
    return callDriver(Format);
  }

  Value *print(StringRef Format, ArrayRef<Value *> Given) {
    Remaining = Given;
    while (!Format.empty()) {
      Text += Format.front();
      bool StartsConversion = Format.front() == '%';
      Format = Format.drop_front();
      if (StartsConversion)
        translateConversion(Format);
    }
    return callDriver(emitFormat());
  }

private:
  /// A place in the format that is written at run time, because it depends on an argument.
  struct Patch {
    size_t Position;
    Value *Number;
  };
  static constexpr unsigned PrecisionDigits = 4;
  static constexpr unsigned LargestPrecision = 9999;

  Value *takeArgument() { return Remaining.empty() ? B.getInt64(0) : Remaining.consume_front(); }

  Value *takeInt() {
    Value *Argument = takeArgument();
    return Argument->getType()->isIntegerTy() ? B.CreateSExtOrTrunc(Argument, B.getInt32Ty()) : B.getInt32(0);
  }

  static StringRef consumeAny(StringRef &Format, StringRef Letters) {
    StringRef Run = Format.take_while([&](char C) { return Letters.contains(C); });
    Format = Format.drop_front(Run.size());
    return Run;
  }

  void translateConversion(StringRef &Format) {
    Text += consumeAny(Format, "#+- 0123456789");
    if (Format.consume_front("*")) {
      Text += '*';
      Arguments.push_back(takeInt());
    }
    Value *Digits = Format.consume_front(".*") ? takeInt() : nullptr;
    Text += consumeAny(Format, ".0123456789");
    StringRef Length = consumeAny(Format, "hljztq");
    if (Format.empty())
      return;
    char Kind = Format.front();
    Format = Format.drop_front();
    if (Digits)
      addPrecision(Digits, Kind);
    if (StringRef("diouxX").contains(Kind))
      addInteger(Length, Kind == 'd' || Kind == 'i');
    else if (Kind != '%')
      Arguments.push_back(takeArgument());
    if (Kind == 'F' && Arguments.back()->getType()->isFloatingPointTy())
      UpperCaseReals.push_back({Text.size(), Arguments.back()});
    Text += Kind == 'F' ? 'f' : Kind;
  }

  void addPrecision(Value *Number, char Kind) {
    unsigned Default = Kind == 's' ? LargestPrecision : StringRef("diouxX").contains(Kind) ? 1 : 6;
    Number = B.CreateSelect(B.CreateIsNeg(Number), B.getInt32(Default), Number);
    Text += '.';
    Precisions.push_back(
        {Text.size(), B.CreateBinaryIntrinsic(Intrinsic::umin, Number, B.getInt32(LargestPrecision))});
    Text.append(PrecisionDigits, '0');
  }

  /// The format decides the width, as it does on the host, where each argument has a whole register.
  void addInteger(StringRef Length, bool IsSigned) {
    unsigned Bits = Length.empty() ? 32 : Length == "h" ? 16 : Length == "hh" ? 8 : 64;
    Value *Argument = takeArgument();
    if (!Argument->getType()->isIntOrPtrTy())
      Argument = B.getInt64(0);
    Argument = Argument->getType()->isPointerTy() ? B.CreatePtrToInt(Argument, B.getIntNTy(Bits))
                                                  : B.CreateZExtOrTrunc(Argument, B.getIntNTy(Bits));
    Arguments.push_back(B.CreateIntCast(Argument, B.getIntNTy(std::max(Bits, 32U)), IsSigned));
    if (Bits == 64)
      Text += "ll";
  }

  Value *allocate(Type *T) {
    AllocaInst *Slot = IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(T);
    Slot->setAlignment(Align(8));
    return Slot;
  }

  Value *emitFormat() {
    Value *Constant = B.CreateGlobalString(Text, "format");
    if (Precisions.empty() && UpperCaseReals.empty())
      return Constant;
    Value *Copy = allocate(ArrayType::get(B.getInt8Ty(), Text.size() + 1));
    B.CreateMemCpy(Copy, Align(), Constant, Align(), Text.size() + 1);
    for (auto [Position, Number] : Precisions) {
      for (unsigned Digit = PrecisionDigits; Digit-- > 0; Number = B.CreateUDiv(Number, B.getInt32(10))) {
        Value *Letter = B.CreateAdd(B.CreateURem(Number, B.getInt32(10)), B.getInt32('0'));
        B.CreateStore(B.CreateTrunc(Letter, B.getInt8Ty()),
                      B.CreateConstGEP1_64(B.getInt8Ty(), Copy, Position + Digit));
      }
    }
    for (auto [Position, Number] : UpperCaseReals)
      B.CreateStore(B.CreateSelect(B.createIsFPClass(Number, fcFinite), B.getInt8('f'), B.getInt8('E')),
                    B.CreateConstGEP1_64(B.getInt8Ty(), Copy, Position));
    return Copy;
  }

  Value *callDriver(Value *Format) {
    Value *Buffer = ConstantPointerNull::get(B.getPtrTy());
    if (!Arguments.empty()) {
      SmallVector<Type *> Types;
      for (Value *Argument : Arguments)
        Types.push_back(Argument->getType());
      auto *Packed = StructType::get(B.getContext(), Types);
      Buffer = allocate(Packed);
      for (auto [Index, Argument] : enumerate(Arguments))
        B.CreateStore(Argument, B.CreateStructGEP(Packed, Buffer, Index));
    }
    FunctionCallee Print =
        Entry.getModule()->getOrInsertFunction("vprintf", B.getInt32Ty(), B.getPtrTy(), B.getPtrTy());
    return B.CreateCall(Print, {Format, Buffer});
  }

  IRBuilder<> B;
  BasicBlock &Entry;
  ArrayRef<Value *> Remaining;
  std::string Text;
  SmallVector<Value *> Arguments;
  SmallVector<Patch> Precisions; ///< The driver lacks `.*`, so its digits are written out.
  /// The driver lacks `%F`, which is `%f` for a finite number and `%E` for any other.
  SmallVector<Patch> UpperCaseReals;
};

/// The constant strings that `Format` is chosen from, by conditions or from a table. It may be none of them.
SmallSetVector<GlobalValue *, 4> findFormats(Value *Format) {
  SmallSetVector<GlobalValue *, 4> Formats;
  SmallVector<const Value *> Sources;
  getUnderlyingObjects(Format, Sources);
  for (const Value *Source : Sources) {
    if (const auto *Entry = dyn_cast<LoadInst>(Source))
      Source = getUnderlyingObject(Entry->getPointerOperand());
    auto *Variable = dyn_cast<GlobalVariable>(const_cast<Value *>(Source));
    if (Variable && Variable->hasInitializer()) {
      Formats.insert(Variable);
      Formats.insert_range(findGlobals(*Variable->getInitializer()));
    }
  }
  Formats.remove_if([&](GlobalValue *Candidate) {
    StringRef Text;
    return Candidate->getType() != Format->getType() || !getConstantStringInfo(Candidate, Text);
  });
  return Formats;
}

/// Gives each constant format that a call may print a call of its own, which can then be rewritten. Even a
/// program that only has literal formats needs this, because the optimiser joins calls that differ in them.
void separateFormats(CallInst &Call) {
  Value *Format = Call.getArgOperand(0);
  if (isa<Constant>(Format))
    return;
  for (GlobalValue *Known : findFormats(Format)) {
    Instruction *Equal = nullptr;
    Instruction *Other = nullptr;
    SplitBlockAndInsertIfThenElse(IRBuilder<>(&Call).CreateICmpEQ(Format, Known), Call.getIterator(), &Equal,
                                  &Other);
    auto *Copy = cast<CallInst>(Call.clone());
    Copy->setArgOperand(0, Known);
    Copy->insertBefore(Equal->getIterator());
    PHINode *Result = IRBuilder<>(&Call).CreatePHI(Call.getType(), 2);
    Call.replaceAllUsesWith(Result);
    Call.moveBefore(Other->getIterator());
    Result->addIncoming(Copy, Copy->getParent());
    Result->addIncoming(&Call, Call.getParent());
  }
}

Value *lowerCall(CallInst &Call, StringRef Name) {
  SmallVector<Value *> Arguments(Call.args());
  if (Name == "printf")
    return PrintCall(Call).print(Arguments[0], ArrayRef(Arguments).drop_front());
  if (Name == "puts")
    return PrintCall(Call).print("%s\n", Arguments);
  PrintCall(Call).print("%c", Arguments);
  return IRBuilder<>(&Call).CreateAnd(Arguments[0], 0xff);
}

} // namespace

void lowerPrintf(Module &M) {
  // The driver's function is not C's, which the support library defines.
  if (Function *Own = M.getFunction("vprintf"); Own && !Own->isDeclaration())
    Own->setName("c_vprintf");
  for (StringRef Name : {"printf", "puts", "putchar"}) {
    Function *F = M.getFunction(Name);
    if (!F || !F->isDeclaration())
      continue;
    if (Name == "printf")
      for (User *U : to_vector(F->users()))
        if (auto *Call = dyn_cast<CallInst>(U); Call && Call->getCalledFunction() == F)
          separateFormats(*Call);
    for (User *U : make_early_inc_range(F->users())) {
      auto *Call = dyn_cast<CallInst>(U);
      if (!Call || Call->getCalledFunction() != F)
        continue;
      Call->replaceAllUsesWith(lowerCall(*Call, Name));
      Call->eraseFromParent();
    }
    if (F->use_empty())
      F->eraseFromParent();
  }
}

} // namespace kernelc
