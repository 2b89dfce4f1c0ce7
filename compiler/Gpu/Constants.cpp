#include "Gpu/Constants.h"

#include "IR/ConstantBytes.h"
#include "IR/HiddenArguments.h"
#include "IR/IRHelpers.h"

#include "llvm/IR/Operator.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace kernelc {

/// An initialiser in PTX may name a variable in global or constant memory, and add a constant to it.
static bool canStandInInitializer(const Constant &Address, const DataLayout &Layout) {
  const Value *Pointer = &Address;
  if (const auto *Cast = dyn_cast<PtrToIntOperator>(Pointer); Cast && Cast->getType()->isIntegerTy(64))
    Pointer = Cast->getPointerOperand();
  if (!Pointer->getType()->isPointerTy())
    return false;
  APInt Offset(64, 0);
  const auto *Target = dyn_cast<GlobalVariable>(
      Pointer->stripAndAccumulateConstantOffsets(Layout, Offset, /*AllowNonInbounds=*/true));
  // The assembler takes no minus sign there.
  return Target && Target->getAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED && Offset.isNonNegative();
}

static bool mustBeBuilt(GlobalVariable &Table) {
  const SetVector<GlobalVariable *> Pointees = findPointees(Table);
  if (Pointees.empty())
    return false;
  const DataLayout &Layout = Table.getDataLayout();
  return Pointees.contains(&Table) || any_of(layOutConstant(*Table.getInitializer(), Layout).Addresses,
                                             [&](const ConstantBytes::Address &Part) {
                                               return !canStandInInitializer(*Part.Value, Layout);
                                             });
}

void buildAddressTables(Module &M) {
  SmallVector<GlobalVariable *> Tables;
  for (GlobalVariable &V : M.globals())
    if (mustBeBuilt(V))
      Tables.push_back(&V);
  makeTablesLocal(M, Tables);
}

/// A packed struct in which arrays of bytes alternate with addresses.
static Constant *flatten(Constant &Initializer, const DataLayout &Layout) {
  ConstantBytes Content = layOutConstant(Initializer, Layout);
  if (Content.Bytes.empty()) // PTX has no empty variables.
    Content.Bytes.push_back(0);
  SmallVector<Constant *> Parts;
  std::uint64_t Done = 0;
  auto AddBytesUpTo = [&](std::uint64_t End) {
    if (End > Done)
      Parts.push_back(
          ConstantDataArray::get(Initializer.getContext(), ArrayRef(Content.Bytes).slice(Done, End - Done)));
  };
  for (const auto &[Offset, Address] : Content.Addresses) {
    AddBytesUpTo(Offset);
    Parts.push_back(Address);
    Done = Offset + Layout.getTypeAllocSize(Address->getType());
  }
  AddBytesUpTo(Content.Bytes.size());
  return Content.Addresses.empty() ? Parts.front() : ConstantStruct::getAnon(Parts, /*Packed=*/true);
}

void flattenConstants(Module &M) {
  for (GlobalVariable &V : M.globals()) {
    if (!V.hasInitializer() || V.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED)
      continue;
    V.setAlignment(V.getAlign().value_or(M.getDataLayout().getPreferredAlign(&V)));
    V.replaceInitializer(flatten(*V.getInitializer(), M.getDataLayout()));
  }
}

} // namespace kernelc
