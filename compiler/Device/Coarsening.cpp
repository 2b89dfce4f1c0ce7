// A thread that loads four bytes and waits cannot fill the memory bus, however many threads there are. So the
// runtime may launch a quarter of the blocks, each standing for four neighbours, whose loads go out together.
#include "Device/Coarsening.h"

#include "Device/Lockstep.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace kernelc {

constexpr unsigned MaxCoarsenedSize = 400; ///< In instructions. Longer kernels are bound by arithmetic.
constexpr unsigned MaxLoadedBytes = 28;    ///< A thread that loads more keeps the bus busy as it is.

static bool isWorthwhile(Function &F) {
  std::uint64_t Loaded = 0;
  for (const Instruction &I : instructions(F))
    if (isa<LoadInst>(I))
      Loaded += F.getDataLayout().getTypeStoreSize(I.getType());
  return Loaded <= MaxLoadedBytes && F.getInstructionCount() <= MaxCoarsenedSize;
}

unsigned coarsenBlocks(Function &Entry) {
  if (!canRunInLockstep(Entry) || !isWorthwhile(Entry))
    return 1;
  Value *Grid = Entry.getArg(Entry.arg_size() - 1);
  for (Instruction &I : instructions(Entry))
    if (isIntrinsic(I, Intrinsic::nvvm_read_ptx_sreg_nctaid_x))
      I.replaceAllUsesWith(Grid);
  runInLockstep(Entry, findVariance(Entry, Intrinsic::nvvm_read_ptx_sreg_ctaid_x), [&](IRBuilderBase &B) {
    Value *IsShrunk = B.CreateICmpNE(Grid, B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_nctaid_x, {}));
    Value *Most = B.CreateSelect(IsShrunk, B.getInt32(LockstepThreads), B.getInt32(1));
    Value *First =
        B.CreateMul(B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_ctaid_x, {}), Most, "", true, true);
    return ThreadGroup{First, B.getInt32(1),
                       B.CreateBinaryIntrinsic(Intrinsic::umin, Most, B.CreateNUWSub(Grid, First))};
  });
  return LockstepThreads;
}

} // namespace kernelc
