// Finds what a kernel does through each pointer of its arguments. A launch skips transfers on the strength of
// this, and the tuned entry keeps values in registers, so whatever is not proved counts as possible.
//
// Origins.cpp traces each address back to an access, or to something below one. A pointer *escapes* when it
// goes where that tracing cannot follow: into memory, into an integer, or as some bytes of a copy. An address
// is *untraced* when it comes back from there. It can then be any pointer that escaped, or any address on the
// device that an earlier launch left behind. In
//
//   [[kernel]] void k(const params& p, std::span<float> out) {
//     [[shared]] params copy;
//     std::memcpy((char*)&copy + 4 * t, (const char*)&p + 4 * t, 4);   // the pointers in `p` escape
//     sync_threads();
//     copy.y[t] = out[t];                                              // an untraced write
//   }
//
// all that `p` leads to counts as written. `out` has not escaped, so it is only read, but it may overlap
// `copy.y`, so the kernel gets no `noalias`.
//
// Much only looks like an escape: an index into an array member may, for all that the IR says, reach the
// pointer beside it. Such *doubts* become escapes only in a kernel that has some way to use them.
//
// A load is fixed only while its bytes are not written, and that is known only afterwards. So the analysis
// repeats until the writes that it assumed are the ones that it finds.
#include "Analysis/AccessAnalysis.h"

#include "Analysis/AddressArithmetic.h"
#include "Analysis/BitFlow.h"
#include "Analysis/DeclaredTypes.h"
#include "Analysis/NamedMembers.h"
#include "Analysis/RevealPointers.h"
#include "IR/IRHelpers.h"
#include "IR/InlinePtx.h"
#include "IR/PrimitiveCopy.h"
#include "IR/Primitives.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace kernelc {
namespace {

constexpr ByteRange Everything = {INT64_MIN, INT64_MAX};
constexpr std::uint64_t MaxFixedBytes = 2048; ///< Half of the parameter space.
constexpr std::uint64_t AnySize = 0;

/// The blocks from which the kernel can still end normally. What a failing thread does changes no result.
DenseSet<const BasicBlock *> findBlocksThatMatter(const Function &Body) {
  DenseSet<const BasicBlock *> Found;
  SmallSetVector<const Function *, 8> Called;
  Called.insert(&Body);
  for (std::size_t Next = 0; Next < Called.size(); ++Next) {
    df_iterator_default_set<const BasicBlock *> Returning;
    for (const BasicBlock &Block : *Called[Next])
      if (isa<ReturnInst>(Block.getTerminator()))
        for (const BasicBlock *Before : inverse_depth_first_ext(&Block, Returning))
          Found.insert(Before);
    for (const BasicBlock &Block : *Called[Next]) {
      if (!Returning.empty() && !Returning.contains(&Block))
        continue;
      Found.insert(&Block);
      for (const Instruction &I : Block)
        if (const Function *Callee = isa<CallInst>(I) ? analyzableCallee(cast<CallInst>(I)) : nullptr)
          Called.insert(Callee);
    }
  }
  return Found;
}

/// The pointers that have left the tracing's sight.
struct Escapes {
  SmallSetVector<unsigned, 4> Pointers; ///< Accesses.
  SmallSetVector<unsigned, 4> Below;    ///< Accesses from whose targets any pointer may have been taken.
  bool HasPrivate = false;
  bool HasOther = false; ///< A constant's address, or one in the heap.

