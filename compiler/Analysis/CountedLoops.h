#pragma once

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Function.h"

namespace llvm {
class SCEV;
} // namespace llvm

namespace kernelc {

/// An access that steps through memory one element at a time.
struct Row {
  llvm::Instruction *Access;
  const llvm::SCEV *Start; ///< Valid only while the loop is examined.
  unsigned Leader;         ///< The first row that starts a constant distance away, which may be this one,
  std::int64_t Offset;     ///< and that distance.
  bool IsAligned;          ///< The leader starts on 16 bytes, if the loop's `Strides` are multiples of four.
};

struct CountedLoop {
  llvm::SmallVector<llvm::BasicBlock *> Blocks;
  llvm::BasicBlock *Before;
  llvm::BasicBlock *Header;
  llvm::BasicBlock *Latch;
  unsigned Width; ///< How many iterations to run at once.
  llvm::Value *Distance =
      nullptr; ///< From the index, as the first exit test sees it, to the bound; zero if it is past.
  llvm::Value *Step = nullptr;
  bool EndsEarly = false;
  bool IsDistanceExact = false; ///< It is the number of tests that pass.
  llvm::SmallVector<Row> Rows = {};
  llvm::SmallSetVector<llvm::Value *, 2> Strides = {};
};

/// The innermost loops that are worth unrolling, in LCSSA form, with their distances computed ahead of them.
/// `Refusals` gets a line about each of the others, unless a pragma governs it.
llvm::SmallVector<CountedLoop, 0> findCountedLoops(llvm::Function &F,
                                                   llvm::SmallVectorImpl<std::string> *Refusals = nullptr);

} // namespace kernelc
