// Clang has already expanded `va_arg` for x86-64: it takes an argument from the saved registers while there
// are any, and then from the stack. So a `va_list` that starts with its registers used up reads every
// argument from one buffer, laid out as the stack would be.
//
// That is not enough for a small class. The caller passes it as one or two scalars, which no longer show how
// it is aligned or padded on the stack. So in a module that takes a class from a list, the buffer starts with
// the saved registers, and each argument goes where x86-64 would put it:
//
//   | 6 general registers | 8 floating registers | the stack
//   0                     48                     176

#include "Portable/Variadics.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace kernelc {
namespace {

// The System V `va_list`: {general offset, floating offset, stack pointer, saved registers}.
constexpr unsigned GeneralRegistersEnd = 48;
constexpr unsigned FloatingRegistersEnd = 176;
constexpr unsigned ListBytes = 24;
constexpr Align SlotAlign = Align::Constant<8>();
constexpr Align RegistersAlign = Align::Constant<16>();

/// The offsets of the next free registers of both kinds.
struct FreeRegisters {
  unsigned General = 0;
  unsigned Floating = GeneralRegistersEnd;

  /// The offset of the registers that an argument of this type takes, if there are enough.
  std::optional<unsigned> take(const Type &Passed) {
    if (Passed.isX86_FP80Ty())
      return std::nullopt;
    const bool IsGeneral = Passed.isIntOrPtrTy();
    const unsigned Bytes = IsGeneral && Passed.getScalarSizeInBits() <= 64 ? 8 : 16;
    unsigned &Next = IsGeneral ? General : Floating;
    if (Next + Bytes > (IsGeneral ? GeneralRegistersEnd : FloatingRegistersEnd))
      return std::nullopt;
    return std::exchange(Next, Next + Bytes);
  }
};

/// How the calls of one function fill its buffer.
struct BufferLayout {
  FreeRegisters Free = {GeneralRegistersEnd, FloatingRegistersEnd};
  unsigned StackOffset = 0;
};

BufferLayout layoutWithRegisters(const Function &Variadic) {
  FreeRegisters Free;
  for (const Argument &Parameter : Variadic.args())
    if (!Parameter.hasByValAttr())
      Free.take(*Parameter.getType());
  return {Free, FloatingRegistersEnd};
}

void lowerListOperations(Function &F, Value *Buffer, BufferLayout Places) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    IRBuilder<> B(&I);
    if (auto *Start = dyn_cast<VAStartInst>(&I)) {
      const bool HasRegisters = Places.StackOffset != 0;
      Value *Fields[] = {
          B.getInt32(Places.Free.General), B.getInt32(Places.Free.Floating),
          HasRegisters ? B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Buffer, Places.StackOffset) : Buffer,
          HasRegisters ? Buffer : ConstantPointerNull::get(B.getPtrTy())};
      auto *List = StructType::get(B.getInt32Ty(), B.getInt32Ty(), B.getPtrTy(), B.getPtrTy());
      for (auto [Index, Field] : enumerate(Fields))
        B.CreateStore(Field, B.CreateStructGEP(List, Start->getArgList(), Index));
    } else if (auto *Copy = dyn_cast<VACopyInst>(&I)) {
      B.CreateMemCpy(Copy->getDest(), SlotAlign, Copy->getSrc(), SlotAlign, ListBytes);
    } else if (!isa<VAEndInst>(I)) {
      continue;
    }
    I.eraseFromParent();
  }
}

