// An entry is a copy of the body whose fixed loads have become parameters. The general entry takes only those
// from the argument block. The tuned one takes all, and carries what the runtime checks before choosing it.
#include "Gpu/Entries.h"

#include "Gpu/GpuPrimitives.h"
#include "Gpu/Symbols.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace kernelc {
namespace {

constexpr std::uint64_t MaxParameterBytes = 4096;

/// Whether knowing the value would let the driver's compiler unroll a loop, or fold a stride or a division.
bool shapesCode(const Value &Input, const LoopInfo &Loops) {
  SmallSetVector<const Value *, 8> Derived;
  Derived.insert(&Input);
  for (std::size_t Next = 0; Next < Derived.size() && Next < 64; ++Next)
    for (const User *U : Derived[Next]->users()) {
      const auto *I = cast<Instruction>(U);
      const Loop *Around = Loops.getLoopFor(I->getParent());
      if ((I->isIntDivRem() && I->getOperand(1) == Derived[Next]) ||
          (Around && I->getOpcode() == Instruction::Mul) ||
          (Around && isa<ICmpInst>(I) && Around->isLoopExiting(I->getParent())))
        return true;
      if (isa<CastInst, BinaryOperator, MinMaxIntrinsic, FreezeInst>(I) && I->getType()->isIntegerTy())
        Derived.insert(I);
    }
  return false;
}

/// Why `noalias` does not hold for an access that the launch has found apart from the others; empty if it
/// does. To LLVM it also says that no other thread writes there, so that a value could outlive a barrier.
StringRef whyNotOnlyWayThere(const format::access &Access, const KernelAccesses &Accesses) {
  if (Accesses.WritesAnywhere)
    return "no noalias: it writes through a pointer of unknown origin";
  if (Accesses.Orders == Ordering::Acquires)
    return "no noalias: a fence or an atomic operation may show it what other threads wrote";
  if (Access.writes && Accesses.ReadsAnywhere)
    return "no noalias for what it writes: it reads through a pointer of unknown origin";
  if (Access.writes && Accesses.Orders != Ordering::None)
    return "no noalias for what it writes: its threads synchronise";
  return {};
}

class EntryBuilder {
public:
  /// Plans the entry's parameters.
  EntryBuilder(Function &Body, const KernelAccesses &Accesses, const KernelFacts &Kernel,
               format::entry_kind Kind)
      : Body(Body), Accesses(Accesses), Kernel(Kernel), IsTuned(Kind == format::entry_kind::tuned),
        B(Body.getContext()) {
    Entry.kind = Kind;
    Entry.assumes.no_overlap = Entry.assumes.narrow_grid = IsTuned;
    const DominatorTree Dominators(Body);
    const LoopInfo Loops(Dominators);
    auto Candidates =
        make_filter_range(Accesses.Fixed, [&](const FixedLoad &L) { return IsTuned || !L.Source; });
    for (const FixedLoad &Fixed : Candidates)
      TakenLoads.insert(Fixed.Load);
    for (const FixedLoad &Fixed : Candidates)
      Taken.emplace_back(&Fixed, onlyLeadsToInputs(*Fixed.Load) ? SmallVector<unsigned, 1>()
                                                                : addInputs(Fixed, Loops));
    const format::access &Block = Accesses.List.front();
    BlockIsRead = Block.reads || Block.escapes || Block.writes;
    if (BlockIsRead)
      addBlock();
    for (const unsigned Target : Targets)
      if (isAssumedApart(Target) && Accesses.GainsFromAlignment[Target])
        Entry.assumes.aligned.push_back(Target);
  }

  const format::entry &record() const { return Entry; }

  void build(StringRef Suffix) {
    Entry.symbol = makeEntrySymbol(*Body.getParent(), Kernel.Name, Suffix);
    Function *F = Function::Create(FunctionType::get(B.getVoidTy(), Types, false),
                                   GlobalValue::ExternalLinkage, Entry.symbol, Body.getParent());
    BasicBlock *Start = BasicBlock::Create(B.getContext(), "", F);
    B.SetInsertPoint(Start);
    ValueToValueMapTy Copies;
    Copies[Body.getArg(0)] = BlockIsRead ? B.CreateAddrSpaceCast(F->getArg(F->arg_size() - 1), B.getPtrTy())
                                         : Constant::getNullValue(B.getPtrTy());
    SmallVector<ReturnInst *> Returns;
    CloneFunctionInto(F, &Body, Copies, CloneFunctionChangeType::GlobalChanges, Returns);
    B.SetInsertPoint(B.CreateBr(Start->getNextNode()));

    for (const auto &[Fixed, Inputs] : Taken) {
      auto *Copy = cast<Instruction>(Copies[Fixed->Load]);
      Copy->replaceAllUsesWith(Inputs.empty() ? PoisonValue::get(Copy->getType())
                                              : assemble(*F, Inputs, Copy->getType()));
      Copy->eraseFromParent();
    }
    for (LoadInst *Load : Accesses.GlobalPointers)
      if (auto *Copy = dyn_cast_or_null<LoadInst>(Copies[Load]))
        markGlobal(*Copy);
    MergeBlockIntoPredecessor(Start->getNextNode());
    lowerGlobalId(*F, IsTuned);
    setAttributes(*F);
  }

private:
  Type *globalPointer() { return B.getPtrTy(NVPTXAS::ADDRESS_SPACE_GLOBAL); }

