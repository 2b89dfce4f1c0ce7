// Each address is traced back to its origins: a path of fixed loads from the argument block (an access), or
// something below the end of such a path (a deep access), or the thread's own memory, or nothing known.
//
// A pointer of unknown origin can only be one that escaped or was copied as bytes, so those accesses take the
// blame for what is done through it. A load is fixed only while its bytes are not written, and that is known
// only afterwards, so the analysis repeats until the writes that it assumed are the ones that it finds.
#include "Analysis/AccessAnalysis.h"

#include "IR/Primitives.h"
#include "Unit/TypeQueries.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace kernelc {
namespace {

using enum format::type_kind;
using Path = std::vector<std::int64_t>;
using Range = std::pair<std::int64_t, std::int64_t>;

constexpr Range Everything = {INT64_MIN, INT64_MAX};
constexpr std::uint64_t MaxFixedBytes = 2048; ///< Half of the parameter space.

struct Place {
  unsigned Access;
  std::int64_t Offset;
};

struct Origins {
  SmallSetVector<unsigned, 2> Direct;
  SmallSetVector<unsigned, 2> Deep;
  bool IsPrivate = false;  ///< The stack, shared memory or a constant.
  bool IsRuntimes = false; ///< The heap or the failure record.
  bool IsUnknown = false;
};

class Analysis {
public:
  Analysis(Function &Body, const ArgumentBlock &Block, const TypeTables &Tables,
           std::map<Path, std::set<Range>> &Written)
      : Body(Body), Arguments(Block), Tables(Tables), Layout(Body.getDataLayout()), Written(Written),
        Dominators(Body), Loops(Dominators) {
    addAccess(0, 0, {}, format::no_type);
  }

  /// Returns nothing if it learnt of a write that it had not assumed.
  std::optional<KernelAccesses> run() {
    findReturningBlocks();
    for (Instruction &I : instructions(Body))
      visit(I);
    for (auto [Index, Access] : enumerate(Result.List)) {
      if (Access.escapes) {
        Access.reads = Access.deep_reads = true;
        Access.writes |= Index && WritesIndirectly;
        Access.deep_writes |= WritesIndirectly;
        noteWrite(Index, Everything);
      }
      Access.deep_writes |= Escaped.contains(Index) && WritesIndirectly;
      Access.copied_writes = Access.copied && WritesIndirectly;
    }
    if (!StoresPrivatePointers)
      append_range(Result.GlobalPointers, LoadedPointers);
    return LearntWrite ? std::nullopt : std::optional(std::move(Result));
  }

private:
  struct Node {
    Path Steps;
    format::type_id Type; ///< Of the one object pointed to, if the host can read it.
    unsigned Loads = 0;
    unsigned Stores = 0;
  };

  unsigned addAccess(unsigned Parent, std::int64_t Offset, Path Steps, format::type_id Type) {
    Result.List.push_back({.parent = Parent, .offset = Offset});
    Result.GainsFromAlignment.push_back(false);
    Nodes.push_back({std::move(Steps), Type});
    return Nodes.size() - 1;
  }

  /// What a failing thread does on its way out changes no result.
  void findReturningBlocks() {
    for (BasicBlock &Block : Body)
      if (isa<ReturnInst>(Block.getTerminator()))
        for (BasicBlock *Before : inverse_depth_first(&Block))
          Returning.insert(Before);
  }
  bool matters(const Instruction &I) const { return Returning.empty() || Returning.contains(I.getParent()); }

  const format::type *partAt(Place At) const {
    if (At.Access)
      return kernelc::partAt(Tables, Nodes[At.Access].Type, At.Offset);
    for (const format::parameter &P : Arguments.Parameters)
      if (const auto *Part =
              At.Offset >= P.offset ? kernelc::partAt(Tables, P.type, At.Offset - P.offset) : nullptr)
        return Part;
    return nullptr;
  }

  bool isRuntimeSlot(Place At) const {
    return !At.Access && (At.Offset == Arguments.FailureOffset || At.Offset == Arguments.HeapOffset);
  }

