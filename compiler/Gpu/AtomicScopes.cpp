#include "Gpu/AtomicScopes.h"

#include "IR/Primitives.h"

#include "kernelc/detail/abi.hpp"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace kernelc {

/// LLVM's own system scope is what all other atomics have in the host's code.
constexpr StringLiteral AskedSystemScope = "kernelc-system";

/// An operation whose address may also be another one is never narrowed, and any scope that is not a constant
/// counts as the widest.
static void attachScope(CallInst &Marker) {
  const bool IsBlock =
      PatternMatch::match(Marker.getArgOperand(1), PatternMatch::m_SpecificInt(detail::fence_scope_block));
  const SyncScope::ID Scope =
      Marker.getContext().getOrInsertSyncScopeID(IsBlock ? BlockScope : AskedSystemScope);
  SmallSetVector<Value *, 4> Addresses;
  Addresses.insert(&Marker);
  for (std::size_t Next = 0; Next < Addresses.size(); ++Next)
    for (User *U : Addresses[Next]->users()) {
      if (cast<Instruction>(U)->isAtomic())
        setAtomicSyncScopeID(cast<Instruction>(U), Scope);
      else if (!IsBlock && isa<PHINode, SelectInst, FreezeInst>(U))
        Addresses.insert(U);
    }
}

void attachAtomicScopes(Module &M) {
  Function *Marker = M.getFunction(symbolOf(Primitive::in_scope));
  if (!Marker)
    return;
  for (User *Call : Marker->users())
    attachScope(*cast<CallInst>(Call));
  replacePrimitive(M, Primitive::in_scope,
                   [](IRBuilderBase &, CallInst &Call) { return Call.getArgOperand(0); });
}

SyncScope::ID gpuScopeOf(const Instruction &Atomic) {
  LLVMContext &Context = Atomic.getContext();
  const std::optional<StringRef> Name = Context.getSyncScopeName(*getAtomicSyncScopeID(&Atomic));
  if (Name == AskedSystemScope)
    return SyncScope::System;
  // The host runs alongside a kernel only on pinned memory, so the slower system scope has to be asked for.
  return Context.getOrInsertSyncScopeID(Name == BlockScope ? BlockScope : DeviceScope);
}

/// Such as "add.u32". Empty if the GPU lacks it: the back end then makes a loop, and keeps the scope.
static std::string operationOf(const AtomicRMWInst &Update, unsigned Architecture) {
  Type *Updated = Update.getType();
  if (Update.getOperation() == AtomicRMWInst::FAdd && Updated->is16bitFPTy())
    return Updated->isHalfTy() ? "add.noftz.f16" : Architecture >= 90 ? "add.noftz.bf16" : "";
  const std::uint64_t Bits = Update.getDataLayout().getTypeSizeInBits(Updated);
  if (Bits < 32)
    return "";
  static constexpr std::pair<AtomicRMWInst::BinOp, StringLiteral> Names[] = {
      {AtomicRMWInst::Add, "add.u"},  {AtomicRMWInst::FAdd, "add.f"},     {AtomicRMWInst::Xchg, "exch.b"},
      {AtomicRMWInst::And, "and.b"},  {AtomicRMWInst::Or, "or.b"},        {AtomicRMWInst::Xor, "xor.b"},
      {AtomicRMWInst::Min, "min.s"},  {AtomicRMWInst::Max, "max.s"},      {AtomicRMWInst::UMin, "min.u"},
      {AtomicRMWInst::UMax, "max.u"}, {AtomicRMWInst::UIncWrap, "inc.u"}, {AtomicRMWInst::UDecWrap, "dec.u"}};
  const auto *Found = find_if(Names, [&](const auto &Name) { return Name.first == Update.getOperation(); });
  const bool Wraps = is_contained({AtomicRMWInst::UIncWrap, AtomicRMWInst::UDecWrap}, Update.getOperation());
  return Found == std::end(Names) || (Wraps && Bits != 32) ? "" : Found->second.str() + std::to_string(Bits);
}

static void spellOut(AtomicRMWInst &Update, const std::string &Operation) {
  IRBuilder<> B(&Update);
  const unsigned Bits = Update.getDataLayout().getTypeSizeInBits(Update.getType());
  const std::string Register = Bits == 16 ? "h" : Bits == 32 ? "r" : "l";
  const std::string Text =
      std::string("atom.") + (Update.getSyncScopeID() == SyncScope::System ? "sys." : "cta.") +
      (Update.getPointerAddressSpace() == NVPTXAS::ADDRESS_SPACE_GLOBAL ? "global." : "") + Operation +
      " $0, [$1], $2;";
  Value *Address = Update.getPointerOperand();
  Value *Operand = B.CreateBitOrPointerCast(Update.getValOperand(), B.getIntNTy(Bits));
  auto *Signature = FunctionType::get(Operand->getType(), {Address->getType(), Operand->getType()}, false);
  Value *Old =
      B.CreateCall(InlineAsm::get(Signature, Text, "=" + Register + ",l," + Register + ",~{memory}", true),
                   {Address, Operand});
  Update.replaceAllUsesWith(B.CreateBitOrPointerCast(Old, Update.getType()));
  Update.eraseFromParent();
}

void spellOutAtomicScopes(Module &M, unsigned Architecture) {
  const SyncScope::ID Device = M.getContext().getOrInsertSyncScopeID(DeviceScope);
  for (Function &F : M)
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      auto *Update = dyn_cast<AtomicRMWInst>(&I);
      // Only one block can reach shared memory anyway.
      if (!Update || Update->getSyncScopeID() == Device ||
          Update->getPointerAddressSpace() > NVPTXAS::ADDRESS_SPACE_GLOBAL)
        continue;
      if (const std::string Operation = operationOf(*Update, Architecture); !Operation.empty())
        spellOut(*Update, Operation);
    }
}

} // namespace kernelc
