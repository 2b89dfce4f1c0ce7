// On the CPU device a thread's indices live in a `cpu_thread`, and shared variables in the block's memory;
// both reach the code as hidden arguments. A kernel whose threads never wait for each other loops over its
// block.
#include "Cpu/CpuLowering.h"

#include "Cpu/Polling.h"
#include "IR/HiddenArguments.h"
#include "IR/IRHelpers.h"
#include "IR/Optimizer.h"
#include "IR/Primitives.h"

#include "kernelc/detail/abi.hpp"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace kernelc {

using detail::cpu_thread;

static Value *specialAddress(IRBuilderBase &B, Value *Thread, Value *Which) {
  return B.CreateInBoundsGEP(
      B.getInt32Ty(), B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Thread, offsetof(cpu_thread, special)),
      Which);
}

static Value *loadSpecial(IRBuilderBase &B, Value *Thread, int Which) {
  return B.CreateLoad(B.getInt32Ty(), specialAddress(B, Thread, B.getInt32(Which)));
}

static Value *loadPointer(IRBuilderBase &B, Value *Thread, std::size_t Offset) {
  return B.CreateLoad(B.getPtrTy(), B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Thread, Offset));
}

static void lowerPrimitives(Module &M, GlobalVariable *Thread) {
  replaceCalls(M, "__kernelc_special", [&](IRBuilderBase &B, CallInst &Call) {
    return B.CreateLoad(B.getInt32Ty(), specialAddress(B, Thread, Call.getArgOperand(0)));
  });
  replaceCalls(M, "__kernelc_global_id", [&](IRBuilderBase &B, CallInst &) {
    auto Wide = [&](int Which) { return B.CreateZExt(loadSpecial(B, Thread, Which), B.getInt64Ty()); };
    Value *Block = Wide(detail::special_block);
    Value *Start = B.CreateNUWMul(Block, Wide(detail::special_block_dim));
    return B.CreateNUWAdd(Start, Wide(detail::special_thread));
  });
  replaceCalls(M, "__kernelc_dynamic_shared", [&](IRBuilderBase &B, CallInst &) {
    return loadPointer(B, Thread, offsetof(cpu_thread, dynamic_shared));
  });
  replaceCalls(M, "__kernelc_on_gpu", [](IRBuilderBase &B, CallInst &) { return B.getFalse(); });
  replaceCalls(M, "__kernelc_fence", [](IRBuilderBase &B, CallInst &) {
    return B.CreateFence(AtomicOrdering::SequentiallyConsistent);
  });
  for (Function &F : M) {
    if (F.hasFnAttribute(InlinePtxAttribute) || F.getName() == UnsupportedMarker)
      replaceCalls(M, F.getName(), [](IRBuilderBase &, CallInst &Call) {
        return Call.use_empty() ? nullptr : PoisonValue::get(Call.getType());
      });
    else if (isMeetingPoint(F) || F.getName() == "__kernelc_exit")
      F.setName("__kernelc_cpu_" + F.getName().drop_front(StringRef("__kernelc_").size()).str());
  }
}

static bool cooperates(Function &Body) {
  return any_of(findCallees(Body),
                [](const Function *F) { return isMeetingPoint(*F) || F->getName() == YieldFunction; });
}

/// Emits `for (thread[Axis] = 0; thread[Axis] < block_dim[Axis]; ++thread[Axis])` around the axes below it.
static void emitThreadLoop(IRBuilderBase &B, Value *Thread, int Axis, function_ref<void()> Run) {
  if (Axis < 0)
    return Run();
  Value *Count = loadSpecial(B, Thread, detail::special_block_dim + Axis);
  BasicBlock *Before = B.GetInsertBlock();
  BasicBlock *Head = BasicBlock::Create(B.getContext(), "", Before->getParent());
  BasicBlock *After = BasicBlock::Create(B.getContext(), "", Before->getParent());
  B.CreateBr(Head);
  B.SetInsertPoint(Head);
  PHINode *Index = B.CreatePHI(B.getInt32Ty(), 2);
  B.CreateStore(Index, specialAddress(B, Thread, B.getInt32(detail::special_thread + Axis)));
  emitThreadLoop(B, Thread, Axis - 1, Run);
  Value *Next = B.CreateAdd(Index, B.getInt32(1), "", true, true);
  Index->addIncoming(B.getInt32(0), Before);
  Index->addIncoming(Next, B.GetInsertBlock());
  B.CreateCondBr(B.CreateICmpULT(Next, Count), Head, After);
  B.SetInsertPoint(After);
}

