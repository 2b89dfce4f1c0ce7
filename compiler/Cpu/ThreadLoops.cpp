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
  emitThreadLoop(B, Thread, Cooperates ? -1 : 2,
                 [&] { B.CreateCall(&Body, Entry->getArg(0))->setCallingConv(Body.getCallingConv()); });
  B.CreateRetVoid();
}

Value *threadStateOf(Function &CpuEntry) {
  Instruction &First = CpuEntry.getEntryBlock().front();
  KERNELC_ASSERT(isa<AllocaInst>(First) && "addCpuEntry puts it there");
  return &First;
}

} // namespace kernelc
