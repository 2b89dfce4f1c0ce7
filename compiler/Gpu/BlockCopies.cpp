#include "Gpu/BlockCopies.h"

#include "IR/Inlining.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace kernelc {

/// The back end makes straight code of anything shorter.
constexpr std::uint64_t ShortestLoop = 128;
constexpr std::uint64_t WidestUnit = 8;
/// The driver's compiler unrolls each loop, so code that works on strings would consist mostly of copies. A
/// function with more than this many shares them with others, if it is called or makes calls anyway.
constexpr int MaxOwnLoops = 2;

/// Moves or fills the bytes from `Begin` to `End`, `Unit` at a time, before `At`.
static void emitLoop(MemIntrinsic &Block, Instruction *At, Value *Begin, Value *End, unsigned Unit,
                     bool IsBackward) {
  IRBuilder<> B(At);
  Value *Count = B.CreateLShr(B.CreateSub(End, Begin), Log2_32(Unit));
  Instruction *IfAny =
      SplitBlockAndInsertIfThen(B.CreateIsNotNull(Count), At->getIterator(), /*Unreachable=*/false);
  auto [Body, Index] = SplitBlockAndInsertSimpleForLoop(Count, IfAny->getIterator());
  B.SetInsertPoint(Body);
  B.SetCurrentDebugLocation(Block.getDebugLoc());
  Value *Done = B.CreateShl(Index, Log2_32(Unit));
  Value *Offset =
      IsBackward ? B.CreateSub(B.CreateSub(End, B.getInt64(Unit)), Done) : B.CreateAdd(Begin, Done);
  Type *Word = B.getIntNTy(8 * Unit);
  Value *Content = nullptr;
  if (auto *Copy = dyn_cast<MemTransferInst>(&Block))
    Content = B.CreateAlignedLoad(Word, B.CreatePtrAdd(Copy->getRawSource(), Offset), Align(Unit),
                                  Block.isVolatile());
  else
    Content = B.CreateMul(B.CreateZExt(cast<MemSetInst>(Block).getValue(), Word),
                          B.getInt(APInt::getSplat(8 * Unit, APInt(8, 1))));
  B.CreateAlignedStore(Content, B.CreatePtrAdd(Block.getRawDest(), Offset), Align(Unit), Block.isVolatile());
}

static Align commonUnit(const MemIntrinsic &Block) {
  const Align OfDestination = std::min(Block.getDestAlign().valueOrOne(), Align(WidestUnit));
  const auto *Copy = dyn_cast<MemTransferInst>(&Block);
  return Copy ? std::min(OfDestination, Copy->getSourceAlign().valueOrOne()) : OfDestination;
}

static void emitLoops(MemIntrinsic &Block, Instruction *At, bool IsBackward) {
  const Align Common = commonUnit(Block);
  const unsigned Unit = Common.value();
  const bool HasTail =
      computeKnownBits(Block.getLength(), Block.getDataLayout()).countMinTrailingZeros() < Log2(Common);
  IRBuilder<> B(At);
  Value *Length = B.CreateZExt(Block.getLength(), B.getInt64Ty());
  Value *Whole = HasTail ? B.CreateAnd(Length, -std::uint64_t{Unit}) : Length;
  if (HasTail && IsBackward)
    emitLoop(Block, At, Whole, Length, 1, IsBackward);
  emitLoop(Block, At, B.getInt64(0), Whole, Unit, IsBackward);
  if (HasTail && !IsBackward)
    emitLoop(Block, At, Whole, Length, 1, IsBackward);
}

static void expand(MemIntrinsic &Block) {
  if (const auto *Move = dyn_cast<MemMoveInst>(&Block)) {
    IRBuilder<> B(&Block);
    auto Address = [&](Value *V) {
      return B.CreatePtrToInt(B.CreateAddrSpaceCast(V, B.getPtrTy()), B.getInt64Ty());
    };
    Value *To = Address(Move->getRawDest());
    Instruction *Backward = nullptr;
    Instruction *Forward = nullptr;
    SplitBlockAndInsertIfThenElse(B.CreateICmpUGT(To, Address(Move->getRawSource())), Block.getIterator(),
                                  &Backward, &Forward);
    emitLoops(Block, Backward, /*IsBackward=*/true);
    emitLoops(Block, Forward, /*IsBackward=*/false);
  } else {
    emitLoops(Block, &Block, /*IsBackward=*/false);
  }
  Block.eraseFromParent();
}

/// A function that does what `Model` does, given its first three arguments.
static Function *findOrDefineShared(MemIntrinsic &Model) {
  Module &M = *Model.getModule();
  const Align Unit = commonUnit(Model);
  const bool Fills = isa<MemSetInst>(Model);
  const StringRef Verb = Fills ? "fill" : isa<MemMoveInst>(Model) ? "move" : "copy";
  const std::string Name = ("__kernelc_" + Verb + "_by_" + Twine(Unit.value())).str();
  if (Function *Known = M.getFunction(Name))
    return Known;
  IRBuilder<> B(M.getContext());
  Type *Source = Fills ? static_cast<Type *>(B.getInt8Ty()) : B.getPtrTy();
  Function *F =
      Function::Create(FunctionType::get(B.getVoidTy(), {B.getPtrTy(), Source, B.getInt64Ty()}, false),
                       GlobalValue::InternalLinkage, Name, M);
  F->addFnAttr(Attribute::NoInline);
  F->setDoesNotThrow();
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", F));
  CallInst *Block = Fills ? B.CreateMemSet(F->getArg(0), F->getArg(1), F->getArg(2), Unit)
                          : B.CreateMemTransferInst(Verb == "move" ? Intrinsic::memmove : Intrinsic::memcpy,
                                                    F->getArg(0), Unit, F->getArg(1), Unit, F->getArg(2));
  B.CreateRetVoid();
  expand(cast<MemIntrinsic>(*Block));
  return F;
}

static void callShared(MemIntrinsic &Block) {
  Function *Shared = findOrDefineShared(Block);
  IRBuilder<> B(&Block);
  auto Generic = [&](Value *V) {
    return V->getType()->isPointerTy() ? B.CreateAddrSpaceCast(V, B.getPtrTy()) : V;
  };
  B.CreateCall(Shared, {Generic(Block.getRawDest()), Generic(Block.getArgOperand(1)),
                        B.CreateZExt(Block.getLength(), B.getInt64Ty())});
  Block.eraseFromParent();
}

static SmallVector<MemIntrinsic *> findLongBlocks(Function &F) {
  SmallVector<MemIntrinsic *> Blocks;
  for (Instruction &I : instructions(F))
    if (auto *Block = dyn_cast<MemIntrinsic>(&I))
      if (const auto *Length = dyn_cast<ConstantInt>(Block->getLength());
          !Length || Length->getZExtValue() >= ShortestLoop)
        Blocks.push_back(Block);
  return Blocks;
}

void expandBlockCopies(Module &M) {
  auto CanShare = [](const MemIntrinsic *Block) {
    return !isa<ConstantInt>(Block->getLength()) && !Block->isVolatile();
  };
  for (Function *F : to_vector(make_pointer_range(M))) {
    const SmallVector<MemIntrinsic *> Blocks = findLongBlocks(*F);
    const bool Shares = count_if(Blocks, CanShare) > MaxOwnLoops && (F->hasLocalLinkage() || makesCalls(*F));
    for (MemIntrinsic *Block : Blocks)
      if (Shares && CanShare(Block))
        callShared(*Block);
      else
        expand(*Block);
  }
}

} // namespace kernelc