  void add(const Origin &Each) {
    if (Each.isInArguments())
      (Each.From == Origin::Direct ? Pointers : Below).insert(Each.Access);
    HasPrivate |= Each.From == Origin::Private || (Each.From == Origin::Direct && Each.Access == 0);
    HasOther |= Each.From == Origin::Constant || Each.From == Origin::Heap;
  }
  void add(const Escapes &More) {
    Pointers.insert_range(More.Pointers);
    Below.insert_range(More.Below);
    HasPrivate |= More.HasPrivate;
    HasOther |= More.HasOther;
  }
  bool hasLastingPointers() const { return !Pointers.empty() || !Below.empty() || HasOther; }
};

/// What is done through the pointers of one kind.
struct Uses {
  bool Reads = false;
  bool Writes = false;
};

/// What one round of the analysis leaves to the next.
struct Assumptions {
  WrittenBytes Written;
  /// A thread changes the arguments' pointers on its way to a failure, and a resident would keep that change.
  bool FailingMatters = false;
};

class Analysis {
public:
  Analysis(Function &Body, const ArgumentBlock &Block, const Contents &Types, Assumptions &Assumed)
      : Assumed(Assumed), Body(Body), Functions(findCallees(Body).takeVector()), Types(Types),
        Layout(Body.getDataLayout()), Paths(Body, Block, Types, Assumed.Written),
        Pointers(Functions, Paths, Types), Bits(Functions, Pointers), Addresses(Paths, Types, Pointers),
        Mattering(findBlocksThatMatter(Body)), Dominators(Body), Loops(Dominators),
        Counts(Paths.nodes().size()) {
    for (const FixedPaths::Node &Node : Paths.nodes())
      Result.List.push_back({.parent = Node.From.Access,
                             .offset = Node.From.Offset,
                             .steps = {.may_reach_back = false, .may_reach_ahead = false},
                             .is_dereferenced = false});
    Result.GainsFromAlignment.resize(Result.List.size());
  }

  /// Returns nothing if it learnt of a write that it had not assumed.
  std::optional<KernelAccesses> run() {
    for (Function *F : Functions)
      for (Instruction &I : instructions(*F))
        visit(I);
    for (const unsigned Index : Addresses.compared())
      Result.List[Index].steps.is_compared = true;
    blameEscapes();
    findGlobalPointers();
    findPointerUses();
    Assumed.FailingMatters |= RewiresWhileFailing;
    return Paths.isOutdated() || RewiresWhileFailing ? std::nullopt : std::optional(std::move(Result));
  }

private:
  struct Count {
    unsigned Loads = 0;
    unsigned Stores = 0;
  };

  bool matters(const Instruction &I) const {
    return Assumed.FailingMatters || Mattering.contains(I.getParent());
  }

  /// Lays what is done through untraced pointers on those that escaped.
  void blameEscapes() {
    Result.StoresPointers |=
        (StoresScratchBits && Escaped.hasLastingPointers()) || (WritesLastingMemory && HasAddressAsData);
    // Once the kernel changes pointers in its arguments, the tables no longer say where those lead.
    Result.ReadsAnywhere = Untraced.Reads || (Result.StoresPointers && Deep.Reads);
    Result.WritesAnywhere = Untraced.Writes || (Result.StoresPointers && Deep.Writes);
    if (Result.ReadsAnywhere || Result.WritesAnywhere || Result.StoresPointers)
      Escaped.add(Doubted);

    for (const unsigned Index : Escaped.Pointers) {
      format::access &Access = Result.List[Index];
      Access.escapes = Access.reads = true;
      Access.writes |= Index && Result.WritesAnywhere;
      Access.steps.may_reach_back = Access.steps.may_reach_ahead = true;
      Escaped.Below.insert(Index);
      Paths.noteWrite(Index, Everything);
    }
    for (const unsigned Index : Escaped.Below) {
      Result.List[Index].deep_reads = true;
      Result.List[Index].deep_writes |= Result.WritesAnywhere;
    }

    // A failure's message may quote any of these.
    for (const unsigned Index : EscapedWhileFailing.Pointers)
      Result.List[Index].reads = Result.List[Index].deep_reads = true;
    for (const unsigned Index : EscapedWhileFailing.Below)
      Result.List[Index].deep_reads = true;
  }

  /// An address on the stack or in shared memory lasts for one launch, so only this kernel can have stored
  /// one.
  void findGlobalPointers() {
    const auto IsGlobal = [&](const Origin &Each) {
      if (!Each.isInArguments() || (Each.From == Origin::Direct && Each.Access == 0))
        return false;
      // Only the general entry loads the others, and there two arguments may be one object.
      const bool IsInBlock = Each.From == Origin::Direct && Paths.nodes()[Each.Access].From.Access == 0;
      return IsInBlock || !Escaped.HasPrivate || (Each.Trust == Origin::Vouched && !Result.StoresPointers);
    };
    for (Instruction &I : instructions(Body)) {
      auto *Load = dyn_cast<LoadInst>(&I);
      if (Load && Load->getType()->isPointerTy() && !Load->isAtomic() &&
          (Paths.loadsHeap(*Load) || Paths.loadsFailureState(*Load) || all_of(Pointers.of(*Load), IsGlobal)))
        Result.GlobalPointers.push_back(Load);
    }
  }

