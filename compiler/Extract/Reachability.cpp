// Rapid type analysis. A vtable is live once device code constructs its class or an argument can bring one; a
// virtual function is live once a live vtable has it in a slot that a live call names. So a class may have
// virtual functions that only the host can run.
#include "Extract/Reachability.h"

#include "Extract/Failure.h"
#include "Extract/FailurePaths.h"
#include "Extract/SupportLibrary.h"
#include "IR/IRHelpers.h"
#include "Portable/Legality.h"
#include "Portable/StrictMath.h"
#include "Portable/X86Intrinsics.h"
#include "Unit/Mangling.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace kernelc {
namespace {

/// Whether it is what a vtable holds in place of such a virtual function.
bool isPureOrDeleted(const Function &F) {
  return is_contained({"__cxa_pure_virtual", "__cxa_deleted_virtual"}, F.getName());
}

/// The base of every control block of a `std::shared_ptr`, as `ClassFacts::Bases` names it.
constexpr StringLiteral ControlBlockIdentity = "St16_Sp_counted_baseILN9__gnu_cxx12_Lock_policyE2EE";

/// A use of one slot, counted from the address point of a class (or of a member pointer's type).
struct SlotUse {
  Metadata *Class;
  std::int64_t Offset;
  CallInst *Call; ///< Null if the function is not called on the spot.
  Value *VTablePointer;
};

/// Calls `Visit` with each load whose address is computed from `Pointer`.
void forEachLoadFrom(Value &Pointer, function_ref<void(LoadInst &)> Visit) {
  for (User *Use : Pointer.users()) {
    if (auto *Load = dyn_cast<LoadInst>(Use))
      Visit(*Load);
    else if (isa<GetElementPtrInst>(Use))
      forEachLoadFrom(*Use, Visit);
  }
}

/// A vtable is a struct of arrays of pointers.
SmallVector<Constant *> slotsOf(const GlobalVariable &VTable) {
  SmallVector<Constant *> Slots;
  for (unsigned I = 0; Constant *Part = VTable.getInitializer()->getAggregateElement(I); ++I)
    for (unsigned J = 0; Constant *Content = Part->getAggregateElement(J); ++J)
      Slots.push_back(Content);
  return Slots;
}

class Search {
public:
  Search(Module &M, const UnitFacts &Facts) : M(M), Facts(Facts), Arguments(Facts.Tables) {}

  LiveCode run() {
    for (const KernelFacts &Kernel : Facts.Kernels) {
      reach(Kernel.Body);
      for (const format::parameter &Parameter : Kernel.Arguments.Parameters)
        Arguments.add(Parameter.type);
    }
    // Called wherever a dispatch finds no target.
    reach(FailFunction);
    std::size_t Visited = 0;
    do {
      for (; Visited < Live.Symbols.size(); ++Visited)
        visit(*Live.Symbols[Visited]);
      followArguments();
      followSlots();
    } while (Visited < Live.Symbols.size());

    for (const std::string &VTable : Arguments.VTables)
      Live.Classes.insert(VTable);
    // Another file may also make a resident whose shared objects end here, or replace a weak definition.
    Live.IsOpen = Arguments.IsOpen || (Arguments.HasSharedOwners && Arguments.HasOwnDestructors) ||
                  any_of(Live.Symbols, [](const GlobalValue *V) { return V->hasWeakAnyLinkage(); });
    Live.LacksVTables &= !Uses.empty() || readsVTables();
    return std::move(Live);
  }

private:
  void reach(StringRef Name) {
    if (GlobalValue *Symbol = M.getNamedValue(Name))
      Live.Symbols.insert(Symbol);
  }

  void reach(Constant &Mentioned) {
    for (GlobalValue *Symbol : findGlobals(Mentioned)) {
      Live.Symbols.insert(Symbol);
      if (auto *F = dyn_cast<Function>(Symbol))
        Live.AddressTaken.insert(F);
    }
  }

  /// For offsets and type_info. `dynamic_cast` does that in the support library.
  bool readsVTables() const {
    return !Live.VTableLoads.empty() || Live.Symbols.contains(M.getFunction("__kernelc_vtable_load"));
  }