  std::optional<Place> placeOf(const Value *Pointer) {
    std::int64_t Offset = 0;
    const Value *Base = GetPointerBaseWithConstantOffset(Pointer, Offset, Layout);
    const std::optional<unsigned> Access = Base == Body.getArg(0) ? 0 : accessOf(Base);
    return Access ? std::optional(Place{*Access, Offset}) : std::nullopt;
  }

  std::optional<Place> fixedPlaceOf(const LoadInst &Load) {
    const std::optional<Place> At = Load.isSimple() ? placeOf(Load.getPointerOperand()) : std::nullopt;
    if (!At || !At->Access)
      return At;
    const Node &Holder = Nodes[At->Access];
    const std::int64_t End = At->Offset + std::int64_t(Layout.getTypeStoreSize(Load.getType()));
    if (Holder.Type == format::no_type || At->Offset < 0 ||
        End > std::int64_t(Tables.Types[Holder.Type].size) ||
        any_of(Written[Holder.Steps], [&](Range R) { return R.first < End && At->Offset < R.second; }))
      return std::nullopt;
    return At;
  }

  std::optional<unsigned> accessOf(const Value *Pointer) {
    const auto *Load = dyn_cast<LoadInst>(Pointer);
    if (!Load || !Load->getType()->isPointerTy())
      return std::nullopt;
    if (auto [Known, IsNew] = Started.try_emplace(Load); !IsNew)
      return Known->second;
    const std::optional<Place> At = fixedPlaceOf(*Load);
    const format::type *Part = At ? partAt(*At) : nullptr;
    if (!Part || is_contained({function, member_function, vtable, host_only}, Part->kind))
      return std::nullopt;
    auto [Child, IsNew] = Children.try_emplace({At->Access, At->Offset}, 0);
    if (IsNew) {
      Path Steps = Nodes[At->Access].Steps;
      Steps.push_back(At->Offset);
      const bool IsOneObject = is_contained({reference, unique, resident}, Part->kind);
      Child->second =
          addAccess(At->Access, At->Offset, std::move(Steps), IsOneObject ? Part->element : format::no_type);
    }
    return Started[Load] = Child->second;
  }

  void trace(const Value *Pointer, bool IsDeep, Origins &Out, SmallPtrSetImpl<const Value *> &Seen) {
    SmallVector<const Value *> Objects;
    getUnderlyingObjects(Pointer, Objects, nullptr, /*MaxLookup=*/0);
    for (const Value *Object : Objects) {
      const auto *Load = dyn_cast<LoadInst>(Object);
      const std::optional<Place> From = Load ? placeOf(Load->getPointerOperand()) : std::nullopt;
      if (const std::optional<unsigned> Access = Object == Body.getArg(0) ? 0 : accessOf(Object)) {
        (IsDeep ? Out.Deep : Out.Direct).insert(*Access);
      } else if (From && isRuntimeSlot(*From)) {
        (IsDeep ? Out.IsUnknown : Out.IsRuntimes) = true;
      } else if (Load) {
        if (Seen.insert(Load).second)
          trace(Load->getPointerOperand(), true, Out, Seen);
      } else if (isa<AllocaInst, GlobalVariable>(Object)) {
        (IsDeep ? Out.IsUnknown : Out.IsPrivate) = true;
      } else if (!isa<Constant>(Object)) {
        Out.IsUnknown = true;
      }
    }
  }

  Origins originsOf(const Value *Pointer) {
    Origins Found;
    SmallPtrSet<const Value *, 8> Seen;
    trace(Pointer, false, Found, Seen);
    return Found;
  }

  void noteWrite(unsigned Access, Range Bytes) {
    if (Nodes[Access].Type != format::no_type)
      LearntWrite |= Written[Nodes[Access].Steps].insert(Bytes).second;
  }

  void noteWidth(unsigned Access, unsigned &Count, const Instruction &I) {
    const bool IsWide = isa<MemIntrinsic>(I) ||
                        (isa<LoadInst, StoreInst>(I) &&
                         Layout.getTypeStoreSize(getLoadStoreType(&I)) > getLoadStoreAlignment(&I).value());
    if (Access && Nodes[Access].Type == format::no_type && !I.isAtomic() &&
        (++Count > 1 || IsWide || Loops.getLoopFor(I.getParent())))
      Result.GainsFromAlignment[Access] = true;
  }