  /// A pointer that cannot travel is harmless unless it may be followed, even by a thread that fails.
  void findPointerUses() {
    format::pointer_uses &Found = Result.PointerUses;
    Found.calls_functions = Body.hasFnAttribute(PointerCallAttribute);
    const auto HasArguments = [](const Escapes &Set) { return !Set.Pointers.empty() || !Set.Below.empty(); };
    Found.follows_any = Result.ReadsAnywhere || Result.WritesAnywhere || FollowsUnvouched ||
                        (FollowsUnknown && (HasArguments(Escaped) || HasArguments(EscapedWhileFailing)));
    Found.followed_types.assign(FollowedTypes.begin(), FollowedTypes.end());
    readNamedMembers(Body, Found);
  }

  void noteDereference(const Origin &Each) {
    if (Each.From == Origin::Direct)
      Result.List[Each.Access].is_dereferenced = true;
    FollowsUnknown |= Each.From == Origin::Unknown;
    if (Each.From != Origin::Deep)
      return;
    FollowsUnvouched |= Each.Trust != Origin::Vouched;
    if (Each.Target.Type && !Each.Target.IsOwned)
      FollowedTypes.insert(Each.Target.Type->name);
  }

  void escape(const Instruction &At, const Origin &Each, Fate How) {
    if (How != Fate::Dropped)
      (!matters(At) ? EscapedWhileFailing : How == Fate::Kept ? Escaped : Doubted).add(Each);
  }
  void escape(const Instruction &At, const Value &Pointer, Fate How = Fate::Kept) {
    for (const Origin &Each : Pointers.of(Pointer))
      escape(At, Each, How);
  }

  void noteWidth(const Origin &Each, unsigned &Count, const Instruction &I) {
    const bool IsWide = isa<MemIntrinsic>(I) ||
                        (isa<LoadInst, StoreInst>(I) &&
                         Layout.getTypeStoreSize(getLoadStoreType(&I)) > getLoadStoreAlignment(&I).value());
    if (!Each.Target.IsOneObject && I.getFunction() == &Body && !I.isAtomic() &&
        (++Count > 1 || IsWide || Loops.getLoopFor(I.getParent())))
      Result.GainsFromAlignment[Each.Access] = true;
  }

  void noteSteps(const Instruction &I, const Origin &Each, std::uint64_t Size) {
    format::pointer_steps &Steps = Result.List[Each.Access].steps;
    const Movement &Moved = Each.Moved;
    const auto ElementSize = std::int64_t(Types.sizeOf(Each.Target));
    Steps.may_reach_back |= Moved.Least < 0;
    Steps.may_reach_ahead |= Size == AnySize || Moved.Most > -std::int64_t(Size);
    Steps.is_used_as_start |= Moved.MayOnlyAdd;
    // A block copy may cover several objects without any step.
    const bool IsLongCopy = (isa<MemIntrinsic>(I) || asPrimitiveCopy(I)) &&
                            (Size == AnySize || Size > std::uint64_t(ElementSize));
    Steps.is_indexed |= ElementSize != 0 && IsLongCopy;
    if (ElementSize != 0 && !Each.Target.Type->is_dynamic)
      Steps.is_indexed |= Moved.Steps.Stride ? Moved.Steps.Stride % ElementSize == 0
                                             : Moved.Steps.First < 0 || Moved.Steps.First >= ElementSize;
  }

  void noteIndirect(const Instruction &I, const Origin &Each, bool Uses::*How) {
    noteDereference(Each);
    if (matters(I) && (Each.From == Origin::Deep || Each.From == Origin::Unknown))
      (Each.From == Origin::Unknown || Each.Trust != Origin::Vouched ? Untraced : Deep).*How = true;
  }

  void read(const Instruction &I, const Value &Pointer, std::uint64_t Size) {
    for (const Origin &Each : Pointers.of(Pointer)) {
      noteIndirect(I, Each, &Uses::Reads);
      if (Each.From == Origin::Deep)
        Result.List[Each.Access].deep_reads = true;
      if (Each.From != Origin::Direct)
        continue;
      Result.List[Each.Access].reads = true;
      noteSteps(I, Each, Size);
      noteWidth(Each, Counts[Each.Access].Loads, I);
    }
  }

