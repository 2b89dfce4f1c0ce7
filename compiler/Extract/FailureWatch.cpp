#include "Extract/FailureWatch.h"

#include "IR/Primitives.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace kernelc {

/// The constants and functions that lead to `Record`.
static SetVector<Value *> findMentioning(Constant &Record) {
  SetVector<Value *> Found;
  Found.insert(&Record);
  for (std::size_t Next = 0; Next < Found.size(); ++Next)
    for (User *Mention : Found[Next]->users())
      Found.insert(isa<Instruction>(Mention) ? cast<Instruction>(Mention)->getFunction() : Mention);
  return Found;
}

void resolveFailureWatch(Module &M) {
  GlobalVariable *Watched = M.getNamedGlobal(WatchedFailureVariable);
  if (!Watched)
    return;
  Constant *Record = M.getOrInsertGlobal(FailureVariable, Type::getInt8Ty(M.getContext()));
  const SetVector<Value *> CanFail = findMentioning(*Record);
  for (User *Mention : make_early_inc_range(Watched->users())) {
    auto *Read = cast<LoadInst>(Mention);
    Function *Reader = Read->getFunction();
    // What was not inlined into a kernel may serve several.
    const bool IsNeeded = CanFail.contains(Reader) || !Reader->use_empty();
    Read->replaceAllUsesWith(IsNeeded ? Record : Constant::getNullValue(Read->getType()));
    Read->eraseFromParent();
  }
  Watched->eraseFromParent();
}

} // namespace kernelc