  void read(const Instruction &I, const Value *Pointer, bool IsCopy) {
    const Origins From = originsOf(Pointer);
    for (unsigned Access : From.Direct) {
      Result.List[Access].reads = true;
      Result.List[Access].copied |= IsCopy;

      noteWidth(Access, Nodes[Access].Loads, I);
    }
    for (unsigned Access : From.Deep) {
      Result.List[Access].deep_reads = true;
      if (IsCopy)
        Escaped.insert(Access);
    }
  }

  void write(const Instruction &I, const Value *Pointer, std::optional<std::uint64_t> Size,
             bool MayHoldPointers) {
    const Origins To = originsOf(Pointer);
    const std::optional<Place> At = Size ? placeOf(Pointer) : std::nullopt;
    for (unsigned Access : To.Direct) {
      Result.List[Access].writes = Result.List[Access].stores = true;
      noteWrite(Access, At ? Range(At->Offset, At->Offset + std::int64_t(*Size)) : Everything);
      noteWidth(Access, Nodes[Access].Stores, I);
    }
    for (unsigned Access : To.Deep)
      Result.List[Access].deep_reads = Result.List[Access].deep_writes = true;
    if (!matters(I))
      return;
    const bool IsIndirect = !To.Deep.empty() || To.IsUnknown;
    WritesIndirectly |= IsIndirect;
    Result.StoresPointers |= MayHoldPointers && (IsIndirect || !To.Direct.empty() || To.IsRuntimes);
  }

  void escape(const Instruction &At, const Value *Pointer) {
    const Origins From = originsOf(Pointer);
    for (unsigned Access : From.Direct)
      Result.List[Access].escapes = true;
    for (unsigned Access : From.Deep) {
      Result.List[Access].deep_reads = true;
      Escaped.insert(Access);
    }
    StoresPrivatePointers |= matters(At) && (From.IsPrivate || From.IsUnknown || From.Direct.contains(0));
  }

  /// Whether an integer or a vector that may hold a pointer's bits is used for more than lengths and
  /// comparisons.
  static bool passesOn(const Value &Bits, bool FollowsArithmetic, unsigned Depth = 0) {
    return Depth > 8 || any_of(Bits.users(), [&](const User *U) {
             if (isa<StoreInst, IntToPtrInst, AtomicRMWInst, AtomicCmpXchgInst, InsertValueInst>(U) ||
                 (isa<CallInst>(U) && !isa<IntrinsicInst>(U)))
               return true;
             const auto *Step = dyn_cast<BinaryOperator>(U);
             if (Step && Step->getOpcode() == Instruction::Sub && isAddressBits(*Step->getOperand(1)))
               return false;
             const bool Carries = isa<PHINode, SelectInst, FreezeInst, BitCastInst, InsertElementInst,
                                      ExtractElementInst, ExtractValueInst, ShuffleVectorInst>(U) ||
                                  (FollowsArithmetic && isa<BinaryOperator, CastInst, IntrinsicInst>(U));
             return Carries && passesOn(*U, FollowsArithmetic, Depth + 1);
           });
  }
  static bool isAddressBits(const Value &V) {
    const auto *Merge = dyn_cast<PHINode>(&V);
    return isa<PtrToIntInst>(V) || (Merge && any_of(Merge->incoming_values(), IsaPred<PtrToIntInst>));
  }

  bool mayBePointerBits(const LoadInst &Load) {
    const std::uint64_t Size = Layout.getTypeStoreSize(Load.getType());
    if (Load.getType()->isPointerTy() || Load.getType()->isFPOrFPVectorTy() || Size < 8)
      return false;
    if (const std::optional<Place> At = placeOf(Load.getPointerOperand());
        At && (!At->Access || Nodes[At->Access].Type != format::no_type))
      if (none_of(seq<std::int64_t>(0, Size),
                  [&](std::int64_t I) { return partAt({At->Access, At->Offset + I}); }))
        return false;
    return Load.getType()->isPtrOrPtrVectorTy() || passesOn(Load, false);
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
    const bool IsCopy = mayBePointerBits(Load);
    const std::optional<Place> At = fixedPlaceOf(Load);
    const Type *Loaded = Load.getType();
    const std::uint64_t Size = Layout.getTypeStoreSize(Load.getType());
    const bool IsScalar = Loaded->isPointerTy() || Loaded->isIntOrIntVectorTy() || Loaded->isFPOrFPVectorTy();
    if (At && IsScalar && claimParameter(*At, Loaded, Size)) {
      Result.Fixed.push_back({&Load, At->Access, At->Offset, accessOf(&Load).value_or(0)});
      Result.List[At->Access].copied |= IsCopy;
    } else {
      read(Load, Load.getPointerOperand(), IsCopy);
    }
    if (!Loaded->isPointerTy())
      return;
    const Origins From = originsOf(&Load);
    if (!From.IsUnknown && !From.IsPrivate && !Load.isAtomic())
      LoadedPointers.push_back(&Load);
  }