  /// The bytes there are read as something other than a pointer: into `Loaded`, or else by a block copy.
  void copyBits(const Instruction &I, const Value &Pointer, std::uint64_t Size, const Value *Loaded) {
    // Branches can copy an integer bit by bit, but arithmetic destroys what a floating-point number holds.
    const bool IsKept = !Loaded || !Loaded->getType()->isFPOrFPVectorTy() || Bits.isKept(*Loaded);
    for (const Origin &Each : Pointers.of(Pointer)) {
      // A table may hold addresses of constants and of shared memory.
      if (Each.From == Origin::Constant && IsKept && matters(I))
        Doubted.HasPrivate = true;
      if (!Each.isInArguments())
        continue;
      const Content Held = Types.contentAt(Each.Target, Each.Moved.Steps, Size);
      const Origin Below{Origin::Deep, Each.Access};
      if (Held == Content::Pointers) {
        const Fate How = Loaded ? Addresses.fateOf(*Loaded) : Fate::Kept;
        HasAddressAsData |= How >= Fate::Observed && matters(I);
        escape(I, Below, How);
      } else if (Held == Content::Viewed && Each.From == Origin::Direct) {
        Result.List[Each.Access].copied |= IsKept; // The launch can see what lies there.
      } else if (Held != Content::Data && IsKept) {
        escape(I, Below, Fate::Observed);
      }
    }
  }

  /// What a write puts into memory.
  struct Stored {
    bool IsPointer = false;
    bool IsCopy = false;
    bool IsCopyOfScratch = false;
  };

  Stored describe(const Value &V) const {
    return {holdsPointers(*V.getType()), Bits.isCopied(V),
            Bits.isCopiedFromScratch(V) || isa<ConstantExpr>(V)};
  }

  void write(const Instruction &I, const Value &Pointer, std::uint64_t Size, Stored What) {
    const OriginSet Targets = Pointers.of(Pointer);
    // A function that is called for const objects and for others need not write the const ones.
    const bool CastsConst =
        all_of(Targets, [&](const Origin &Each) { return Types.isReadOnly(Each.Target); });
    for (const Origin &Each : Targets) {
      noteIndirect(I, Each, &Uses::Writes);
      if (Each.From == Origin::Deep) {
        Result.List[Each.Access].deep_reads = Result.List[Each.Access].deep_writes = true;
        Result.List[Each.Access].deep_stores |= CastsConst && matters(I);
      }
      if (Each.From == Origin::Direct) {
        Result.List[Each.Access].writes = Result.List[Each.Access].stores = true;
        const bool IsBounded = Size != AnySize && Each.Moved.Most != INT64_MAX;
        Paths.noteWrite(Each.Access,
                        {Each.Moved.Least, IsBounded ? Each.Moved.Most + std::int64_t(Size) : INT64_MAX});
        noteSteps(I, Each, Size);
        noteWidth(Each, Counts[Each.Access].Stores, I);
      }
      const Content Held = Types.contentAt(Each.Target, Each.Moved.Steps, Size);
      RewiresWhileFailing |=
          !matters(I) && Each.isInArguments() && (What.IsPointer || Held == Content::Pointers);
      if (!matters(I) || Each.isScratch() || Each.From == Origin::Constant)
        continue;
      Result.WritesThroughIntegers |= Each.Trust == Origin::Forged;
      Result.StoresPointers |= What.IsPointer || Held == Content::Pointers ||
                               (Held == Content::MaybePointers && What.IsCopy && !isDeclaredANumber(I));
      StoresScratchBits |= What.IsCopyOfScratch;
      WritesLastingMemory = true;
    }
  }

  /// All loads of one pointer get the same answer, so none of them bypasses its `noalias` parameter.
  bool claimParameter(Place At, const Type *Loaded, std::uint64_t Size) {
    const std::tuple Key(At.Access, At.Offset, Loaded);
    if (!FixedPlaces.contains(Key) && FixedBytes + alignTo(Size, 8) <= MaxFixedBytes) {
      FixedPlaces.insert(Key);
      FixedBytes += alignTo(Size, 8);
    }
    return FixedPlaces.contains(Key);
  }

