#include "Gpu/BlockCopies.h"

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

static void emitLoops(MemIntrinsic &Block, Instruction *At, bool IsBackward) {
  Align Common = std::min(Block.getDestAlign().valueOrOne(), Align(WidestUnit));
  if (const auto *Copy = dyn_cast<MemTransferInst>(&Block))
    Common = std::min(Common, Copy->getSourceAlign().valueOrOne());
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

void expandBlockCopies(Module &M) {
  SmallVector<MemIntrinsic *> Blocks;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (auto *Block = dyn_cast<MemIntrinsic>(&I))
        if (const auto *Length = dyn_cast<ConstantInt>(Block->getLength());
            !Length || Length->getZExtValue() >= ShortestLoop)
          Blocks.push_back(Block);
  for (MemIntrinsic *Block : Blocks)
    expand(*Block);
}

} // namespace kernelc