  /// Whether the entry assumes that only this access reaches what it points to, unless nothing writes there.
  bool isAssumedApart(unsigned Target) const {
    const format::access &Access = Accesses.List[Target];
    return IsTuned && Target && !Access.escapes && (Access.reads || Access.writes);
  }

  /// Such as the address of a container whose header is all in parameters.
  bool onlyLeadsToInputs(const Value &Pointer) const {
    return all_of(Pointer.users(), [&](const User *U) {
      return TakenLoads.contains(U) || (isa<GetElementPtrInst>(U) && onlyLeadsToInputs(*U));
    });
  }

  std::uint32_t reserve(std::uint64_t Size, std::uint64_t Alignment) {
    const std::uint32_t Position = alignTo(Entry.inputs_size, Alignment);
    Entry.inputs_size = Position + Size;
    return Position;
  }

  /// Splits the load into parameters of 1, 2, 4 or 8 bytes, and returns their numbers.
  SmallVector<unsigned, 1> addInputs(const FixedLoad &Fixed, const LoopInfo &Loops) {
    Type *Loaded = Fixed.Load->getType();
    const std::uint64_t Size = Body.getDataLayout().getTypeStoreSize(Loaded);
    SmallVector<unsigned, 1> Numbers;
    for (std::uint64_t Done = 0; Done < Size;) {
      const std::uint32_t Part = std::min<std::uint64_t>(8, bit_floor(Size - Done));
      Type *PartType = Fixed.Target ? globalPointer() : B.getIntNTy(8 * Part);
      if ((Loaded->isPointerTy() && !Fixed.Target) || Loaded->isFloatTy() || Loaded->isDoubleTy())
        PartType = Loaded;
      const std::int64_t Offset = Fixed.Offset + std::int64_t(Done);
      auto [Known, IsNew] = InputNumbers.try_emplace({Fixed.Source, Offset, PartType}, Types.size());
      if (IsNew) {
        Types.push_back(PartType);
        Targets.push_back(Fixed.Target);
        Entry.inputs.push_back({Fixed.Source, Offset, Part, reserve(Part, Part)});
      }
      if (Part == Size && Part >= 4 && Loaded->isIntegerTy())
        Entry.inputs[Known->second].is_specializable |= shapesCode(*Fixed.Load, Loops);
      Numbers.push_back(Known->second);
      Done += Part;
    }
    return Numbers;
  }

  void addBlock() {
    const ArgumentBlock &Block = Kernel.Arguments;
    if (Block.Align <= 16 && alignTo(Entry.inputs_size, 16) + Block.Size <= MaxParameterBytes) {
      Entry.inputs.push_back({0, 0, Block.Size, reserve(Block.Size, Block.Align)});
      Types.push_back(B.getPtrTy());
    } else {
      Entry.block_address_position = reserve(8, 8);
      Types.push_back(globalPointer());
    }
  }

  Value *assemble(Function &F, ArrayRef<unsigned> Inputs, Type *Wanted) {
    Value *First = F.getArg(Inputs.front());
    if (First->getType()->isPointerTy())
      return B.CreateAddrSpaceCast(First, Wanted);
    if (First->getType() == Wanted)
      return First;
    Type *Bits = B.getIntNTy(F.getDataLayout().getTypeSizeInBits(Wanted));
    Value *Whole = B.CreateZExtOrTrunc(First, Bits);
    for (unsigned Number : Inputs.drop_front())
      Whole = B.CreateOr(
          Whole, B.CreateShl(B.CreateZExt(F.getArg(Number), Bits),
                             8 * (Entry.inputs[Number].offset - Entry.inputs[Inputs.front()].offset)));
    return B.CreateBitCast(Whole, Wanted);
  }

  /// Address-space inference takes this as its cue; the two kinds of pointer have the same bits.
  void markGlobal(LoadInst &Load) {
    IRBuilder<> Here(&Load);
    LoadInst *Global =
        Here.CreateAlignedLoad(globalPointer(), Load.getPointerOperand(), Load.getAlign(), Load.isVolatile());
    Global->setAAMetadata(Load.getAAMetadata());
    Load.replaceAllUsesWith(Here.CreateAddrSpaceCast(Global, Load.getType()));
    Load.eraseFromParent();
  }

