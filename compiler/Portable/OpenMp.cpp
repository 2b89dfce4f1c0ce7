// Clang does most of a directive's work itself: it makes the private copies, combines reductions, emits
// atomic instructions, and moves a region's body into a function. What is left are calls of LLVM's OpenMP
// runtime, which start the threads and share out the work. Each of those is replaced here by what it does for
// a team of one:
//
//   __kmpc_fork_call(where, 2, @body, %a, %b)    becomes    @body(&zero, &zero, %a, %b)
//
// So a loop gets its whole range as one chunk, and a task runs where it is made. A `critical` section still
// takes a lock, in stdlib/support/openmp.cpp, because the other threads of the launch can reach it too.
//
// This runs before a unit is stored, so stored code does not depend on that runtime's interface.
#include "Portable/OpenMp.h"

#include "IR/IRHelpers.h"
#include "Support/Assert.h"
#include "Support/DiagnosticTable.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

#include <cstdint>

using namespace llvm;

namespace kernelc {
namespace {

// The runtime's task starts with these, and its private variables follow. Only a `taskloop` has the last.
constexpr unsigned TaskSharedsOffset = 0;
constexpr unsigned TaskEntryOffset = 8;
constexpr unsigned TaskDestructorsOffset = 24;
constexpr unsigned TaskIsLastOffset = 64;
constexpr unsigned TaskHasDestructorsFlag = 8;

constexpr unsigned ScheduleKindMask = 0xff;
constexpr unsigned StaticChunkedSchedule = 33;

/// The runtime's functions that do nothing for one thread, or answer zero. They lack the prefix `__kmpc_`.
constexpr StringLiteral Idle[] = {"barrier",
                                  "cancel",
                                  "cancel_barrier",
                                  "cancellationpoint",
                                  "copyprivate",
                                  "dispatch_deinit",
                                  "dispatch_fini_4",
                                  "dispatch_fini_4u",
                                  "dispatch_fini_8",
                                  "dispatch_fini_8u",
                                  "doacross_fini",
                                  "doacross_init",
                                  "doacross_post",
                                  "doacross_wait",
                                  "end_masked",
                                  "end_master",
                                  "end_ordered",
                                  "end_reduce",
                                  "end_reduce_nowait",
                                  "end_serialized_parallel",
                                  "end_single",
                                  "end_taskgroup",
                                  "for_static_fini",
                                  "global_thread_num",
                                  "omp_reg_task_with_affinity",
                                  "omp_task_begin_if0",
                                  "omp_taskwait",
                                  "omp_taskwait_deps_51",
                                  "omp_taskyield",
                                  "omp_wait_deps",
                                  "ordered",
                                  "push_num_teams",
                                  "push_num_teams_51",
                                  "push_num_threads",
                                  "push_num_threads_strict",
                                  "push_proc_bind",
                                  "serialized_parallel",
                                  "set_thread_limit",
                                  "task_reduction_modifier_fini",
                                  "taskgroup",
                                  "taskred_init",
                                  "taskred_modifier_init"};

/// Those that answer one: this thread runs the region, or combines the reduction without atomics.
constexpr StringLiteral Chosen[] = {"master", "reduce", "reduce_nowait", "single"};

/// Replaces the calls in one function. Each method builds before the call, and returns the call's result, or
/// null if that is zero or there is none.
class Serializer {
public:
  explicit Serializer(Function &F) : F(F), B(F.getContext()) {}

  void replace(CallInst &Call, StringRef Name) {
    B.SetInsertPoint(&Call);
    Value *Result = emit(Call, Name);
    if (!Call.use_empty())
      Call.replaceAllUsesWith(Result ? Result : Constant::getNullValue(Call.getType()));
    Call.eraseFromParent();
  }

private:
  Value *emit(CallInst &Call, StringRef Name) {
    using Method = Value *(Serializer::*)(CallInst &);
    static const StringMap<Method> Methods = {{"fork_call", &Serializer::fork},
                                              {"fork_teams", &Serializer::fork},
                                              {"masked", &Serializer::isThreadZero},
                                              {"flush", &Serializer::flush},
                                              {"critical", &Serializer::enterCritical},
                                              {"critical_with_hint", &Serializer::enterCritical},
                                              {"end_critical", &Serializer::leaveCritical},
                                              {"for_static_init_4", &Serializer::startStaticLoop},
                                              {"for_static_init_4u", &Serializer::startStaticLoop},
                                              {"for_static_init_8", &Serializer::startStaticLoop},
                                              {"for_static_init_8u", &Serializer::startStaticLoop},
                                              {"dispatch_init_4", &Serializer::startDynamicLoop},
                                              {"dispatch_init_4u", &Serializer::startDynamicLoop},
                                              {"dispatch_init_8", &Serializer::startDynamicLoop},
                                              {"dispatch_init_8u", &Serializer::startDynamicLoop},
                                              {"dispatch_next_4", &Serializer::takeChunk},
                                              {"dispatch_next_4u", &Serializer::takeChunk},
                                              {"dispatch_next_8", &Serializer::takeChunk},
                                              {"dispatch_next_8u", &Serializer::takeChunk},
                                              {"omp_task_alloc", &Serializer::makeTask},
                                              {"omp_target_task_alloc", &Serializer::makeTask},
                                              {"omp_task", &Serializer::runTask},
                                              {"omp_task_with_deps", &Serializer::runTask},
                                              {"taskloop", &Serializer::runTaskLoop},
                                              {"taskloop_5", &Serializer::runTaskLoop},
                                              {"omp_task_complete_if0", &Serializer::endTask},
                                              {"task_reduction_get_th_data", &Serializer::findReductionItem}};
    if (const Method Found = Methods.lookup(Name))
      return (this->*Found)(Call);
    if (is_contained(Chosen, Name))
      return B.getInt32(1);
    if (is_contained(Idle, Name))
      return nullptr;
    emitUnsupported(B, diag::UnsupportedOpenMp(Call.getCalledFunction()->getName()));
    // Not a constant, or the code that uses it would count as undefined and be dropped, with the error.
    return Call.getType()->isPointerTy() ? makeLocal(B.getInt8Ty()) : nullptr;
  }