  void visit(GlobalValue &Symbol) {
    if (auto *F = dyn_cast<Function>(&Symbol))
      return visit(*F);
    auto *Variable = dyn_cast<GlobalVariable>(&Symbol);
    if (!Variable)
      return;
    if (isVTableSymbol(Variable->getName())) {
      if (Variable->hasInitializer())
        VTables.push_back(Variable);
      else
        Live.LacksVTables |= !isLibrarySymbol(Variable->getName());
      return;
    }
    if (auto Found = Facts.Variables.find(Variable->getName().str()); Found != Facts.Variables.end()) {
      Arguments.add(Found->second.Reference);
      for (const std::string &Pointee : Found->second.Pointees)
        reach(Pointee);
    }
    if ((Variable->isConstant() || Variable->isThreadLocal()) && Variable->hasInitializer())
      reach(*Variable->getInitializer());
  }

  void visit(Function &F) {
    Failures.prepare(F);
    DenseSet<const LoadInst *> Dispatched;
    for (Instruction &I : instructions(F)) {
      auto *Call = dyn_cast<CallInst>(&I);
      for (Use &Operand : I.operands()) {
        if (Call && Call->isCallee(&Operand) && isa<Function>(Operand))
          Live.Symbols.insert(cast<Function>(Operand));
        else if (auto *Mentioned = dyn_cast<Constant>(Operand); Mentioned && !isa<ConstantData>(Mentioned))
          reach(*Mentioned);
      }
      if (Call && is_contained({Intrinsic::type_test, Intrinsic::public_type_test}, Call->getIntrinsicID()))
        visitTypeTest(*Call, Dispatched);
    }
    for (Instruction &I : instructions(F))
      if (loadsVTablePointer(I))
        forEachLoadFrom(I, [&](LoadInst &Load) {
          if (!Dispatched.contains(&Load))
            Live.VTableLoads.push_back(&Load);
        });
  }

  void visitTypeTest(CallInst &Test, DenseSet<const LoadInst *> &Dispatched) {
    Value *Pointer = Test.getArgOperand(0);
    Metadata *Class = cast<MetadataAsValue>(Test.getArgOperand(1))->getMetadata();
    if (!isa<LoadInst>(Pointer)) { // The slot that a member pointer names.
      Uses.push_back({Class, 0, nullptr, Pointer});
      return;
    }
    forEachLoadFrom(*Pointer, [&](LoadInst &Load) {
      std::int64_t Offset = 0;
      if (GetPointerBaseWithConstantOffset(Load.getPointerOperand(), Offset, M.getDataLayout()) != Pointer ||
          Offset < 0)
        return;
      auto *Call = Load.hasOneUse() ? dyn_cast<CallInst>(Load.user_back()) : nullptr;
      if (Call && Call->getCalledOperand() == &Load)
        Dispatched.insert(&Load);
      else
        Call = nullptr;
      Uses.push_back({Class, Offset, Call, Pointer});
    });
  }

  void followArguments() {
    for (const std::string &VTable : Arguments.VTables)
      reach(VTable);
    if (Arguments.HasSharedOwners) {
      reach(HostOwnerVTable);
      if (!std::exchange(HasResidentControlBlocks, true))
        reachResidentControlBlocks();
      // Control blocks that a kernel makes can come back.
      for (const GlobalVariable *VTable : VTables)
        if (const auto Class = Facts.Tables.Classes.find(VTable->getName().str());
            Class != Facts.Tables.Classes.end() && is_contained(Class->second.Bases, ControlBlockIdentity))
          Live.Classes.insert(Class->first);
    }
    if (Arguments.Signatures.size() == std::exchange(SignatureCount, Arguments.Signatures.size()))
      return;
    // The program may never pass a given function, so one that cannot run on the device is no error.
    for (const auto &[Symbol, Signature] : Facts.Signatures)
      if (Function *F = M.getFunction(Symbol); F && Arguments.Signatures.contains(Signature) && canRun(*F))
        reach(static_cast<Constant &>(*F));
  }

