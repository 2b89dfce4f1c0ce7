#include "Cpu/ThreadLoops.h"

#include "Cpu/Polling.h"
#include "Cpu/ThreadState.h"
#include "IR/IRHelpers.h"
#include "IR/Primitives.h"
#include "Support/Assert.h"

using namespace llvm;

namespace kernelc {

using detail::cpu_thread;

bool waitsForOtherThreads(Function &Body) {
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

/// Runs the given thread, and then those after it along x for as long as the runtime allows. This spares a
/// kernel that seldom waits a call for each thread.
static void emitThreadsUntilOneWaits(IRBuilderBase &B, Value *Given, Value *Copy, function_ref<void()> Run) {
  Value *Count = loadSpecial(B, Copy, detail::special_block_dim);
  Function *Entry = B.GetInsertBlock()->getParent();
  BasicBlock *Head = BasicBlock::Create(B.getContext(), "", Entry);
  BasicBlock *Advance = BasicBlock::Create(B.getContext(), "", Entry);
  BasicBlock *After = BasicBlock::Create(B.getContext(), "", Entry);
  B.CreateBr(Head);
  B.SetInsertPoint(Head);
  Run();
  Value *Next = B.CreateAdd(loadSpecial(B, Copy, detail::special_thread), B.getInt32(1));
  Value *MayGoOn = B.CreateIsNotNull(
      B.CreateLoad(B.getInt8Ty(), B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Given,
                                                               offsetof(cpu_thread, runs_successors))));
  B.CreateCondBr(B.CreateAnd(MayGoOn, B.CreateICmpULT(Next, Count)), Advance, After);
  B.SetInsertPoint(Advance);
  for (Value *State : {Given, Copy})
    B.CreateStore(Next, specialAddress(B, State, B.getInt32(detail::special_thread)));
  B.CreateBr(Head);
  B.SetInsertPoint(After);
}

void addCpuEntry(Function &Body, bool Cooperates) {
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
  auto Run = [&] { B.CreateCall(&Body, Entry->getArg(0))->setCallingConv(Body.getCallingConv()); };
  if (!Cooperates)
    emitThreadLoop(B, Thread, 2, Run);
  else if (any_of(findCallees(Body), [](const Function *F) { return isMeetingPoint(*F); }))
    Run();
  else
    emitThreadsUntilOneWaits(B, Entry->getArg(1), Thread, Run);
  B.CreateRetVoid();
}

Value *threadStateOf(Function &CpuEntry) {
  Instruction &First = CpuEntry.getEntryBlock().front();
  KERNELC_ASSERT(isa<AllocaInst>(First) && "addCpuEntry puts it there");
  return &First;
}

} // namespace kernelc
