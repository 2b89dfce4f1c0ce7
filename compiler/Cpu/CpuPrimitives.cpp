// The thread's state and its block's shared variables reach the code as hidden arguments. A primitive that
// needs no more than those is written inline, and any other is a call of the runtime.
#include "Cpu/CpuPrimitives.h"

#include "Cpu/ActiveMask.h"
#include "Cpu/ThreadLoops.h"
#include "Cpu/ThreadState.h"
#include "IR/HiddenArguments.h"
#include "IR/IRHelpers.h"
#include "IR/PrimitiveCopy.h"
#include "IR/Primitives.h"
#include "Unit/Unit.h"

using namespace llvm;

namespace kernelc {

using detail::cpu_thread;

static Value *loadPointer(IRBuilderBase &B, Value *Thread, std::size_t Offset) {
  return B.CreateLoad(B.getPtrTy(), B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Thread, Offset));
}

/// For calls that need do nothing here, or are in code that cannot run.
static Value *emitNothing(IRBuilderBase &, CallInst &Call) {
  return Call.use_empty() ? nullptr : PoisonValue::get(Call.getType());
}

static Value *emitGlobalId(IRBuilderBase &B, Value *Thread) {
  auto Wide = [&](int Which) { return B.CreateZExt(loadSpecial(B, Thread, Which), B.getInt64Ty()); };
  Value *Block = Wide(detail::special_block);
  Value *Start = B.CreateNUWMul(Block, Wide(detail::special_block_dim));
  return B.CreateNUWAdd(Start, Wide(detail::special_thread));
}

static void lower(Module &M, Primitive Which, Value *Thread) {
  switch (Which) {
  case Primitive::special:
    return replacePrimitive(M, Which, [&](IRBuilderBase &B, CallInst &Call) {
      return B.CreateLoad(B.getInt32Ty(), specialAddress(B, Thread, Call.getArgOperand(0)));
    });
  case Primitive::global_id:
    return replacePrimitive(M, Which, [&](IRBuilderBase &B, CallInst &) { return emitGlobalId(B, Thread); });
  case Primitive::dynamic_shared:
    return replacePrimitive(M, Which, [&](IRBuilderBase &B, CallInst &) {
      return loadPointer(B, Thread, offsetof(cpu_thread, dynamic_shared));
    });
  case Primitive::on_gpu:
  case Primitive::architecture:
  case Primitive::has_warpgroups:
    return replacePrimitive(
        M, Which, [](IRBuilderBase &, CallInst &Call) { return Constant::getNullValue(Call.getType()); });
  case Primitive::fence:
    return replacePrimitive(M, Which, [](IRBuilderBase &B, CallInst &) {
      return B.CreateFence(AtomicOrdering::SequentiallyConsistent);
    });
  case Primitive::in_scope:
    return replacePrimitive(M, Which, [](IRBuilderBase &, CallInst &Call) { return Call.getArgOperand(0); });
  case Primitive::copy:
    return replacePrimitive(M, Which, [](IRBuilderBase &, CallInst &Call) {
      emitPlainCopy(*asPrimitiveCopy(Call), Align(1), Call);
      return nullptr;
    });
  case Primitive::commit_copies:
  case Primitive::wait_for_copies:
  case Primitive::prefetch:
  case Primitive::reduce:
  case Primitive::unsupported:
    return replacePrimitive(M, Which, emitNothing);
  default:
    Function &InRuntime = *M.getFunction(symbolOf(Which));
    InRuntime.setName(cpuSymbolOf(Which));
    InRuntime.addFnAttr(SystemAttribute);
  }
}

DenseMap<const Function *, std::uint32_t> lowerCpuPrimitives(Module &M) {
  lowerActiveMask(M);
  SmallVector<GlobalVariable *> Hidden;
  for (GlobalVariable &V : M.globals())
    if (V.hasAttribute(SharedAttribute))
      Hidden.push_back(&V);
  GlobalVariable *Thread =
      Hidden.emplace_back(M.getOrInsertGlobal("__kernelc_thread", Type::getInt8Ty(M.getContext())));
  for (const Primitive Which : primitivesIn(M))
    lower(M, Which, Thread);
  for (Function &F : M)
    if (F.hasFnAttribute(InlinePtxAttribute))
      replaceCalls(M, F.getName(), emitNothing);

  DenseMap<const Function *, std::uint32_t> SharedBytes;
  passAsArguments(M, Hidden, [&](Function &Entry, GlobalVariable &V, IRBuilderBase &B) {
    if (&V == Thread)
      return threadStateOf(Entry);
    const std::uint64_t Offset = alignTo(SharedBytes[&Entry], V.getAlign().valueOrOne());
    SharedBytes[&Entry] = Offset + M.getDataLayout().getTypeAllocSize(V.getValueType());
    return B.CreateConstInBoundsGEP1_64(
        B.getInt8Ty(), loadPointer(B, Entry.getArg(1), offsetof(cpu_thread, shared)), Offset);
  });
  dropUnused(M);
  return SharedBytes;
}

} // namespace kernelc