  static bool mayHoldPointers(const Value &Stored) {
    const Type *T = Stored.getType();
    if (!T->isPtrOrPtrVectorTy() &&
        isa<Constant, BinaryOperator, ZExtInst, SExtInst, FPToSIInst, FPToUIInst>(Stored))
      return false; // Arithmetic on an address is noted where the address becomes an integer.
    return !T->isFPOrFPVectorTy() &&
           (T->isPtrOrPtrVectorTy() || T->isAggregateType() || T->getPrimitiveSizeInBits() >= 64);
  }

  void visitCall(CallInst &Call) {
    if (const auto *Fill = dyn_cast<MemIntrinsic>(&Call)) {
      const auto *Length = dyn_cast<ConstantInt>(Fill->getLength());
      const auto *Copy = dyn_cast<MemTransferInst>(Fill);
      write(Call, Fill->getRawDest(), Length ? std::optional(Length->getZExtValue()) : std::nullopt, Copy);
      if (Copy) {
        read(Call, Copy->getRawSource(), true);
        StoresPrivatePointers |= matters(Call) &&
                                 isa<AllocaInst>(getUnderlyingObject(Copy->getRawSource())) &&
                                 !isa<AllocaInst>(getUnderlyingObject(Copy->getRawDest()));
      }
      return;
    }
    const bool IsIntrinsic = isa<IntrinsicInst>(Call);
    if (IsIntrinsic && cast<IntrinsicInst>(Call).isAssumeLikeIntrinsic())
      return;
    for (const Value *Argument : Call.args())
      if (Argument->getType()->isPointerTy())
        escape(Call, Argument);
    if (!matters(Call) || Call.doesNotAccessMemory() || Call.onlyAccessesInaccessibleMemory() ||
        is_contained({"vprintf", "printf", "puts", "putchar"}, Call.getCalledOperand()->getName()))
      return;
    Result.Synchronizes |= !Call.hasFnAttr(Attribute::NoSync);
    const Function *Callee = Call.getCalledFunction();
    if (!IsIntrinsic && !(Callee && primitiveOf(*Callee)) && !Call.onlyReadsMemory())
      WritesIndirectly = Result.StoresPointers = StoresPrivatePointers = true;
  }

  void visit(Instruction &I) {
    if (matters(I) && (I.isVolatile() || (I.isAtomic() && !isRelaxedUpdate(I))))
      Result.Synchronizes = true;
    const auto *Intrinsic = dyn_cast<IntrinsicInst>(&I);
    Result.Acquires |=
        matters(I) && ((isa<LoadInst>(I) && (I.isAtomic() || I.isVolatile())) || isa<FenceInst>(I) ||
                       (Intrinsic && Intrinsic->getCalledFunction()->getName().contains("membar")));
    if (auto *Load = dyn_cast<LoadInst>(&I))
      return visitLoad(*Load);
    if (auto *Call = dyn_cast<CallInst>(&I))
      return visitCall(*Call);
    if (isa<StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(I)) {
      const Value *Address = I.getOperand(isa<StoreInst>(I) ? 1 : 0);
      const Value *Stored = I.getOperand(isa<StoreInst>(I) ? 0 : I.getNumOperands() - 1);
      write(I, Address, Layout.getTypeStoreSize(Stored->getType()), mayHoldPointers(*Stored));
      if (!isa<StoreInst>(I))
        read(I, Address, mayHoldPointers(*Stored) && passesOn(I, false));
      if (Stored->getType()->isPointerTy())
        escape(I, Stored);
      return;
    }
    if (isa<IntToPtrInst>(I))
      return visitIntToPtr(I);
    const bool Hides = isa<InsertValueInst, InsertElementInst, FreezeInst>(I) ||
                       (isa<PtrToIntInst>(I) && passesOn(I, true)) ||
                       (isa<GetElementPtrInst>(I) && I.getType()->isVectorTy());
    Result.StoresPointers |= Hides && isa<PtrToIntInst>(I) && matters(I);
    for (const Value *Operand : I.operands())
      if (Hides && Operand->getType()->isPointerTy())
        escape(I, Operand);
  }

