#include "Gpu/GpuLowering.h"

#include "Gpu/Atomics.h"
#include "Gpu/BlockCopies.h"
#include "Gpu/Contraction.h"
#include "Gpu/Entries.h"
#include "Gpu/GpuPrimitives.h"
#include "Gpu/MathLibrary.h"
#include "Gpu/Printf.h"
#include "IR/IRHelpers.h"
#include "IR/Optimizer.h"
#include "Tuning/Coarsening.h"
#include "Tuning/Merging.h"
#include "Tuning/RowIndices.h"
#include "Tuning/Unrolling.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace kernelc {

/// Keeps `.loc` lines alone: with any more, the driver's compiler stops optimising.
static void keepOnlyLineDirectives(Module &M) {
  stripNonLineTableDebugInfo(M);
  DebugInfoFinder Finder;
  Finder.processModule(M);
  M.getOrInsertNamedMetadata("llvm.dbg.cu")->clearOperands();
  DenseMap<DICompileUnit *, DICompileUnit *> Units;
  for (DICompileUnit *Old : Finder.compile_units())
    Units[Old] = DIBuilder(M).createCompileUnit(Old->getSourceLanguage(), Old->getFile(), "kernelc", true, "",
                                                0, "", DICompileUnit::DebugDirectivesOnly);
  for (DISubprogram *Function : Finder.subprograms())
    if (Function->getUnit())
      Function->replaceUnit(Units[Function->getUnit()]);
}

static void describeNeeds(Function &Body, const DenseSet<const Function *> &Recursive,
                          const KernelAccesses &Accesses, format::kernel &Kernel) {
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
  FindFunctionBackedges(Body, BackEdges);
  Kernel.is_straight = BackEdges.empty();
  SmallSetVector<GlobalValue *, 4> Variables;
  for (Function *F : findCallees(Body)) {
    Kernel.needs_stack |= Recursive.contains(F);
    Kernel.is_straight &= F == &Body || F->isDeclaration();
    Kernel.gpu.cooperates |= F->isIntrinsic() && F->isConvergent() && !F->doesNotReturn();
    for (Instruction &I : instructions(*F)) {
      Kernel.needs_stack |= isa<AllocaInst>(I) && !cast<AllocaInst>(I).isStaticAlloca();
      Kernel.is_straight &=
          !I.isAtomic() && !(isa<MemIntrinsic>(I) && !isa<Constant>(cast<MemIntrinsic>(I).getLength()));
      for (Value *Operand : I.operands())
        if (isa<ConstantExpr>(Operand))
          Variables.insert_range(findGlobals(*cast<Constant>(Operand)));
    }
  }
  Kernel.gpu.cooperates |= any_of(
      Variables, [](const GlobalValue *V) { return V->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED; });
  for (const GlobalValue *V : Variables)
    if (V->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED)
      Kernel.gpu.shared_bytes =
          alignTo(Kernel.gpu.shared_bytes, 16) + Body.getDataLayout().getTypeAllocSize(V->getValueType());

  // Failures that only the CPU device can have are gone by now.
  const format::access &Block = Accesses.List.front();
  Kernel.gpu.can_fail &= Block.reads || any_of(Accesses.Fixed, [&](const FixedLoad &Fixed) {
                           return !Fixed.Source && Fixed.Offset == Kernel.failure_offset;
                         });
  Kernel.accesses = Accesses.List;
  Kernel.stores_pointers = Accesses.StoresPointers;
}

/// Such loads use the read-only cache. The back end finds them too, but gives up on long chains of addresses.
static void markInvariantLoads(Function &Entry) {
  for (Instruction &I : instructions(Entry)) {
    const auto *Load = dyn_cast<LoadInst>(&I);
    if (!Load || !Load->isSimple())
      continue;
    SmallVector<const Value *> Objects;
    getUnderlyingObjects(Load->getPointerOperand(), Objects, nullptr, /*MaxLookup=*/0);
    if (all_of(Objects, [](const Value *Object) {
          const auto *Parameter = dyn_cast<Argument>(Object);
          return Parameter && Parameter->hasNoAliasAttr() && Parameter->onlyReadsMemory() &&
                 !Parameter->hasByValAttr();
        }))
      I.setMetadata(LLVMContext::MD_invariant_load, MDNode::get(I.getContext(), {}));
  }
}

static void tune(Function &Entry, format::kernel &Kernel) {
  markInvariantLoads(Entry);
  if (Kernel.is_straight && !Kernel.gpu.cooperates) {
    addCoarsenedEntry(Entry, Kernel.merged);
    return;
  }
  splitRowIndices(Entry);
  // A launch bound shows that the author has already weighed registers against threads.
  if (Function *Merged = Kernel.max_threads ? nullptr : addMergedEntry(Entry, Kernel.merged))
    unrollLoadingLoops(*Merged);
  unrollLoadingLoops(Entry);
}

Error lowerForGpu(Module &M, UnitFacts &Facts, TargetMachine &Machine, const Architecture &Oldest) {
  if (Facts.Build.HasDebugInfo)
    keepOnlyLineDirectives(M);
  else
    StripDebugInfo(M);
  lowerGpuPrimitives(M);
  lowerPrintf(M);
  if (Error E = linkMath(M, findMathLibrary(), Oldest.Number))
    return E;
  inlineRemainingCalls(M);
  runPasses(M, Machine,
            "function(sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,adce),globaldce");

  // Any name will do for these, and the kernels may want theirs.
  unsigned Count = 0;
  for (GlobalObject &Symbol : M.global_objects())
    if (Symbol.hasLocalLinkage())
      Symbol.setName(Symbol.getName().starts_with("_Z")
                         ? Symbol.getName().split('.').first.str() + "_" + std::to_string(Count++)
                         : "__kernelc_" + std::to_string(Count++));
  for (Function &F : M)
    if (!F.isDeclaration())
      fixContraction(F);

  const DenseSet<const Function *> Recursive = findRecursive(M);
  for (KernelFacts &Kernel : Facts.Kernels) {
    Function &Body = *M.getFunction(Kernel.Body);
    const KernelAccesses Accesses = analyzeAccesses(Body, Kernel.Record, Facts.Tables);
    describeNeeds(Body, Recursive, Accesses, Kernel.Record);
    buildEntries(Body, Accesses, Kernel);
  }
  for (Function &F : M)
    lowerGlobalId(F, /*FitsInInt=*/false);
  runPasses(M, Machine, "function(infer-address-spaces)");
  optimize(M, Machine, [&] {
    for (KernelFacts &Kernel : Facts.Kernels)
      if (Function *Tuned = M.getFunction(Kernel.Record.tuned.symbol))
        tune(*Tuned, Kernel.Record);
  });
  expandBlockCopies(M);
  lowerAtomics(M);
  dropUnused(M);
  return Error::success();
}

} // namespace kernelc