  AllocaInst *makeLocal(Type *Held) {
    return IRBuilder<>(&F.getEntryBlock(), F.getEntryBlock().begin()).CreateAlloca(Held);
  }

  Value *at(Value *Task, unsigned Offset) {
    return B.CreateConstInBoundsGEP1_32(B.getInt8Ty(), Task, Offset);
  }

  /// (where, count, body, captures...)
  Value *fork(CallInst &Call) {
    Value *ThreadNumber = makeLocal(B.getInt32Ty());
    B.CreateStore(B.getInt32(0), ThreadNumber);
    SmallVector<Value *> Arguments = {ThreadNumber, ThreadNumber};
    append_range(Arguments, drop_begin(Call.args(), 3));
    B.CreateCall(cast<Function>(Call.getArgOperand(2)), Arguments);
    return nullptr;
  }

  /// (where, thread, filter)
  Value *isThreadZero(CallInst &Call) {
    return B.CreateZExt(B.CreateIsNull(Call.getArgOperand(2)), Call.getType());
  }

  Value *flush(CallInst &) { return B.CreateFence(AtomicOrdering::SequentiallyConsistent); }
  Value *enterCritical(CallInst &) { return emitCall(B, "__kernelc_enter_critical", B.getVoidTy()); }
  Value *leaveCritical(CallInst &) { return emitCall(B, "__kernelc_leave_critical", B.getVoidTy()); }

  /// (where, thread, schedule, &is_last, &lower, &upper, &stride, increment, chunk). The bounds come in as
  /// those of the whole loop, and go out as those of the first chunk.
  Value *startStaticLoop(CallInst &Call) {
    Value *Chunk = Call.getArgOperand(8);
    Constant *One = ConstantInt::get(Chunk->getType(), 1);
    Value *Lower = B.CreateLoad(Chunk->getType(), Call.getArgOperand(4));
    // With chunks of one, Clang may step by the stride and ignore the upper bound.
    const std::uint64_t Schedule = cast<ConstantInt>(Call.getArgOperand(2))->getZExtValue();
    if ((Schedule & ScheduleKindMask) == StaticChunkedSchedule && Chunk == One)
      B.CreateStore(Lower, Call.getArgOperand(5));
    Value *Upper = B.CreateLoad(Chunk->getType(), Call.getArgOperand(5));
    B.CreateStore(B.CreateAdd(B.CreateSub(Upper, Lower), One), Call.getArgOperand(6));
    B.CreateStore(B.getInt32(1), Call.getArgOperand(3));
    return nullptr;
  }

  /// (where, thread, schedule, lower, upper, stride, chunk)
  Value *startDynamicLoop(CallInst &Call) {
    Loop = {Call.getArgOperand(3), Call.getArgOperand(4), Call.getArgOperand(5), makeLocal(B.getInt32Ty())};
    B.CreateStore(B.getInt32(1), Loop.HasChunk);
    return nullptr;
  }

  /// (where, thread, &is_last, &lower, &upper, &stride). The result says whether there was a chunk.
  Value *takeChunk(CallInst &Call) {
    KERNELC_ASSERT(Loop.HasChunk); // Clang emits a loop's start before its header.
    B.CreateStore(B.getInt32(1), Call.getArgOperand(2));
    B.CreateStore(Loop.Lower, Call.getArgOperand(3));
    B.CreateStore(Loop.Upper, Call.getArgOperand(4));
    B.CreateStore(Loop.Stride, Call.getArgOperand(5));
    Value *HadChunk = B.CreateLoad(B.getInt32Ty(), Loop.HasChunk);
    B.CreateStore(B.getInt32(0), Loop.HasChunk);
    return HadChunk;
  }