  /// An address computed from loaded integers, such as a tagged pointer, is a deep access of their holder.
  void visitIntToPtr(Instruction &Cast) {
    SmallSetVector<const Value *, 8> Inputs;
    Inputs.insert(Cast.getOperand(0));
    for (std::size_t Next = 0; Next < Inputs.size(); ++Next) {
      if (const auto *Load = dyn_cast<LoadInst>(Inputs[Next])) {
        const Origins From = originsOf(Load->getPointerOperand());
        for (unsigned Access : concat<const unsigned>(From.Direct, From.Deep)) {
          Result.List[Access].deep_reads = true;
          Escaped.insert(Access);
        }
      } else if (const auto *Step = dyn_cast<Instruction>(Inputs[Next]); Step && !isa<PtrToIntInst>(Step)) {
        Inputs.insert_range(Step->operand_values());
      }
    }
  }

  static bool isRelaxedUpdate(const Instruction &I) {
    const auto *Update = dyn_cast<AtomicRMWInst>(&I);
    return Update && Update->getOrdering() == AtomicOrdering::Monotonic;
  }

  Function &Body;
  const ArgumentBlock &Arguments;
  const TypeTables &Tables;
  const DataLayout &Layout;
  std::map<Path, std::set<Range>> &Written;
  DominatorTree Dominators;
  LoopInfo Loops;

  KernelAccesses Result;
  std::vector<Node> Nodes; ///< For each of `Result.List`.
  std::map<std::pair<unsigned, std::int64_t>, unsigned> Children;
  DenseMap<const LoadInst *, std::optional<unsigned>> Started;
  DenseSet<const BasicBlock *> Returning;
  DenseSet<unsigned> Escaped; ///< Accesses below which a pointer escapes.
  std::vector<LoadInst *> LoadedPointers;
  std::set<std::tuple<unsigned, std::int64_t, const Type *>> FixedPlaces;
  std::uint64_t FixedBytes = 0;
  bool WritesIndirectly = false;
  bool StoresPrivatePointers = false;
  bool LearntWrite = false;
};

/// Copies of structs leave pointers loaded as integers, which would hide where they came from.
void restorePointerLoads(Function &Body) {
  for (Instruction *I : to_vector(make_pointer_range(instructions(Body)))) {
    auto *Load = dyn_cast<LoadInst>(I);
    if (!Load || !Load->isSimple() || !Load->getType()->isIntegerTy(64) ||
        none_of(Load->users(), IsaPred<IntToPtrInst>))
      continue;
    IRBuilder<> B(Load);
    Value *Pointer = B.CreateAlignedLoad(B.getPtrTy(), Load->getPointerOperand(), Load->getAlign());
    for (User *U : Load->users())
      if (isa<IntToPtrInst>(U) && U->getType() == Pointer->getType())
        U->replaceAllUsesWith(Pointer);
    Load->replaceAllUsesWith(B.CreatePtrToInt(Pointer, Load->getType()));
  }
  for (bool Changed = true; std::exchange(Changed, false);)
    for (Instruction &I : make_early_inc_range(instructions(Body)))
      if (I.use_empty() && isa<LoadInst, CastInst>(I) && !I.mayHaveSideEffects()) {
        I.eraseFromParent();
        Changed = true;
      }
}

} // namespace

KernelAccesses analyzeAccesses(Function &Body, const ArgumentBlock &Block, const TypeTables &Tables) {
  restorePointerLoads(Body);
  std::map<Path, std::set<Range>> Written;
  while (true)
    if (std::optional<KernelAccesses> Found = Analysis(Body, Block, Tables, Written).run())
      return std::move(*Found);
}

} // namespace kernelc