/// Returns the entry's own copy of its `cpu_thread`, which the optimiser can keep in registers.
static Value *defineEntry(Function &Body, bool Cooperates) {
  IRBuilder<> B(Body.getContext());
  Function *Entry = Function::Create(FunctionType::get(B.getVoidTy(), {B.getPtrTy(), B.getPtrTy()}, false),
                                     GlobalValue::ExternalLinkage, "", Body.getParent());
  Entry->takeName(&Body);
  Entry->addParamAttrs(0, AttrBuilder(B.getContext(), Body.getAttributes().getParamAttrs(0)));
  Body.setLinkage(GlobalValue::InternalLinkage);
  Body.setName(Entry->getName() + ".thread");
  Body.addFnAttr(Attribute::AlwaysInline);
  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "", Entry));
  AllocaInst *Thread = B.CreateAlloca(ArrayType::get(B.getInt64Ty(), divideCeil(sizeof(cpu_thread), 8)));
  B.CreateMemCpy(Thread, Align(8), Entry->getArg(1), Align(8), sizeof(cpu_thread));
  emitThreadLoop(B, Thread, Cooperates ? -1 : 2,
                 [&] { B.CreateCall(&Body, Entry->getArg(0))->setCallingConv(Body.getCallingConv()); });
  B.CreateRetVoid();
  return Thread;
}

static void setHostAttributes(Function &F, const BuildFacts &Build) {
  F.setNotConvergent();
  // A fixed processor keeps results independent of -march.
  F.addFnAttr("target-cpu", "x86-64");
  F.addFnAttr("target-features", "+sse2");
  F.setUWTableKind(UWTableKind::Default);
  if (Build.HasDebugInfo || Build.SanitizesAddresses || Build.SanitizesThreads)
    F.addFnAttr("frame-pointer", "all");
  if (Build.SanitizesAddresses)
    F.addFnAttr(Attribute::SanitizeAddress);
  if (Build.SanitizesThreads)
    F.addFnAttr(Attribute::SanitizeThread);
}

void lowerForCpu(Module &M, UnitFacts &Facts, const Triple &Host) {
  const std::unique_ptr<TargetMachine> Machine = createCpuMachine(Host);
  M.setTargetTriple(Host);
  M.setDataLayout(Machine->createDataLayout());
  if (!Facts.Build.HasDebugInfo)
    StripDebugInfo(M);
  yieldWhilePolling(M, !wantsDebuggableCode(Facts.Build));

  DenseMap<const Function *, std::pair<format::needs *, Value *>> Entries;
  for (KernelFacts &Kernel : Facts.Kernels) {
    Function &Body = *M.getFunction(Kernel.Body);
    Kernel.Record.cpu.cooperates = cooperates(Body);
    Value *Thread = defineEntry(Body, Kernel.Record.cpu.cooperates);
    Entries[M.getFunction(Kernel.Body)] = {&Kernel.Record.cpu, Thread};
  }
  yieldWhileRetrying(M, !wantsDebuggableCode(Facts.Build));

  SmallVector<GlobalVariable *> Hidden;
  for (GlobalVariable &V : M.globals())
    if (V.hasAttribute(SharedAttribute))
      Hidden.push_back(&V);
  GlobalVariable *Thread =
      Hidden.emplace_back(M.getOrInsertGlobal("__kernelc_thread", Type::getInt8Ty(M.getContext())));
  lowerPrimitives(M, Thread);
  passAsArguments(M, Hidden, [&](Function &Entry, GlobalVariable &V, IRBuilderBase &B) {
    auto [Needs, Copy] = Entries[&Entry];
    if (&V == Thread)
      return Copy;
    const std::uint64_t Offset = alignTo(Needs->shared_bytes, V.getAlign().valueOrOne());
    Needs->shared_bytes = Offset + M.getDataLayout().getTypeAllocSize(V.getValueType());
    return B.CreateConstInBoundsGEP1_64(
        B.getInt8Ty(), loadPointer(B, Entry.getArg(1), offsetof(cpu_thread, shared)), Offset);
  });
  dropUnused(M);

  for (GlobalObject &Symbol : M.global_objects()) {
    // The back end calls memcpy and the like by name, and must get the C library's.
    if (Symbol.hasLocalLinkage() && Symbol.hasName())
      Symbol.setName(Symbol.getName().str() + ".device");
    auto *F = dyn_cast<Function>(&Symbol);
    if (F && !F->isDeclaration())
      setHostAttributes(*F, Facts.Build);
    else if (F && !F->isIntrinsic() && !F->getName().starts_with("__kernelc_") &&
             !F->hasFnAttribute(SystemAttribute) && wantsDebuggableCode(Facts.Build))
      F->setLinkage(GlobalValue::ExternalWeakLinkage); // Only dead code calls it, and it may exist nowhere.
  }
  // An optimising build does this later, along with the host's code.
  if (!Facts.Build.IsOptimized && !wantsDebuggableCode(Facts.Build))
    runPasses(M, *Machine, "default<O2>");
}

} // namespace kernelc