  void setAttributes(Function &F) {
    LLVMContext &Context = F.getContext();
    F.setAttributes(AttributeList::get(
        Context, Body.getAttributes().getFnAttrs().removeAttribute(Context, Attribute::Memory), {}, {}));
    F.setCallingConv(CallingConv::PTX_Kernel);
    if (Kernel.MaxThreads)
      F.addFnAttr("nvvm.maxntid", std::to_string(Kernel.MaxThreads));
    if (Kernel.MinBlocks)
      F.addFnAttr("nvvm.minctasm", std::to_string(Kernel.MinBlocks));
    if (BlockIsRead) {
      AttrBuilder Block(Context);
      Block.addAlignmentAttr(Kernel.Arguments.Align)
          .addAttribute(Attribute::ReadOnly)
          .addAttribute(Attribute::NoAlias);
      if (Entry.block_address_position == format::no_offset)
        Block.addByValAttr(ArrayType::get(B.getInt8Ty(), Kernel.Arguments.Size))
            .addAttribute("nvvm.grid_constant");
      F.addParamAttrs(F.arg_size() - 1, Block);
    }
    for (auto [Number, Target] : enumerate(Targets)) {
      const format::access &Access = Accesses.List[Target];
      if (!isAssumedApart(Target))
        continue;
      if (whyNotOnlyWayThere(Access, Accesses).empty())
        F.addParamAttr(Number, Attribute::NoAlias);
      if (!Access.writes)
        F.addParamAttr(Number, Attribute::ReadOnly);
      if (is_contained(Entry.assumes.aligned, Target))
        F.addParamAttr(Number, Attribute::getWithAlignment(Context, Align(16)));
    }
  }

  Function &Body;
  const KernelAccesses &Accesses;
  const KernelFacts &Kernel;
  bool IsTuned;
  bool BlockIsRead = false;
  format::entry Entry;
  IRBuilder<> B;
  /// The loads that become parameters, each with the numbers of those; none if only other such loads use it.
  SmallVector<std::pair<const FixedLoad *, SmallVector<unsigned, 1>>> Taken;
  DenseSet<const User *> TakenLoads;
  SmallVector<Type *> Types;     ///< Of the parameters.
  SmallVector<unsigned> Targets; ///< For each input but the block, the access that it starts.
  std::map<std::tuple<unsigned, std::int64_t, Type *>, unsigned> InputNumbers;
};

/// Without pointers there is nothing to assume.
SmallVector<format::entry_kind> kindsFor(const KernelAccesses &Accesses, const KernelFacts &Kernel) {
  // The passes of an algorithm gain from a tuned entry only if it spares them loads, and it doubles their
  // code.
  const bool GainsNothing = !Kernel.Calls.empty() && Kernel.MaxThreads &&
                            none_of(Accesses.Fixed, [](const FixedLoad &L) { return L.Source; });
  if (Accesses.List.size() > 1 && !GainsNothing)
    return {format::entry_kind::tuned, format::entry_kind::general};
  return {format::entry_kind::general};
}

} // namespace

std::vector<format::entry> planEntries(Function &Body, const KernelAccesses &Accesses,
                                       const KernelFacts &Kernel) {
  std::vector<format::entry> Entries;
  for (const format::entry_kind Kind : kindsFor(Accesses, Kernel))
    Entries.push_back(EntryBuilder(Body, Accesses, Kernel, Kind).record());
  return Entries;
}

std::vector<std::string> explainEntries(const KernelAccesses &Accesses, const KernelFacts &Kernel) {
  if (kindsFor(Accesses, Kernel).size() == 1)
    return {"no tuned or merged entry: its arguments leave nothing worth assuming"};
  SmallSetVector<StringRef, 2> Reasons;
  for (const format::access &Access : drop_begin(Accesses.List))
    if (Access.escapes)
      Reasons.insert("no noalias for a pointer that escapes: the compiler cannot follow all its uses");
    else if (Access.reads || Access.writes)
      Reasons.insert(whyNotOnlyWayThere(Access, Accesses));
  Reasons.remove("");
  return {Reasons.begin(), Reasons.end()};
}

std::vector<format::entry> buildEntries(Function &Body, const KernelAccesses &Accesses,
                                        const KernelFacts &Kernel) {
  std::vector<format::entry> Entries;
  for (const format::entry_kind Kind : kindsFor(Accesses, Kernel)) {
    EntryBuilder Builder(Body, Accesses, Kernel, Kind);
    // The one that usually runs has the kernel's own name in a profiler.
    Builder.build(Entries.empty() ? "" : "_general");
    Entries.push_back(Builder.record());
  }
  Body.eraseFromParent();
  return Entries;
}

} // namespace kernelc
