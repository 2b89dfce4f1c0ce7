#include "IR/Primitives.h"

#include "IR/IRHelpers.h"
#include "Unit/Unit.h"

using namespace llvm;

namespace kernelc {
namespace {

struct Row {
  StringLiteral Symbol;
  StringLiteral CpuSymbol;
  PrimitiveEffect Effect;
};

constexpr Row Table[] = {
#define KERNELC_PRIMITIVE(Name, Effect, ...)                                                                 \
  {"__kernelc_" #Name, "__kernelc_cpu_" #Name, PrimitiveEffect::Effect},
#define KERNELC_PORTABLE_PRIMITIVE KERNELC_PRIMITIVE
#define KERNELC_SUPPORT_PRIMITIVE KERNELC_PRIMITIVE
#include "kernelc/detail/primitives.def"
};

const Row &rowOf(Primitive Which) { return Table[static_cast<std::size_t>(Which)]; }

/// Inline PTX may do anything that a fence does.
std::optional<PrimitiveEffect> findEffect(const Function &F) {
  if (F.hasFnAttribute(InlinePtxAttribute))
    return PrimitiveEffect::Fence;
  const std::optional<Primitive> Which = primitiveOf(F);
  return Which ? std::optional(effectOf(*Which)) : std::nullopt;
}

} // namespace

std::optional<Primitive> primitiveOf(const Function &F) {
  const Row *Found = find_if(Table, [&](const Row &R) { return R.Symbol == F.getName(); });
  if (!F.isDeclaration() || Found == std::end(Table))
    return std::nullopt;
  return static_cast<Primitive>(Found - Table);
}

std::optional<Primitive> primitiveCalledBy(const Instruction &I) {
  const Function *Callee = isa<CallInst>(I) ? cast<CallInst>(I).getCalledFunction() : nullptr;
  return Callee && !Callee->isIntrinsic() ? primitiveOf(*Callee) : std::nullopt;
}

PrimitiveEffect effectOf(Primitive Which) { return rowOf(Which).Effect; }
StringRef symbolOf(Primitive Which) { return rowOf(Which).Symbol; }
StringRef cpuSymbolOf(Primitive Which) { return rowOf(Which).CpuSymbol; }

void replacePrimitive(Module &M, Primitive Which, function_ref<Value *(IRBuilderBase &, CallInst &)> Make) {
  replaceCalls(M, symbolOf(Which), Make);
}

SmallVector<Primitive> primitivesIn(const Module &M) {
  SmallVector<Primitive> Found;
  for (auto [Position, R] : enumerate(Table))
    if (M.getFunction(R.Symbol))
      Found.push_back(static_cast<Primitive>(Position));
  return Found;
}

bool isPrimitive(const Function &F) { return findEffect(F).has_value(); }

bool isMeetingPoint(const Function &F) {
  return findEffect(F) == PrimitiveEffect::Exchange || findEffect(F) == PrimitiveEffect::Barrier;
}

static void describeAccess(Function &F) {
  F.setMemoryEffects(MemoryEffects::inaccessibleOrArgMemOnly());
  F.addFnAttr(Attribute::WillReturn);
  Attribute::AttrKind Use = Attribute::ReadOnly;
  for (Argument &Parameter : reverse(F.args()))
    if (Parameter.getType()->isPointerTy()) {
      Parameter.addAttr(Attribute::getWithCaptureInfo(F.getContext(), CaptureInfo::none()));
      Parameter.addAttr(std::exchange(Use, Attribute::WriteOnly));
    }
}

void describePrimitive(Function &F) {
  using enum PrimitiveEffect;
  const std::optional<PrimitiveEffect> Effect = findEffect(F);
  if (!Effect)
    return;
  // Merging two calls would make their selectors variable, or lose their positions.
  F.addFnAttr(Attribute::NoMerge);
  F.addFnAttr(Attribute::NoCallback);
  F.addFnAttr(Attribute::NoFree);
  if (Effect == None) {
    F.setMemoryEffects(MemoryEffects::none());
    F.addFnAttr(Attribute::Speculatable);
    F.addFnAttr(Attribute::WillReturn);
  }
  if (Effect == Exchange || Effect == Position)
    F.setMemoryEffects(MemoryEffects::inaccessibleMemOnly());
  if (Effect == Access)
    describeAccess(F);
  if (Effect == None || Effect == Access || Effect == Position || Effect == Exit)
    F.setNoSync();
  else
    F.setConvergent();
}

} // namespace kernelc
