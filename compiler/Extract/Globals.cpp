#include "Extract/Globals.h"

#include "Extract/StackChecks.h"
#include "IR/HiddenArguments.h"
#include "IR/IRHelpers.h"
#include "IR/Primitives.h"
#include "Unit/TypeQueries.h"

#include "kernelc/detail/abi.hpp"

using namespace llvm;

namespace kernelc {

/// A constant travels if its initialiser leads to a variable that the host owns, or back to itself, which PTX
/// cannot express. One that leads to shared memory means nothing on the host, and is built on the device.
static bool mustTravel(GlobalVariable &Table, const StringSet<> &WithIdentity) {
  const SetVector<GlobalVariable *> Pointees = findPointees(Table);
  if (any_of(Pointees, [](const GlobalVariable *V) { return V->hasAttribute(SharedAttribute); }))
    return false;
  return WithIdentity.contains(Table.getName()) || any_of(Pointees, [&](const GlobalVariable *V) {
           return V == &Table || V->isDeclaration() || WithIdentity.contains(V->getName());
         });
}

static std::uint32_t addSlot(ArgumentBlock &Block) { return std::exchange(Block.Size, Block.Size + 8); }

/// Copies the `launch_identity` out of the block, whose own address then stays unused.
static Value *emitIdentity(IRBuilderBase &B, Value *Arguments, ArgumentBlock &Block) {
  if (Block.IdentityOffset == format::no_offset)
    Block.IdentityOffset = std::exchange(Block.Size, Block.Size + sizeof(detail::launch_identity));
  Value *Copy = B.CreateAlloca(ArrayType::get(B.getInt64Ty(), sizeof(detail::launch_identity) / 8));
  for (std::uint64_t Offset = 0; Offset < sizeof(detail::launch_identity); Offset += 8) {
    Value *Word = B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Arguments, Block.IdentityOffset + Offset);
    B.CreateStore(B.CreateLoad(B.getInt64Ty(), Word),
                  B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Copy, Offset));
  }
  return Copy;
}

/// The offset of the global's slot, unless it cannot travel.
static std::optional<std::uint32_t> slotOf(const std::string &Symbol, ArgumentBlock &Block,
                                           const UnitFacts &Facts) {
  const format::symbol_key Key = symbolKey(Symbol);
  for (const format::parameter &Parameter : Block.Parameters)
    if (Parameter.global == Key)
      return Parameter.offset;
  const auto Found = Facts.Variables.find(Symbol);
  if (Found == Facts.Variables.end() || !findRefusals(Facts.Tables, Found->second.Reference, "").empty())
    return std::nullopt;
  const VariableFacts &Variable = Found->second;
  const std::uint32_t Offset = addSlot(Block);
  Block.Parameters.push_back({Variable.Name, Variable.Reference, Offset, Key,
                              Variable.Guard.empty() ? 0 : symbolKey(Variable.Guard)});
  slotOf(Variable.Guard, Block, Facts);
  for (const std::string &Pointee : Variable.Pointees)
    slotOf(Pointee, Block, Facts);
  return Offset;
}

std::vector<Services> bindGlobals(Module &M, UnitFacts &Facts, const StringSet<> &WithIdentity) {
  SmallVector<GlobalVariable *> Bound;
  for (GlobalVariable &V : M.globals())
    if (V.isDeclaration() ? !V.hasAttribute(SharedAttribute)
                          : Facts.Variables.contains(V.getName().str()) && mustTravel(V, WithIdentity))
      Bound.push_back(&V);
  for (GlobalVariable *V : Bound) {
    V->setInitializer(nullptr);
    V->setLinkage(GlobalValue::ExternalLinkage);
  }
  std::vector<Services> Used(Facts.Kernels.size());
  StringMap<std::size_t> Positions;
  for (auto [Position, Kernel] : enumerate(Facts.Kernels))
    Positions[Kernel.Body] = Position;

  passAsArguments(M, Bound, [&](Function &Body, GlobalVariable &V, IRBuilderBase &B) -> Value * {
    const std::size_t Position = Positions.at(Body.getName());
    ArgumentBlock &Block = Facts.Kernels[Position].Arguments;
    if (V.getName() == KernelNameVariable)
      return B.CreateGlobalString(Facts.Kernels[Position].Name);
    if (V.getName() == StackFloorVariable) {
      if (Block.StackOffset == format::no_offset)
        Block.StackOffset = addSlot(Block);
      Value *Slot = B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Body.getArg(0), Block.StackOffset);
      return emitStackFloor(B, B.CreateLoad(B.getInt32Ty(), Slot));
    }
    if (V.getName() == LaunchVariable)
      return emitIdentity(B, Body.getArg(0), Block);
    const bool IsErrorOutput = V.getName() == ErrorOutputVariable;
    Used[Position].PrintsErrors |= IsErrorOutput;
    std::optional<std::uint32_t> Offset;
    if (const bool IsHeap = V.getName() == HeapVariable;
        IsHeap || IsErrorOutput || V.getName() == FailureVariable) {
      std::uint32_t &Slot = IsHeap ? Block.HeapOffset : Block.FailureOffset;
      Offset = Slot = Slot == format::no_offset ? addSlot(Block) : Slot;
      (IsHeap ? Used[Position].Allocates : Used[Position].CanFail) = true;
    } else {
      Offset = slotOf(V.getName().str(), Block, Facts);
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
  return Used;
}

} // namespace kernelc
