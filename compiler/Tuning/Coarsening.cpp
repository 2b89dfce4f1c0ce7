// A thread that loads four bytes and waits cannot fill the memory bus, however many threads there are. So the
// runtime may launch a quarter of the blocks, each standing for four neighbours, whose loads go out together.
#include "Tuning/Coarsening.h"

#include "Support/DiagnosticTable.h"
#include "Tuning/Lockstep.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace kernelc {

constexpr unsigned MaxCoarsenedSize = 400; ///< In instructions. Longer kernels are bound by arithmetic.
constexpr unsigned MaxLoadedBytes = 28;    ///< A thread that loads more keeps the bus busy as it is.
constexpr unsigned MaxParameters = 256;

static Error checkWorthwhile(Function &F) {
  // A block of arguments may leave no room for another parameter.
  if (F.arg_size() > MaxParameters || any_of(F.args(), [](const Argument &A) { return A.hasByValAttr(); }))
    return createStringError(diag::ArgumentsInBlock());
  std::uint64_t Loaded = 0;
  for (const Instruction &I : instructions(F))
    if (isa<LoadInst>(I))
      Loaded += F.getDataLayout().getTypeStoreSize(I.getType());
  if (Loaded > MaxLoadedBytes)
    return createStringError(diag::LoadsEnough());
  if (F.getInstructionCount() > MaxCoarsenedSize)
    return createStringError(diag::TooLongToMerge());
  return Error::success();
}

/// A copy with one more parameter, an `i32`.
static Function *cloneWithExtent(Function &Entry) {
  SmallVector<Type *> Types(Entry.getFunctionType()->params());
  Types.push_back(Type::getInt32Ty(Entry.getContext()));
  Function *Copy = Function::Create(FunctionType::get(Entry.getReturnType(), Types, false),
                                    Entry.getLinkage(), Entry.getName() + "_merged", Entry.getParent());
  ValueToValueMapTy Copies;
  for (auto [Old, New] : zip(Entry.args(), Copy->args()))
    Copies[&Old] = &New;
  SmallVector<ReturnInst *> Returns;
  CloneFunctionInto(Copy, &Entry, Copies, CloneFunctionChangeType::LocalChangesOnly, Returns);
  return Copy;
}

Expected<Function &> addCoarsenedEntry(Function &Entry, unsigned Blocks,
                                       detail::format::launch_transform &Transform) {
  if (Error Obstacle = checkLockstep(Entry))
    return Obstacle;
  if (Error Obstacle = checkWorthwhile(Entry))
    return Obstacle;
  Function &Merged = *cloneWithExtent(Entry);
  Value *Grid = Merged.getArg(Merged.arg_size() - 1);
  for (Instruction &I : instructions(Merged))
    if (isIntrinsic(I, Intrinsic::nvvm_read_ptx_sreg_nctaid_x))
      I.replaceAllUsesWith(Grid);
  constexpr Intrinsic::ID Index = Intrinsic::nvvm_read_ptx_sreg_ctaid_x;
  runInLockstep(Merged, findVariance(Merged, Index), Blocks, [&](IRBuilderBase &B) {
    Value *Most = B.getInt32(Blocks);
    Value *First = B.CreateMul(B.CreateIntrinsic(Index, {}), Most, "", true, true);
    return ThreadGroup{First, B.getInt32(1),
                       B.CreateBinaryIntrinsic(Intrinsic::umin, Most, B.CreateNUWSub(Grid, First))};
  });
  Transform = {detail::format::launch_extent::grid_x, Blocks};
  return Merged;
}

} // namespace kernelc
