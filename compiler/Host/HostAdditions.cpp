#include "Host/HostAdditions.h"

#include "Host/DebugUnits.h"
#include "Host/Registration.h"
#include "IR/IRHelpers.h"
#include "IR/Primitives.h"
#include "Support/DiagnosticTable.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace kernelc {

/// A kernel's host function is only its name. Its body stays if other files have yet to be linked, because
/// what that calls is what pulls their objects out of an archive.
static void disableKernel(Function &F, StringRef Name, bool KeepsBody) {
  if (!KeepsBody) {
    F.dropAllReferences();
    IRBuilder<>(BasicBlock::Create(F.getContext(), "", &F)).CreateRetVoid();
  }
  F.removeFnAttr(Attribute::NoUnwind);
  IRBuilder<> B(F.getContext());
  B.SetInsertPointPastAllocas(&F);
  emitCall(B, "__kernelc_called_on_host", B.getVoidTy(), B.CreateGlobalString(Name));
}

/// No file defines such a variable. Host code that gets to a use of it calls a primitive first, which throws.
static void disableDeviceVariable(GlobalVariable &V, bool IsShared) {
  convertUsersOfConstantsToInstructions({&V});
  for (const Use &Named : V.uses()) {
    auto *Before = dyn_cast<Instruction>(Named.getUser());
    if (auto *Merge = dyn_cast_or_null<PHINode>(Before))
      Before = Merge->getIncomingBlock(Named)->getTerminator();
    if (!Before)
      continue;
    IRBuilder<> B(Before);
    if (IsShared)
      emitCall(B, symbolOf(Primitive::dynamic_shared), B.getPtrTy());
    else
      emitCall(B, symbolOf(Primitive::special), B.getInt32Ty(), B.getInt32(0));
  }
  V.setInitializer(Constant::getNullValue(V.getValueType()));
  V.setLinkage(GlobalValue::PrivateLinkage);
}

/// The runtime takes any other string literal to end at its first null.
static std::optional<format::constant_extent> findLiteralWithNulls(const GlobalVariable &V) {
  const auto *Text = dyn_cast<ConstantDataArray>(V.getInitializer());
  if (!Text || !V.isConstant() || !V.hasPrivateLinkage() || !V.getName().starts_with(".str") ||
      V.hasSection() || !Text->getElementType()->isIntegerTy())
    return std::nullopt;
  for (std::uint64_t Index = 0; Index + 1 < Text->getNumElements(); ++Index)
    if (Text->getElementAsInteger(Index) == 0)
      return format::constant_extent{Text->getRawDataValues().size(), Text->getElementByteSize()};
  return std::nullopt;
}

/// What a `std::source_location` points to. Clang makes it, so no declaration gives its size.
static std::optional<format::constant_extent> findSourceLocation(const GlobalVariable &V) {
  if (!V.isConstant() || !V.hasPrivateLinkage() || !V.getName().starts_with(".constant"))
    return std::nullopt;
  const std::uint64_t Size = V.getDataLayout().getTypeAllocSize(V.getValueType());
  return format::constant_extent{Size, Size};
}

static void addOtherName(Function &F, StringRef Name) {
  if (F.isDeclarationForLinker() || F.getParent()->getNamedValue(Name))
    return;
  GlobalAlias *Alias = GlobalAlias::create(GlobalValue::WeakODRLinkage, Name, &F);
  Alias->setVisibility(F.getVisibility());
  Alias->setDSOLocal(F.isDSOLocal());
}

void addToHost(const HostAdditions &Additions, Module &Host) {
  for (const HostAdditions::Kernel &Kernel : Additions.Kernels)
    if (Function *F = Host.getFunction(Kernel.Symbol); F && !F->isDeclaration())
      disableKernel(*F, Kernel.Name, !Additions.LinkMarker.empty());
  for (const auto &[Symbol, Names] : Additions.OtherNames)
    if (Function *F = Host.getFunction(Symbol))
      for (const std::string &Name : Names)
        addOtherName(*F, Name);
  for (const auto &[Name, IsShared] : Additions.DeviceVariables)
    if (GlobalVariable *V = Host.getNamedGlobal(Name))
      disableDeviceVariable(*V, IsShared);

  SmallVector<std::pair<format::symbol_key, Constant *>> Symbols;
  for (const auto &[Key, Name] : Additions.Symbols)
    if (GlobalValue *Symbol = Host.getNamedValue(Name); Symbol && !Symbol->isThreadLocal())
      Symbols.emplace_back(Key, Symbol);
  for (GlobalVariable &V : Host.globals()) {
    if (V.isDeclarationForLinker() || V.isThreadLocal())
      continue;
    if (const auto Known = Additions.Constants.find(V.getName().str()); Known != Additions.Constants.end())
      Symbols.emplace_back(Known->second.key(), &V);
    else if (const std::optional<format::constant_extent> Literal = findLiteralWithNulls(V))
      Symbols.emplace_back(Literal->key(), &V);
    else if (const std::optional<format::constant_extent> Location = findSourceLocation(V))
      Symbols.emplace_back(Location->key(), &V);
  }
  if (!Additions.LinkMarker.empty()) {
    // Linking without the device link then fails, rather than the first launch.
    GlobalVariable *Marker = Host.getOrInsertGlobal(Additions.LinkMarker, Type::getInt8Ty(Host.getContext()));
    Marker->setVisibility(GlobalValue::HiddenVisibility);
    Symbols.emplace_back(symbolKey(Additions.LinkMarker), Marker);
  }
  if (!Symbols.empty() || !Additions.Registration.empty())
    addHostSymbols(Host, Symbols);

  if (!Additions.Unit.empty())
    embedBufferInModule(Host, MemoryBufferRef(Additions.Unit, "unit"), UnitSection);
  if (Additions.Registration.empty())
    return;
  std::unique_ptr<Module> Registration =
      cantFail(parseBitcodeFile(MemoryBufferRef(Additions.Registration, "kernelc"), Host.getContext()));
  if (Linker::linkModules(Host, std::move(Registration)))
    Host.getContext().emitError(diag::CannotRegister());
  mergeDebugUnits(Host);
}

} // namespace kernelc
