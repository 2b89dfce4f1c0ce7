#include "IR/Primitives.h"

#include "Unit/Unit.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace kernelc {
namespace {

enum class Effect : std::uint8_t { NotPrimitive, None, Exchange, Barrier, Ordered, Position, Exit };

Effect effectOf(const Function &F) {
  if (F.hasFnAttribute(InlinePtxAttribute))
    return Effect::Ordered;
  StringRef Name = F.getName();
  if (!F.isDeclaration() || !Name.consume_front("__kernelc_"))
    return Effect::NotPrimitive;
  return StringSwitch<Effect>(Name)
      .Cases({"special", "global_id", "dynamic_shared", "on_gpu"}, Effect::None)
      .Cases({"ballot", "shuffle"}, Effect::Exchange)
      .Cases({"sync_threads", "sync_warp"}, Effect::Barrier)
      .Case("fence", Effect::Ordered)
      .Cases({"where", "unsupported"}, Effect::Position)
      .Case("exit", Effect::Exit)
      .Default(Effect::NotPrimitive);
}

} // namespace

bool isPrimitive(const Function &F) { return effectOf(F) != Effect::NotPrimitive; }

bool isMeetingPoint(const Function &F) {
  return effectOf(F) == Effect::Exchange || effectOf(F) == Effect::Barrier;
}

void describePrimitive(Function &F) {
  const Effect Kind = effectOf(F);
  if (Kind == Effect::NotPrimitive)
    return;
  // Merging two calls would make their selectors variable, or lose their positions.
  F.addFnAttr(Attribute::NoMerge);
  F.addFnAttr(Attribute::NoCallback);
  F.addFnAttr(Attribute::NoFree);
  if (Kind == Effect::None) {
    F.setMemoryEffects(MemoryEffects::none());
    F.addFnAttr(Attribute::Speculatable);
    F.addFnAttr(Attribute::WillReturn);
  }
  if (Kind == Effect::Exchange || Kind == Effect::Position)
    F.setMemoryEffects(MemoryEffects::inaccessibleMemOnly());
  if (Kind == Effect::None || Kind == Effect::Position || Kind == Effect::Exit)
    F.setNoSync();
  else
    F.setConvergent();
}

} // namespace kernelc
