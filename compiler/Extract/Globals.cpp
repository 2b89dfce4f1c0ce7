#include "Extract/Globals.h"

#include "IR/HiddenArguments.h"
#include "IR/IRHelpers.h"
#include "IR/Primitives.h"
#include "Unit/TypeQueries.h"

using namespace llvm;

namespace kernelc {

/// Whether a constant's initialiser leads to a variable that the host owns, or back to itself, which PTX
/// cannot express.
static bool mustTravel(GlobalVariable &Table, const StringSet<> &WithIdentity) {
  SetVector<GlobalValue *> Reached;
  Reached.insert_range(findGlobals(*Table.getInitializer()));
  for (std::size_t I = 0; I < Reached.size(); ++I) {
    auto *V = dyn_cast<GlobalVariable>(Reached[I]);
    if (V && (V == &Table || V->isDeclaration() || WithIdentity.contains(V->getName())))
      return true;
    if (V)
      Reached.insert_range(findGlobals(*V->getInitializer()));
  }
  return WithIdentity.contains(Table.getName());
}

static std::uint32_t addSlot(format::kernel &Kernel) {
  return std::exchange(Kernel.block_size, Kernel.block_size + 8);
}

/// The offset of the global's slot, unless it cannot travel.
static std::optional<std::uint32_t> slotOf(const std::string &Symbol, format::kernel &Kernel,
                                           const UnitFacts &Facts) {
  const format::symbol_key Key = symbolKey(Symbol);
  for (const format::parameter &Parameter : Kernel.parameters)
    if (Parameter.global == Key)
      return Parameter.offset;
  const auto Found = Facts.Variables.find(Symbol);
  if (Found == Facts.Variables.end() || findRefusal(Facts.Tables, Found->second.Reference, ""))
    return std::nullopt;
  const VariableFacts &Variable = Found->second;
  const std::uint32_t Offset = addSlot(Kernel);
  Kernel.parameters.push_back({Variable.Name, Variable.Reference, Offset, Key,
                               Variable.Guard.empty() ? 0 : symbolKey(Variable.Guard)});
  slotOf(Variable.Guard, Kernel, Facts);
  for (const std::string &Pointee : Variable.Pointees)
    slotOf(Pointee, Kernel, Facts);
  return Offset;
}

void bindGlobals(Module &M, UnitFacts &Facts, const StringSet<> &WithIdentity,
                 format::needs format::kernel::*Needs) {
  SmallVector<GlobalVariable *> Bound;
  for (GlobalVariable &V : M.globals())
    if (V.isDeclaration() ? !V.hasAttribute(SharedAttribute)
                          : Facts.Variables.contains(V.getName().str()) && mustTravel(V, WithIdentity))
      Bound.push_back(&V);
  for (GlobalVariable *V : Bound) {
    V->setInitializer(nullptr);
    V->setLinkage(GlobalValue::ExternalLinkage);
  }
  StringMap<format::kernel *> Kernels;
  for (KernelFacts &Kernel : Facts.Kernels)
    Kernels[Kernel.Body] = &Kernel.Record;

  passAsArguments(M, Bound, [&](Function &Body, GlobalVariable &V, IRBuilderBase &B) -> Value * {
    format::kernel &Kernel = *Kernels[Body.getName()];
    if (V.getName() == KernelNameVariable)
      return B.CreateGlobalString(Kernel.name);
    std::optional<std::uint32_t> Offset;
    if (const bool IsHeap = V.getName() == HeapVariable; IsHeap || V.getName() == FailureVariable) {
      std::uint32_t &Slot = IsHeap ? Kernel.heap_offset : Kernel.failure_offset;
      Offset = Slot = Slot == format::no_offset ? addSlot(Kernel) : Slot;
      (IsHeap ? (Kernel.*Needs).allocates : (Kernel.*Needs).can_fail) = true;
    } else {
      Offset = slotOf(V.getName().str(), Kernel, Facts);
    }
    if (Offset)
      return B.CreateAlignedLoad(
          B.getPtrTy(), B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Body.getArg(0), *Offset), Align(8));
    // The optimised code passed the check, so only dead code of an unoptimised copy gets here.
    Type *Storage = V.getValueType()->isSized() ? V.getValueType() : B.getInt8Ty();
    return new GlobalVariable(M, Storage, false, GlobalValue::InternalLinkage,
                              Constant::getNullValue(Storage));
  });
  dropUnused(M);
}

} // namespace kernelc