Value *packArguments(CallBase &Call, unsigned Fixed, BufferLayout Places) {
  const DataLayout &Layout = Call.getDataLayout();
  IRBuilder<> B(&Call);
  BasicBlock &Entry = Call.getFunction()->getEntryBlock();
  AllocaInst *Buffer = IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(B.getInt8Ty(), nullptr, "varargs");
  uint64_t Size = Places.StackOffset;
  Align Widest = Places.StackOffset != 0 ? RegistersAlign : SlotAlign;
  for (unsigned Index = Fixed; Index < Call.arg_size(); ++Index) {
    Value *Argument = Call.getArgOperand(Index);
    Type *InMemory = Call.getParamByValType(Index);
    Type *Passed = InMemory ? InMemory : Argument->getType();
    if (const std::optional<unsigned> Register = InMemory ? std::nullopt : Places.Free.take(*Passed)) {
      B.CreateAlignedStore(Argument, B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Buffer, *Register),
                           SlotAlign);
      continue;
    }
    Align Own = Layout.getABITypeAlign(Passed);
    if (InMemory)
      Own = Call.getParamAlign(Index).value_or(Own);
    Align Slot = std::max(Own, SlotAlign);
    Widest = std::max(Widest, Slot);
    Size = alignTo(Size, Slot);
    Value *Place = B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Buffer, Size);
    if (InMemory)
      B.CreateMemCpy(Place, Slot, Argument, Own, Layout.getTypeAllocSize(Passed));
    else
      B.CreateAlignedStore(Argument, Place, Slot);
    Size += Layout.getTypeAllocSize(Passed);
  }
  Buffer->setAllocatedType(ArrayType::get(B.getInt8Ty(), alignTo(std::max<uint64_t>(Size, 1), SlotAlign)));
  Buffer->setAlignment(Widest);
  return Buffer;
}

void rewriteCall(CallBase &Call, Function &Target, BufferLayout Places) {
  unsigned Fixed = Target.arg_size() - 1;
  SmallVector<Value *> Arguments(Call.arg_begin(), Call.arg_begin() + Fixed);
  Arguments.push_back(packArguments(Call, Fixed, Places));
  IRBuilder<> B(&Call);
  CallBase *Replacement = nullptr;
  if (auto *Invoke = dyn_cast<InvokeInst>(&Call))
    Replacement = B.CreateInvoke(&Target, Invoke->getNormalDest(), Invoke->getUnwindDest(), Arguments);
  else
    Replacement = B.CreateCall(&Target, Arguments);
  AttributeList Old = Call.getAttributes();
  SmallVector<AttributeSet> Kept;
  for (unsigned Index = 0; Index < Fixed; ++Index)
    Kept.push_back(Old.getParamAttrs(Index));
  Replacement->setAttributes(
      AttributeList::get(Call.getContext(), Old.getFnAttrs(), Old.getRetAttrs(), Kept));
  Call.replaceAllUsesWith(Replacement);
  Call.eraseFromParent();
}

void makeFixed(Function &Old, BufferLayout Places) {
  SmallVector<Type *> Parameters(Old.getFunctionType()->params());
  Parameters.push_back(PointerType::getUnqual(Old.getContext()));
  Function *New = Function::Create(FunctionType::get(Old.getReturnType(), Parameters, false),
                                   Old.getLinkage(), "", Old.getParent());
  New->copyAttributesFrom(&Old);
  New->copyMetadata(&Old, 0);
  New->setComdat(Old.getComdat());
  New->takeName(&Old);
  New->splice(New->begin(), &Old);
  for (Argument &Parameter : Old.args())
    Parameter.replaceAllUsesWith(New->getArg(Parameter.getArgNo()));
  lowerListOperations(*New, New->getArg(Old.arg_size()), Places);

  SmallVector<CallBase *> Calls;
  for (Use &U : Old.uses())
    if (auto *Call = dyn_cast<CallBase>(U.getUser());
        Call && Call->isCallee(&U) && Call->getFunctionType() == Old.getFunctionType())
      Calls.push_back(Call);
  for (CallBase *Call : Calls)
    rewriteCall(*Call, *New, Places);
  Old.replaceAllUsesWith(New);
  Old.eraseFromParent();
}

} // namespace

void lowerVariadics(Module &M) {
  const bool TakesClasses =
      any_of(M, [](const Function &F) { return F.hasFnAttribute(ClassFromListAttribute); });
  for (Function &F : make_early_inc_range(M))
    if (F.isVarArg() && !F.isDeclaration())
      makeFixed(F, TakesClasses ? layoutWithRegisters(F) : BufferLayout());
  // What is left belongs to functions that were handed a list.
  for (Function &F : M)
    lowerListOperations(F, nullptr, {});
}

} // namespace kernelc