  void visitLoad(LoadInst &Load) {
    const Type *Loaded = Load.getType();
    const std::uint64_t Size = Layout.getTypeStoreSize(Load.getType());
    const std::optional<Place> At = Paths.fixedPlaceOf(Load);
    const bool IsScalar = Loaded->isPointerTy() || Loaded->isIntOrIntVectorTy() || Loaded->isFPOrFPVectorTy();
    if (At && IsScalar && claimParameter(*At, Loaded, Size)) {
      Result.Fixed.push_back({&Load, At->Access, At->Offset, Paths.accessOf(Load).value_or(0)});
      for (const Origin &Holder : Pointers.of(*Load.getPointerOperand()))
        noteSteps(Load, Holder, Size);
    } else {
      read(Load, *Load.getPointerOperand(), Size);
    }
    if (!Loaded->isPointerTy())
      copyBits(Load, *Load.getPointerOperand(), Size, &Load);
  }

  /// A store, or an atomic update.
  void visitStore(const Instruction &I) {
    const Value &Address = *I.getOperand(isa<StoreInst>(I) ? 1 : 0);
    const Use &Given = I.getOperandUse(isa<StoreInst>(I) ? 0 : I.getNumOperands() - 1);
    const std::uint64_t Size = Layout.getTypeStoreSize(Given->getType());
    write(I, Address, Size, describe(*Given));
    if (!Pointers.isFollowed(Given))
      escape(I, *Given);
    if (isa<StoreInst>(I))
      return;
    read(I, Address, Size);
    if (!Given->getType()->isPointerTy())
      copyBits(I, Address, Size, &I);
  }

  void visitCopy(const CallInst &Call, const Value &To, const Value &From, std::uint64_t Size) {
    const bool IsOfScratch = !all_of(Pointers.of(From), std::mem_fn(&Origin::isInArguments));
    write(Call, To, Size, {.IsCopy = true, .IsCopyOfScratch = IsOfScratch});
    read(Call, From, Size);
    copyBits(Call, From, Size, nullptr);
  }

  void visitBlockOperation(const MemIntrinsic &Call) {
    const auto *Length = dyn_cast<ConstantInt>(Call.getLength());
    const std::uint64_t Size = Length ? Length->getLimitedValue(INT32_MAX) : AnySize;
    const auto *Copy = dyn_cast<MemTransferInst>(&Call);
    if (!Copy)
      return write(Call, *Call.getRawDest(), Size, describe(*Call.getArgOperand(1)));
    visitCopy(Call, *Call.getRawDest(), *Copy->getRawSource(), Size);
  }

  /// Printing reads its arguments, and a mathematical function may write a result through one.
  void visitLibraryCall(const CallInst &Call, const Function &Callee) {
    LibFunc Which = NotLibFunc;
    TargetLibraryInfoImpl(Body.getParent()->getTargetTriple()).getLibFunc(Callee.getName(), Which);
    const bool Prints = is_contained({LibFunc_printf, LibFunc_vprintf, LibFunc_puts}, Which);
    FollowsUnknown |= Which == LibFunc_vprintf; // A GPU's, which finds its arguments in memory.
    for (const Use &Given : Call.args()) {
      if (!holdsPointers(*Given->getType()))
        continue;
      read(Call, *Given, AnySize);
      if (!Prints && !Call.onlyReadsMemory(Given.getOperandNo()))
        write(Call, *Given, AnySize, {});
    }
  }

  void visitCall(const CallInst &Call) {
    if (const auto *Operation = dyn_cast<MemIntrinsic>(&Call))
      return visitBlockOperation(*Operation);
    if (const std::optional<PrimitiveCopy> Copy = asPrimitiveCopy(Call))
      return visitCopy(Call, *Copy->To, *Copy->From, Copy->Bytes);
    if (primitiveCalledBy(Call) == Primitive::prefetch)
      return;
    if (const auto *Hint = dyn_cast<IntrinsicInst>(&Call);
        Hint && (Hint->isAssumeLikeIntrinsic() || Hint->getIntrinsicID() == Intrinsic::stackrestore ||
                 Hint->getIntrinsicID() == Intrinsic::prefetch))
      return;
    if (none_of(Call.args(), [](const Value *Given) { return holdsPointers(*Given->getType()); }) &&
        !isOpaque(Call))
      return;
    const Function *Callee = Call.getCalledFunction();
    if (Callee && !Callee->isIntrinsic() && !analyzableCallee(Call) && !isOpaque(Call))
      return visitLibraryCall(Call, *Callee);

    for (const Use &Given : Call.args()) {
      if (Type *Copied = Call.getParamByValType(Given.getOperandNo())) {
        read(Call, *Given, Layout.getTypeStoreSize(Copied));
        copyBits(Call, *Given, Layout.getTypeStoreSize(Copied), nullptr);
      } else if (!Pointers.isFollowed(Given)) {
        escape(Call, *Given);
      }
    }
    const bool MayUseThem =
        isOpaque(Call) || (Callee && Callee->isIntrinsic() && !Call.doesNotAccessMemory());
    if (matters(Call) && MayUseThem) {
      Untraced.Reads = true;
      const bool Writes = !Call.onlyReadsMemory() && !Call.hasFnAttr(WritesBlockMemoryAttribute);
      Untraced.Writes |= Writes;
      Result.StoresPointers |= Writes;
    }
  }

