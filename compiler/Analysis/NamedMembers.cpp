#include "Analysis/NamedMembers.h"

#include "IR/IRHelpers.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace kernelc {

constexpr StringLiteral NamedMembersAttribute = "kernelc-named-members";

static void addNotedNames(const Function &F, std::set<StringRef> &Names) {
  for (const StringRef Name : split(F.getFnAttribute(NamedMembersAttribute).getValueAsString(), ','))
    if (!Name.empty())
      Names.insert(Name);
}

void noteNamedMembers(Function &F, const std::set<StringRef> &Names) {
  F.addFnAttr(NamedMembersAttribute, join(Names, ","));
}

void gatherNamedMembers(Function &Body) {
  if (!Body.hasFnAttribute(NamedMembersAttribute))
    return;
  std::set<StringRef> Names;
  for (const Function *F : findCallees(Body))
    addNotedNames(*F, Names);
  noteNamedMembers(Body, Names);
}

void readNamedMembers(const Function &Body, detail::format::pointer_uses &Uses) {
  std::set<StringRef> Names;
  addNotedNames(Body, Names);
  Uses.reaches_unnamed = !Body.hasFnAttribute(NamedMembersAttribute) || Names.contains(AnyMember);
  if (!Uses.reaches_unnamed)
    for (const StringRef Name : Names)
      Uses.named_members.push_back(Name.str());
}

} // namespace kernelc
