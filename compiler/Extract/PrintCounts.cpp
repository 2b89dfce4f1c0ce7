#include "Extract/PrintCounts.h"

#include "IR/IRHelpers.h"
#include "IR/Primitives.h"

#include "kernelc/detail/abi.hpp"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace kernelc {

/// `if (on_gpu() && state.print_calls++ == 0) state.report->has_printed = 1;`
static void countBefore(CallInst &Print) {
  using detail::failure_report;
  using detail::failure_state;
  IRBuilder<> B(&Print);
  auto EnterIf = [&](Value *Condition) {
    B.SetInsertPoint(SplitBlockAndInsertIfThen(Condition, B.GetInsertPoint(), /*Unreachable=*/false));
  };
  auto Member = [&](Value *Object, std::size_t Offset) {
    return B.CreateConstGEP1_64(B.getInt8Ty(), Object, Offset);
  };

  Value *State = Print.getModule()->getOrInsertGlobal(FailureVariable, B.getInt8Ty());
  EnterIf(emitCall(B, symbolOf(Primitive::on_gpu), B.getInt1Ty()));
  Value *Earlier = B.CreateAtomicRMW(AtomicRMWInst::Add, Member(State, offsetof(failure_state, print_calls)),
                                     B.getInt64(1), Align(8), AtomicOrdering::Monotonic);
  EnterIf(B.CreateIsNull(Earlier));
  Value *Report = B.CreateLoad(B.getPtrTy(), Member(State, offsetof(failure_state, report)));
  B.CreateStore(B.getInt32(1), Member(Report, offsetof(failure_report, has_printed)));
}

void countPrints(Module &M) {
  for (StringRef Name : {"printf", "puts", "putchar"})
    if (Function *Print = M.getFunction(Name); Print && Print->isDeclaration())
      for (User *U : to_vector(Print->users()))
        if (auto *Call = dyn_cast<CallInst>(U))
          countBefore(*Call);
}

} // namespace kernelc