  void visitConversion(const Instruction &I) {
    const Fate How = Addresses.fateOf(I);
    escape(I, *I.getOperand(0), How);
    HasAddressAsData |= How >= Fate::Observed && matters(I) &&
                        any_of(Pointers.of(*I.getOperand(0)), std::mem_fn(&Origin::isInArguments));
  }

  void visitComparison(const Instruction &I) {
    Addresses.noteComparison(Pointers.of(*I.getOperand(0)), Pointers.of(*I.getOperand(1)));
    if (any_of(I.operands(), IsaPred<IntToPtrInst>))
      for (const Value *Side : I.operands())
        escape(I, *Side, Fate::Observed);
  }

  void visit(Instruction &I) {
    if (matters(I))
      Result.Orders = std::max(Result.Orders, orderingOf(I, Pointers));
    // Such as the address of a shared variable, as an integer.
    for (const Value *Operand : I.operands())
      if (isa<ConstantExpr, ConstantAggregate>(Operand) && !Operand->getType()->isPointerTy() && matters(I) &&
          cast<Constant>(Operand)->needsRelocation())
        Escaped.HasPrivate = true;

    if (auto *Load = dyn_cast<LoadInst>(&I))
      return visitLoad(*Load);
    if (isa<StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(I))
      return visitStore(I);
    if (const auto *Call = dyn_cast<CallInst>(&I))
      return visitCall(*Call);
    if (isa<ICmpInst>(I))
      return visitComparison(I);
    if (isa<PtrToIntInst, PtrToAddrInst>(I))
      return visitConversion(I);
    for (const Use &Operand : I.operands())
      if (!Pointers.isFollowed(Operand))
        escape(I, *Operand);
  }

  Assumptions &Assumed;
  Function &Body;
  const SmallVector<Function *, 0> Functions;
  const Contents &Types;
  const DataLayout &Layout;
  FixedPaths Paths;
  const Origins Pointers;
  const BitFlow Bits;
  AddressArithmetic Addresses;
  const DenseSet<const BasicBlock *> Mattering;
  DominatorTree Dominators;
  LoopInfo Loops;

  KernelAccesses Result;
  std::vector<Count> Counts; ///< For each of `Result.List`.
  Escapes Escaped;
  Escapes Doubted;
  Escapes EscapedWhileFailing;
  Uses Deep; ///< Through pointers that the tables vouch for.
  Uses Untraced;
  bool HasAddressAsData = false; ///< It computes with a pointer of its arguments, or copies one as bytes.
  bool RewiresWhileFailing = false;
  bool WritesLastingMemory = false;
  bool StoresScratchBits = false; ///< It copies from its own memory to memory that outlives it.
  // These three also count what a failing thread does.
  std::set<std::string> FollowedTypes;
  bool FollowsUnvouched = false;
  bool FollowsUnknown = false;
  std::set<std::tuple<unsigned, std::int64_t, const Type *>> FixedPlaces;
  std::uint64_t FixedBytes = 0;
};

} // namespace

KernelAccesses analyzeAccesses(Function &Body, const ArgumentBlock &Block, const TypeTables &Tables) {
  for (Function *F : findCallees(Body))
    revealPointers(*F);
  const Contents Types(Tables, Block);
  Assumptions Assumed;
  while (true)
    if (std::optional<KernelAccesses> Found = Analysis(Body, Block, Types, Assumed).run())
      return std::move(*Found);
}

} // namespace kernelc
