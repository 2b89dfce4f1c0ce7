#include "Analysis/FixedPaths.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"

using namespace llvm;

namespace kernelc {

FixedPaths::FixedPaths(const Function &Body, const ArgumentBlock &Block, const Contents &Types,
                       WrittenBytes &Written)
    : Block(Block), Types(Types), Layout(Body.getDataLayout()), Written(Written) {
  Nodes.push_back({{0, 0}, {}, Types.argumentBlock()});
  Accesses[Body.getArg(0)] = 0;
  // In this order, a pointer comes before the loads through it.
  for (const BasicBlock *Code : ReversePostOrderTraversal(&Body))
    for (const Instruction &I : *Code)
      if (isa<LoadInst>(I) && I.getType()->isPointerTy())
        addAccess(cast<LoadInst>(I));
}

void FixedPaths::addAccess(const LoadInst &Load) {
  noteStructOfArrays(Load);
  const std::optional<Place> At = fixedPlaceOf(Load);
  if (!At)
    return;
  const Pointee Holder = Nodes[At->Access].Target;
  if (Types.contentAt(Holder, {At->Offset}, PointerSize) < Content::MaybePointers)
    return;
  auto [Child, IsNew] = Children.try_emplace({At->Access, At->Offset}, Nodes.size());
  if (IsNew) {
    Path Steps = Nodes[At->Access].Steps;
    Steps.push_back(At->Offset);
    Nodes.push_back({*At, std::move(Steps), Types.pointerAt(Holder, {At->Offset}).value_or(Pointee())});
  }
  Accesses[&Load] = Child->second;
}

std::optional<unsigned> FixedPaths::accessOf(const Value &Pointer) const {
  const auto Found = Accesses.find(&Pointer);
  return Found != Accesses.end() ? std::optional(Found->second) : std::nullopt;
}

std::optional<Place> FixedPaths::placeOf(const Value &Pointer) const {
  std::int64_t Offset = 0;
  const std::optional<unsigned> Access =
      accessOf(*GetPointerBaseWithConstantOffset(&Pointer, Offset, Layout));
  return Access ? std::optional(Place{*Access, Offset}) : std::nullopt;
}

bool FixedPaths::isReadableOnHost(unsigned Access) const {
  return Nodes[Access].Target.IsOneObject || Nodes[Access].HoldsArrays;
}

/// A C program keeps its arrays in a struct, and passes a raw pointer to that. Any other raw pointer more
/// likely leads to device memory, which the host cannot read, so loads through it are left to the kernel.
void FixedPaths::noteStructOfArrays(const LoadInst &Load) {
  const std::optional<Place> At = placeOf(*Load.getPointerOperand());
  if (!At || !Nodes[At->Access].Target.IsRaw)
    return;
  Node &Holder = Nodes[At->Access];
  Holder.HoldsArrays |= Holder.Target.Type->kind == format::type_kind::record &&
                        !Holder.Target.Type->is_dynamic && Types.pointerAt(Holder.Target, {At->Offset});
}

std::optional<Place> FixedPaths::fixedPlaceOf(const LoadInst &Load) const {
  const std::optional<Place> At = Load.isSimple() ? placeOf(*Load.getPointerOperand()) : std::nullopt;
  if (!At || !At->Access)
    return At;
  const Node &Holder = Nodes[At->Access];
  const std::int64_t End = At->Offset + std::int64_t(Layout.getTypeStoreSize(Load.getType()));
  if (!isReadableOnHost(At->Access) || At->Offset < 0 || End > std::int64_t(Types.sizeOf(Holder.Target)))
    return std::nullopt;
  const auto Overlaps = [&](ByteRange Bytes) { return Bytes.first < End && At->Offset < Bytes.second; };
  return any_of(Written[Holder.Steps], Overlaps) ? std::nullopt : At;
}

bool FixedPaths::loadsFromBlock(const LoadInst &Load, std::uint32_t Offset) const {
  const std::optional<Place> At = placeOf(*Load.getPointerOperand());
  return At && !At->Access && At->Offset == Offset;
}

void FixedPaths::noteWrite(unsigned Access, ByteRange Bytes) {
  if (Access && isReadableOnHost(Access))
    IsOutdated |= Written[Nodes[Access].Steps].insert(Bytes).second;
}

} // namespace kernelc
