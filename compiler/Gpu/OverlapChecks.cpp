// A wrong `noalias` gives wrong results on a GPU, whose compiler and caches rely on it, but seldom on a CPU.
// So the checking mode tests the claim itself. Each thread keeps the lowest and the highest address that it
// read and wrote through each such parameter, and through all other pointers together.
// runtime/cpu/overlap_check.cpp compares those when the thread ends.
#include "Gpu/OverlapChecks.h"

#include "IR/IRHelpers.h"

#include "llvm/Analysis/CaptureTracking.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace kernelc {

/// The lowest and highest address read, then those written.
constexpr unsigned BoundsPerRoute = 4;

/// Route 0 stands for all other pointers. Nothing for the thread's own memory, or if the route is not
/// certain.
static std::optional<unsigned> routeOf(const Value &Address, ArrayRef<const Value *> Parameters) {
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(&Address, Objects, nullptr, /*MaxLookup=*/0);
  if (Objects.size() == 1 && is_contained(Parameters, Objects.front()))
    return find(Parameters, Objects.front()) - Parameters.begin() + 1;
  const auto IsOther = [&](const Value *Object) {
    return isa<Argument, LoadInst, IntToPtrInst>(Object) && !is_contained(Parameters, Object);
  };
  return all_of(Objects, IsOther) ? std::optional(0U) : std::nullopt;
}

void addOverlapChecks(Function &Entry) {
  if (Entry.getCallingConv() != CallingConv::PTX_Kernel)
    return;
  // A copy of a parameter that went through memory would count as another pointer.
  SmallVector<const Value *> Parameters;
  for (const Argument &Parameter : Entry.args())
    if (Parameter.hasNoAliasAttr() && !Parameter.hasByValAttr() &&
        !capturesAnyProvenance(PointerMayBeCaptured(&Parameter, /*ReturnCaptures=*/true,
                                                    CaptureComponents::Provenance, capturesAnyProvenance,
                                                    /*MaxUsesToExplore=*/UINT_MAX)))
      Parameters.push_back(&Parameter);
  if (Parameters.empty())
    return;

  const SmallVector<Instruction *> Original = to_vector(make_pointer_range(instructions(Entry)));
  IRBuilder<> B(&Entry.getEntryBlock().front());
  const unsigned Routes = Parameters.size() + 1;
  Value *Bounds = B.CreateAlloca(ArrayType::get(B.getInt64Ty(), std::uint64_t{Routes} * BoundsPerRoute));
  B.SetInsertPointPastAllocas(&Entry);
  // The lowest addresses are kept inverted, so that all start at zero and only grow.
  B.CreateMemSet(Bounds, B.getInt8(0), sizeof(std::uint64_t) * Routes * BoundsPerRoute, Align(8));
  const auto Raise = [&](unsigned Position, Value *To) {
    Value *Bound = B.CreateConstInBoundsGEP1_32(B.getInt64Ty(), Bounds, Position);
    B.CreateStore(B.CreateBinaryIntrinsic(Intrinsic::umax, B.CreateLoad(B.getInt64Ty(), Bound), To), Bound);
  };

  for (Instruction *I : Original) {
    B.SetInsertPoint(I);
    if (isa<ReturnInst>(I))
      emitCall(B, "__kernelc_cpu_check_overlap", B.getVoidTy(), {Bounds, B.getInt32(Routes)});
    Value *Pointer = getLoadStorePointerOperand(I);
    const std::optional<unsigned> Route = Pointer ? routeOf(*Pointer, Parameters) : std::nullopt;
    if (!Route)
      continue;
    const unsigned Lowest = *Route * BoundsPerRoute + (isa<StoreInst>(I) ? 2 : 0);
    Value *Address = B.CreatePtrToInt(Pointer, B.getInt64Ty());
    Raise(Lowest, B.CreateNot(Address));
    Raise(Lowest + 1, Address);
  }
}

} // namespace kernelc