  /// A resident's shared objects end on the device. If that runs destructors of the program's own, their
  /// control blocks travel whole, and so need their vtables. One whose destructors cannot run here is left
  /// out: the runtime then reports the end of such an object.
  void reachResidentControlBlocks() {
    TypeClosure Residents(Facts.Tables);
    for (const format::anchor &Anchor : Facts.Tables.Anchors)
      Residents.add(Anchor.type);
    if (!Residents.HasSharedOwners || !Residents.HasOwnDestructors)
      return;
    const std::vector<format::type> &Types = Facts.Tables.Types;
    StringSet<> ResidentTypes; // By name, since each file has its own table of a type.
    for (const format::type_id Id : Residents.types())
      ResidentTypes.insert(Types[Id].name);
    for (const auto &[VTable, Class] : Facts.Tables.Classes) {
      const format::type &Block = Types[Class.Record.type];
      if (Block.kind != format::type_kind::counted)
        continue;
      const format::type &Contents = Types[Block.fields.front().type];
      const bool IsInPlace = Contents.kind != format::type_kind::unique;
      if (!ResidentTypes.contains(IsInPlace ? Contents.name : Types[Contents.element].name))
        continue;
      TypeClosure Owned(Facts.Tables);
      Owned.add(Class.Record.type);
      auto CanRunSlots = [&](const std::string &Name) { return canRunSlots(Name); };
      if (Owned.HasOwnDestructors && canRunSlots(VTable) && all_of(Owned.VTables, CanRunSlots))
        reach(VTable);
    }
  }

  bool canRunSlots(StringRef VTableName) {
    const GlobalVariable *VTable = M.getNamedGlobal(VTableName);
    return VTable && VTable->hasInitializer() && all_of(slotsOf(*VTable), [&](Constant *Content) {
             auto *Target = dyn_cast<Function>(Content);
             return !Target || isPureOrDeleted(*Target) || canRun(*Target);
           });
  }

  bool canRun(Function &Root) {
    SetVector<Function *> Callees;
    Callees.insert(&Root);
    for (std::size_t I = 0; I < Callees.size(); ++I) {
      Function &F = *Callees[I];
      Failures.prepare(F);
      // Only what these leave behind needs the host.
      lowerX86Intrinsics(F);
      relaxStrictMath(F);
      if (isPlainlyUnsupported(F, Facts))
        return false;
      for (Instruction &Step : instructions(F))
        if (auto *Call = dyn_cast<CallInst>(&Step); Call && Call->getCalledFunction())
          Callees.insert(Call->getCalledFunction());
    }
    return true;
  }

  /// Matches all uses against all vtables. It runs a few times, and starts afresh each time.
  void followSlots() {
    Live.Slots.clear();
    DenseMap<Metadata *, SmallVector<std::pair<GlobalVariable *, std::uint64_t>>> AddressPoints;
    for (GlobalVariable *VTable : VTables) {
      SmallVector<MDNode *> Types;
      VTable->getMetadata(LLVMContext::MD_type, Types);
      for (const MDNode *Type : Types)
        AddressPoints[Type->getOperand(1)].emplace_back(
            VTable, mdconst::extract<ConstantInt>(Type->getOperand(0))->getZExtValue());
      if (!readsVTables())
        continue;
      for (auto [Index, Content] : enumerate(slotsOf(*VTable)))
        if (!isa<Function>(Content))
          addSlot({symbolKey(VTable->getName()) + (8 * Index), Content});
    }
    for (const SlotUse &Use : Uses) {
      std::vector<Slot> Targets;
      for (auto [VTable, Point] : AddressPoints[Use.Class]) {
        const SmallVector<Constant *> Slots = slotsOf(*VTable);
        const std::uint64_t Index = (Point + Use.Offset) / 8;
        auto *Target = Index < Slots.size() ? dyn_cast<Function>(Slots[Index]) : nullptr;
        if (!Target || isPureOrDeleted(*Target))
          continue;
        Live.Symbols.insert(Target);
        Targets.push_back({symbolKey(VTable->getName()) + Point, Target});
        if (!Use.Call)
          addSlot({Targets.back().Address + Use.Offset, Target});
      }
      if (Use.Call)
        Live.VirtualCalls[Use.Call] = {Use.VTablePointer, std::move(Targets)};
    }
  }

  void addSlot(Slot Read) {
    Live.Slots.push_back(Read);
    reach(*Read.Content);
  }

  Module &M;
  const UnitFacts &Facts;
  TypeClosure Arguments;
  LiveCode Live;
  FailurePaths Failures;
  std::vector<GlobalVariable *> VTables;
  std::vector<SlotUse> Uses;
  std::size_t SignatureCount = 0;
  bool HasResidentControlBlocks = false;
};

} // namespace

LiveCode findLiveCode(Module &M, const UnitFacts &Facts) { return Search(M, Facts).run(); }

} // namespace kernelc
