#include "Unit/TypeQueries.h"

#include "Support/Assert.h"
#include "Support/DiagnosticTable.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

#include <deque>

using namespace llvm;

namespace kernelc {

using format::no_type;
using format::type_id;
using enum format::type_kind;

/// Whether the `element`s of such a type travel with it.
static bool bringsElements(const format::type &T) {
  return T.element != no_type && T.kind != pointer && T.kind != buffer;
}

static bool refersToOne(const format::type &T) {
  return is_contained({reference, unique, shared, weak, resident}, T.kind);
}

std::vector<Refusal> findRefusals(const TypeTables &Tables, type_id Type, StringRef Name) {
  struct Part {
    Refusal Place;
    bool IsUnderTrait; ///< It lies within an object that has a hand-written trait.
  };
  std::vector<Refusal> Found;
  DenseSet<std::pair<type_id, unsigned>> Seen;
  std::deque<Part> Work = {{{Name.str(), Type}, false}};
  for (; !Work.empty(); Work.pop_front()) {
    const auto [Here, IsUnderTrait] = Work.front();
    if (Here.Type == no_type)
      continue;
    const format::type &T = Tables.Types[Here.Type];
    if (T.is_union() && IsUnderTrait)
      continue;
    if (T.kind == refused && Tables.Identities[Here.Type] != RefusedAtLaunch) {
      Found.push_back(Here);
      continue;
    }
    // Two members may both be a vector of mutexes, so only records are skipped. Every cycle has one.
    if (T.kind == record && !Seen.insert({Here.Type, IsUnderTrait}).second)
      continue;
    for (const format::field &F : T.fields)
      Work.push_back(
          {{F.name.empty() ? Here.Path : Here.Path + "." + F.name, F.type}, IsUnderTrait || T.trait});
    if (bringsElements(T))
      Work.push_back(
          {{refersToOne(T) ? Here.Path : Here.Path + "[]", T.element}, IsUnderTrait && T.kind == array});
  }
  return Found;
}

std::string explain(const TypeTables &Tables, ArrayRef<Refusal> Found) {
  SmallVector<std::string> Lines;
  for (const Refusal &Part : Found) {
    const format::type &T = Tables.Types[Part.Type];
    KERNELC_ASSERT(T.kind == refused);
    const auto [Reason, Remedy] = StringRef(T.reason).split('\n');
    const std::string Line = diag::CannotTravel(Part.Path, T.name, Reason);
    for (const StringRef New : {StringRef(Line), Remedy})
      if (!New.empty() && !is_contained(Lines, New))
        Lines.push_back(New.str());
  }
  return join(Lines, "\n");
}

bool brings(const TypeTables &Tables, type_id Type, function_ref<bool(const format::type &)> Test) {
  SmallSetVector<type_id, 8> Found;
  Found.insert(Type);
  for (std::size_t Next = 0; Next < Found.size(); ++Next) {
    const format::type &T = Tables.Types[Found[Next]];
    if (Test(T))
      return true;
    for (const format::field &F : T.fields)
      if (F.type != no_type)
        Found.insert(F.type);
    if (bringsElements(T))
      Found.insert(T.element);
  }
  return false;
}

bool holds(const TypeTables &Tables, type_id Type, function_ref<bool(const format::type &)> Test) {
  if (Type == no_type)
    return false;
  const format::type &T = Tables.Types[Type];
  return Test(T) || (T.kind == array && holds(Tables, T.element, Test)) ||
         any_of(T.fields, [&](const format::field &F) { return holds(Tables, F.type, Test); });
}

void TypeClosure::add(type_id Root) {
  SmallVector<type_id> Work = {Root};
  while (!Work.empty()) {
    const type_id Id = Work.pop_back_val();
    if (Id == no_type || !Seen.insert(Id).second)
      continue;
    const format::type &T = Tables.Types[Id];
    HasSharedOwners |= T.kind == shared || T.kind == weak;
    HasOwnDestructors |= T.has_own_destructor;
    if (T.kind == function || T.kind == member_function) {
      Signatures.insert(Tables.Identities[Id]);
      IsOpen = true;
    }
    for (const format::field &F : T.fields)
      Work.push_back(F.type);
    // A raw pointer's target comes with it when a hand-written trait or raw() says so.
    Work.push_back(T.element);
    if (T.kind == erased)
      for (const format::anchor &Contents : Tables.Anchors)
        if (Tables.Identities[Contents.type] == Tables.Identities[Id])
          Work.push_back(Contents.type);
    if (!T.is_dynamic)
      continue;
    IsOpen = true;
    for (const auto &[VTable, Class] : Tables.Classes)
      if (is_contained(Class.Bases, Tables.Identities[Id]) && VTables.insert(VTable).second)
        Work.push_back(Class.Record.type);
  }
}

void dropPlainFields(TypeTables &Tables) {
  for (format::type &T : Tables.Types)
    if (T.kind == bytes || T.kind == record)
      erase_if(T.fields,
               [&](const format::field &F) { return Tables.Types[F.type].kind == bytes && !F.is_mutable; });
}

static void renumber(format::type &T, function_ref<void(type_id &)> Change) {
  Change(T.element);
  for (format::field &F : T.fields)
    Change(F.type);
}

void copyUsedTypes(const TypeTables &Tables, format::module &Module) {
  DenseMap<type_id, type_id> NewIds;
  std::vector<type_id> Order;
  auto Use = [&](type_id &Id) {
    if (Id == no_type)
      return;
    auto [Entry, IsNew] = NewIds.try_emplace(Id, Order.size());
    if (IsNew)
      Order.push_back(Id);
    Id = Entry->second;
  };
  for (format::kernel &K : Module.kernels)
    for (format::parameter &P : K.parameters)
      Use(P.type);
  for (format::dynamic_class &C : Module.classes)
    Use(C.type);
  for (format::anchor &A : Module.anchors)
    Use(A.type);
  while (Module.types.size() < Order.size())
    renumber(Module.types.emplace_back(Tables.Types[Order[Module.types.size()]]), Use);
}

void mergeFacts(UnitFacts &Into, UnitFacts From, bool WithKernels) {
  TypeTables &Tables = Into.Tables;
  KERNELC_ASSERT(From.Tables.Types.size() == From.Tables.Identities.size());
  const auto Base = static_cast<type_id>(Tables.Types.size());
  auto Shift = [&](type_id &Id) { Id = Id == no_type ? Id : Id + Base; };
  for (format::type &T : From.Tables.Types)
    renumber(Tables.Types.emplace_back(std::move(T)), Shift);
  append_range(Tables.Identities, From.Tables.Identities);
  for (auto &[VTable, Class] : From.Tables.Classes) {
    Shift(Class.Record.type);
    Tables.Classes.try_emplace(VTable, std::move(Class));
  }
  for (auto &[Symbol, Variable] : From.Variables) {
    Shift(Variable.Reference);
    // The file that defines a variable knows its initialiser.
    auto [Entry, IsNew] = Into.Variables.try_emplace(Symbol, Variable);
    if (!IsNew && Entry->second.Pointees.empty())
      Entry->second.Pointees = Variable.Pointees;
  }
  Into.Signatures.merge(From.Signatures);
  Into.SystemFiles.merge(From.SystemFiles);
  for (format::anchor &A : From.Tables.Anchors)
    if (WithKernels || StringRef(From.Tables.Identities[A.type]).starts_with(ErasedPrefix))
      Shift(Tables.Anchors.emplace_back(A).type);
  if (!WithKernels)
    return;
  for (KernelFacts &K : From.Kernels)
    for (format::parameter &P : Into.Kernels.emplace_back(std::move(K)).Arguments.Parameters)
      Shift(P.type);
}

} // namespace kernelc
