// A block is doomed if it leads to a failure, and to no return. It is cut at its first use of the host:
//
//   if (bad) { std::cerr << x; abort(); }       becomes   if (bad) fail();
//
// If a function that it calls has that use, other callers must still get an error. So the block calls a copy,
// all of whose blocks count as doomed:
//
//   if (bad) { log(x); abort(); }               becomes   if (bad) { log.copy(x); abort(); }
//
// What comes before the cut still runs, so a message that the device can print or throw is kept.
#include "Extract/FailurePaths.h"

#include "Extract/Failure.h"
#include "Extract/Unwinding.h"
#include "IR/IRHelpers.h"
#include "Portable/Legality.h"
#include "Unit/Mangling.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace kernelc {

using BlockSet = df_iterator_default_set<BasicBlock *>;

/// Adds the blocks that lead to `Last` without passing one that is in `Found` already.
static void addBlocksLeadingTo(BasicBlock &Last, BlockSet &Found) {
  for ([[maybe_unused]] BasicBlock *Before : inverse_depth_first_ext(&Last, Found)) {
  }
}

static bool isStream(const GlobalValue &Symbol) {
  return isLibrarySymbol(Symbol.getName()) && involvesStreamOrFile(Symbol.getName());
}

/// What `I` itself names of the host's libraries, and the device lacks.
static const GlobalValue *findHostSymbol(const Instruction &I) {
  for (const Value *Operand : I.operands())
    if (const auto *Symbol = dyn_cast<GlobalValue>(Operand);
        Symbol && (isStream(*Symbol) || isLibraryWithoutSource(*Symbol)))
      return Symbol;
  return nullptr;
}

static std::string explainCut(const GlobalValue &Symbol) {
  if (isStream(Symbol))
    return "the code failed; its message is lost, since it is written with a stream";
  return "the code failed, and would have gone on to use '" + spellSymbol(Symbol.getName()) + "'";
}

/// Null unless `I` calls a function whose definition is here.
Function *FailurePaths::preparedCallee(Instruction &I) {
  auto *Call = dyn_cast<CallInst>(&I);
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  // Streams are cut or reported where they are first named.
  if (!Callee || Callee->isDeclaration() || Callee->isInterposable() || isStream(*Callee))
    return nullptr;
  prepare(*Callee);
  return Callee;
}

bool FailurePaths::stops(BasicBlock &Block) {
  return isa<UnreachableInst>(Block.getTerminator()) ||
         any_of(Block, [&](Instruction &I) { return NeverReturning.contains(preparedCallee(I)); });
}

bool FailurePaths::reachesHostLibrary(Function &Root) {
  SetVector<Function *> Reached;
  Reached.insert(&Root);
  for (std::size_t Next = 0; Next < Reached.size(); ++Next) {
    if (WithoutHostLibrary.contains(Reached[Next]))
      continue;
    for (Instruction &I : instructions(*Reached[Next])) {
      if (findHostSymbol(I))
        return true;
      if (Function *Callee = preparedCallee(I))
        Reached.insert(Callee);
    }
  }
  WithoutHostLibrary.insert_range(Reached);
  return false;
}

Function &FailurePaths::failingCopyOf(Function &F) {
  if (Function *Made = FailingCopies.lookup(&F))
    return *Made;
  ValueToValueMapTy Values;
  Function *Copy = CloneFunction(&F, Values);
  Copy->setLinkage(GlobalValue::InternalLinkage);
  Copy->setComdat(nullptr);
  FailingCopies[&F] = FailingCopies[Copy] = Copy;
  Prepared.insert(Copy);
  for (BasicBlock &Block : *Copy)
    cut(Block);
  EliminateUnreachableBlocks(*Copy);
  return *Copy;
}

void FailurePaths::cut(BasicBlock &Block) {
  for (Instruction &I : make_range(Block.getFirstNonPHIIt(), Block.end())) {
    if (const GlobalValue *Symbol = findHostSymbol(I)) {
      IRBuilder<> B(&I);
      emitFailure(B, explainCut(*Symbol));
      changeToUnreachable(&I);
      return;
    }
    if (Function *Callee = preparedCallee(I); Callee && reachesHostLibrary(*Callee))
      cast<CallInst>(I).setCalledFunction(&failingCopyOf(*Callee));
  }
}

void FailurePaths::prepare(Function &F) {
  if (F.isDeclaration() || !Prepared.insert(&F).second)
    return;
  removeUnwinding(F);

  BlockSet Failing;
  BlockSet Returning;
  for (BasicBlock &Block : F) {
    if (stops(Block)) {
      addBlocksLeadingTo(Block, Failing);
      Returning.insert(&Block); // No path to a return goes through it.
    }
  }
  if (Failing.empty())
    return;
  const SmallVector<BasicBlock *> Stopping(Returning.begin(), Returning.end());
  for (BasicBlock &Block : F)
    if (isa<ReturnInst>(Block.getTerminator()))
      addBlocksLeadingTo(Block, Returning);
  for (BasicBlock *Block : Stopping)
    Returning.erase(Block);

  if (!Returning.contains(&F.getEntryBlock()))
    NeverReturning.insert(&F);
  for (BasicBlock &Block : F)
    if (Failing.contains(&Block) && !Returning.contains(&Block))
      cut(Block);
  EliminateUnreachableBlocks(F);
}

} // namespace kernelc