  /// (where, thread, flags, task_bytes, shared_bytes, entry). A task has ended before the next one is made at
  /// the same place, so it can lie on the stack.
  Value *makeTask(CallInst &Call) {
    auto MakeStorage = [&](Value *Bytes) {
      AllocaInst *Storage =
          makeLocal(ArrayType::get(B.getInt8Ty(), cast<ConstantInt>(Bytes)->getZExtValue()));
      Storage->setAlignment(Align(64)); // The runtime gives a task a cache line of its own.
      return Storage;
    };
    Value *Task = MakeStorage(Call.getArgOperand(3));
    B.CreateStore(MakeStorage(Call.getArgOperand(4)), at(Task, TaskSharedsOffset));
    B.CreateStore(Call.getArgOperand(5), at(Task, TaskEntryOffset));
    Tasks[Task] = {Call.getArgOperand(2), Call.getArgOperand(5)};
    return Task;
  }

  void callWithTask(Value *Callee, Value *Task) {
    B.CreateCall(FunctionType::get(B.getInt32Ty(), {B.getInt32Ty(), B.getPtrTy()}, false), Callee,
                 {B.getInt32(0), Task});
  }

  /// (where, thread, task, ...)
  Value *runTask(CallInst &Call) {
    Value *Task = Call.getArgOperand(2);
    if (const auto Made = Tasks.find(Task); Made != Tasks.end()) {
      callWithTask(Made->second.Entry, Task);
      return endTask(Call);
    }
    // An untied task submits itself again, to go on with its next part.
    callWithTask(B.CreateLoad(B.getPtrTy(), at(Task, TaskEntryOffset)), Task);
    return nullptr;
  }

  /// (where, thread, task, ...). The task holds the bounds of the whole loop already.
  Value *runTaskLoop(CallInst &Call) {
    B.CreateStore(B.getInt32(1), at(Call.getArgOperand(2), TaskIsLastOffset));
    return runTask(Call);
  }

  /// (where, thread, task, ...). Destroys the task's private variables.
  Value *endTask(CallInst &Call) {
    Value *Task = Call.getArgOperand(2);
    Value *HasDestructors = B.CreateIsNotNull(B.CreateAnd(Tasks.at(Task).Flags, TaskHasDestructorsFlag));
    if (HasDestructors == B.getFalse())
      return nullptr;
    B.SetInsertPoint(SplitBlockAndInsertIfThen(HasDestructors, Call.getIterator(), /*Unreachable=*/false));
    callWithTask(B.CreateLoad(B.getPtrTy(), at(Task, TaskDestructorsOffset)), Task);
    return nullptr;
  }

  /// (thread, group, item). Tasks that run in turn can all reduce into the original.
  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): `Methods` holds it.
  Value *findReductionItem(CallInst &Call) { return Call.getArgOperand(2); }

  struct DynamicLoop {
    Value *Lower = nullptr;
    Value *Upper = nullptr;
    Value *Stride = nullptr;
    Value *HasChunk = nullptr;
  };
  struct MadeTask {
    Value *Flags;
    Value *Entry;
  };

  Function &F;
  IRBuilder<> B;
  DynamicLoop Loop; ///< The one that was started last. Those of one function do not nest.
  DenseMap<Value *, MadeTask> Tasks;
};

/// `simd` orders a loop to be vectorised, and LLVM warns where it is not. A device thread is one lane.
void dropSimdOrder(Instruction &I) {
  if (MDNode *Loop = I.getMetadata(LLVMContext::MD_loop);
      Loop && findOptionMDForLoopID(Loop, "llvm.loop.vectorize.enable"))
    I.setMetadata(LLVMContext::MD_loop, nullptr);
  I.setMetadata(LLVMContext::MD_access_group, nullptr);
}

/// Clang makes these for `lastprivate(conditional: ...)` and the like. Nothing else in C++ has their linkage.
void refuseInventedGlobal(GlobalVariable &V) {
  for (Use &U : make_early_inc_range(V.uses()))
    if (auto *User = dyn_cast<Instruction>(U.getUser()); User && !isa<PHINode>(User)) {
      IRBuilder<> B(User);
      emitUnsupported(B, diag::OpenMpGlobalState());
      B.SetInsertPointPastAllocas(User->getFunction());
      U.set(B.CreateAlloca(V.getValueType()));
    }
}

} // namespace

void serializeOpenMp(Module &M) {
  for (Function &F : M) {
    SmallVector<CallBase *> Calls;
    for (Instruction &I : instructions(F)) {
      dropSimdOrder(I);
      if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->getCalledFunction())
        Calls.push_back(Call);
    }
    Serializer Replacer(F);
    for (CallBase *Call : Calls)
      if (StringRef Name = Call->getCalledFunction()->getName(); Name.consume_front("__kmpc_"))
        Replacer.replace(
            isa<InvokeInst>(Call) ? *changeToCall(cast<InvokeInst>(Call)) : cast<CallInst>(*Call), Name);
  }
  for (GlobalVariable &V : M.globals())
    if (V.hasCommonLinkage())
      refuseInventedGlobal(V);
}

} // namespace kernelc
