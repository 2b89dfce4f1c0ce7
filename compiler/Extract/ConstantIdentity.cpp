// A constant that is only read is compiled into the module, where it costs a launch nothing. One whose
// address is compared with a pointer from elsewhere, or is stored, has to be the object that the arguments
// know.
#include "Extract/ConstantIdentity.h"

#include "Unit/TypeQueries.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace kernelc {

using ValueSet = SmallSetVector<const Value *, 16>;

/// All that may hold an address in the constant, or in a table of such addresses.
static ValueSet findDerived(const GlobalVariable &Table) {
  ValueSet Derived;
  Derived.insert(&Table);
  for (std::size_t Next = 0; Next < Derived.size(); ++Next)
    for (const Use &U : Derived[Next]->uses()) {
      const User *By = U.getUser();
      if (isa<Constant, GetElementPtrInst, CastInst, PHINode, SelectInst, FreezeInst, InsertValueInst>(By) ||
          (isa<LoadInst, ExtractValueInst>(By) && By->getType()->isPointerTy() &&
           (isa<ExtractValueInst>(By) || getUnderlyingObject(U.get()) != &Table)))
        Derived.insert(By);
      else if (const auto *Return = dyn_cast<ReturnInst>(By))
        Derived.insert_range(Return->getFunction()->users());
      else if (const auto *Call = dyn_cast<CallBase>(By);
               Call && Call->getCalledFunction() && U.getOperandNo() < Call->getCalledFunction()->arg_size())
        Derived.insert(Call->getCalledFunction()->getArg(U.getOperandNo()));
    }
  return Derived;
}

static bool isObserved(const GlobalVariable &Table) {
  const ValueSet Derived = findDerived(Table);
  auto IsKnown = [&](const Value *V) { return isa<Constant>(V) || Derived.contains(V); };
  for (const Value *Address : Derived)
    for (const User *By : Address->users()) {
      const auto *Store = dyn_cast<StoreInst>(By);
      // Once it is mixed with a pointer from elsewhere, either side of a comparison may be that one.
      if (const auto *Choice = dyn_cast<SelectInst>(By))
        if (!IsKnown(Choice->getTrueValue()) || !IsKnown(Choice->getFalseValue()))
          return true;
      const bool Relates = isa<ICmpInst>(By) || Operator::getOpcode(By) == Instruction::Sub ||
                           (isa<PHINode>(By) && By->getType()->isPointerTy());
      if (Store ? Store->getValueOperand() == Address &&
                      !isa<AllocaInst>(getUnderlyingObject(Store->getPointerOperand()))
                : Relates && !all_of(By->operand_values(), IsKnown))
        return true;
    }
  return false;
}

StringSet<> findConstantsWithIdentity(Module &M, const UnitFacts &Facts) {
  StringSet<> Names;
  for (const GlobalVariable &V : M.globals())
    if (const auto Found = Facts.Variables.find(V.getName().str());
        V.hasInitializer() && Found != Facts.Variables.end() && isObserved(V) &&
        findRefusals(Facts.Tables, Found->second.Reference, "").empty())
      Names.insert(V.getName());
  return Names;
}

} // namespace kernelc
