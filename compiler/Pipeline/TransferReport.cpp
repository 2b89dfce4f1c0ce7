// A launch follows each access through its arguments' memory. This follows it through their types, which
// gives its target a name and says whether that is const, and then applies the launch's rules: see
// format/transfers.hpp.
#include "Pipeline/TransferReport.h"

#include "format/transfers.hpp"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

#include <optional>
#include <set>

using namespace llvm;

namespace kernelc {
namespace {

using enum format::type_kind;
using format::no_type;
using format::type_id;

/// An object or an array that the kernel reaches.
struct Target {
  std::string Path; ///< `scene.points[]`
  type_id Type = no_type;
  bool IsConst = false;
  bool IsOnDevice = false;
  bool MayBeOnDevice = false; ///< A raw pointer or a span leads there.
};

bool isShallow(const format::type &T) {
  return is_contained({pointer, reference, span, string_view, unique, shared, weak}, T.kind);
}

class Transfers {
public:
  Transfers(ArrayRef<format::type> Types, const format::compiled_kernel &Code,
            const format::parameter &Parameter)
      : Types(Types), Code(Code), Parameter(Parameter),
        Whole{Parameter.name.empty() ? "argument" : Parameter.name, Parameter.type, /*IsConst=*/true} {
    // The argument block itself is all the parameters.
    Targets.emplace_back();
    addDeep(Code.accesses.front(), Whole);
    for (std::uint32_t Position = 1; Position < Code.accesses.size(); ++Position)
      if (const std::optional<Target> &Found = Targets.emplace_back(locate(Code.accesses[Position])))
        add(Position, *Found);
  }

  std::string text() {
    UpOnly.set_subtract(BothWays);
    const std::string Unless = MayBeOnDevice ? " (device memory passes as it is)" : "";
    if (BothWays.empty() && UpOnly.empty())
      return ReachesDevice ? "already on the device" : "nothing is copied" + describeInputs();
    if (BothWays.empty())
      return "to the device only; " + join(UpOnly, ", ") + Unless;
    return "to the device and back; " + join(BothWays, ", ") +
           (UpOnly.empty() ? "" : "; and to the device only: " + join(UpOnly, ", ")) + Unless;
  }

private:
  /// Nothing, if the access belongs to another parameter or is no pointer by its type.
  std::optional<Target> locate(const format::access &Access) const {
    if (Access.parent == 0)
      return targetOfPointerAt(Whole, Access.offset - Parameter.offset);
    const std::optional<Target> &Holder = Targets[Access.parent];
    return Holder ? targetOfPointerAt(*Holder, Access.offset) : std::nullopt;
  }

  std::optional<Target> targetOfPointerAt(Target Part, std::uint64_t Offset) const {
    if (Part.Type == no_type || Offset >= Types[Part.Type].size || Types[Part.Type].kind == bytes)
      return std::nullopt;
    const format::type &T = Types[Part.Type];
    if (T.kind == array) {
      Part.Path += "[" + std::to_string(Offset / Types[T.element].size) + "]";
      Part.Type = T.element;
      return targetOfPointerAt(Part, Offset % Types[T.element].size);
    }
    for (const format::field &F : T.fields) {
      Target Member = Part;
      Member.Path += F.name.empty() ? "" : "." + F.name;
      Member.Type = F.type;
      Member.IsConst = !F.is_mutable && (Part.IsConst || F.is_const);
      if (std::optional<Target> Found = targetOfPointerAt(Member, Offset - F.offset))
        return Found;
    }
    if (is_contained({record, choice, function, member_function, vtable, host_only}, T.kind))
      return std::nullopt;
    const bool IsOneObject = is_contained({reference, unique, shared, weak, resident}, T.kind);
    return Target{.Path = Part.Path + (IsOneObject ? "" : "[]"),
                  .Type = T.element,
                  .IsConst = isShallow(T) ? T.element_is_const || T.kind == string_view : Part.IsConst,
                  .IsOnDevice = Part.IsOnDevice || T.kind == buffer || T.kind == resident,
                  .MayBeOnDevice = T.kind == pointer || T.kind == span};
  }

  void add(std::uint32_t Position, const Target &Found) {
    const format::access &Access = Code.accesses[Position];
    ReachesDevice |= Found.IsOnDevice;
    if (Found.IsOnDevice)
      return;
    const bool IsLoaded = Code.entries.front().kind == format::entry_kind::general &&
                          is_loaded_by_general_entry(Code, Position);
    if (!reads_target(Access) && !writes_target(Access) && !IsLoaded)
      return;
    const bool Returns =
        writes_target(Access) && format::comes_back(Found.IsConst, Access.stores, hasMutable(Found.Type));
    (Returns ? BothWays : UpOnly).insert(Found.Path);
    MayBeOnDevice |= Found.MayBeOnDevice;
    addDeep(Access, Found);
  }

  void addDeep(const format::access &Access, const Target &Holder) {
    if (!follows_pointers(Access))
      return;
    Below Reached;
    addBelow(Holder.Type, Holder.IsConst, /*IsBelow=*/false, Reached);
    if (Reached.HasHostMemory)
      (Access.deep_writes && Reached.ComesBack ? BothWays : UpOnly)
          .insert("all that " + Holder.Path + " leads to");
  }

  /// What the pointers in an object lead to, at any depth.
  struct Below {
    DenseSet<std::pair<type_id, unsigned>> Seen;
    bool HasHostMemory = false;
    bool ComesBack = false; ///< If it is written.
  };

  void addBelow(type_id Id, bool IsConst, bool IsBelow, Below &Reached) const {
    if (Id == no_type || !Reached.Seen.insert({Id, (2 * IsConst) + IsBelow}).second)
      return;
    const format::type &T = Types[Id];
    Reached.HasHostMemory |= IsBelow;
    Reached.ComesBack |= IsBelow && format::comes_back(IsConst, /*is_stored_to=*/false, hasMutable(Id));
    for (const format::field &F : T.fields)
      addBelow(F.type, !F.is_mutable && (IsConst || F.is_const), IsBelow, Reached);
    if (!is_contained({bytes, buffer, resident}, T.kind))
      addBelow(T.element, isShallow(T) ? T.element_is_const || T.kind == string_view : IsConst,
               IsBelow || T.kind != array, Reached);
  }

  bool hasMutable(type_id Id) const {
    if (Id == no_type)
      return false;
    return (Types[Id].kind == array && hasMutable(Types[Id].element)) ||
           any_of(Types[Id].fields,
                  [&](const format::field &F) { return F.is_mutable || hasMutable(F.type); });
  }

  /// What the host reads from the parameter's targets, and hands to the entry.
  std::string describeInputs() const {
    std::uint32_t Bytes = 0;
    for (const format::input &Input : Code.entries.front().inputs)
      Bytes += Targets[Input.source] ? Input.size : 0;
    return Bytes == 0 ? "" : "; the kernel gets " + std::to_string(Bytes) + " of its bytes by value";
  }

  const ArrayRef<format::type> Types;
  const format::compiled_kernel &Code;
  const format::parameter &Parameter;
  const Target Whole;
  std::vector<std::optional<Target>> Targets; ///< One for each access.

  using Paths = SetVector<std::string, std::vector<std::string>, std::set<std::string>>;
  Paths UpOnly;
  Paths BothWays;
  bool ReachesDevice = false;
  bool MayBeOnDevice = false;
};

} // namespace

std::string describeTransfers(const std::vector<format::type> &Types, const format::compiled_kernel &Code,
                              const format::parameter &Parameter) {
  const format::type &T = Types[Parameter.type];
  if (T.kind == bytes)
    return "by value, " + std::to_string(T.size) + " bytes";
  return Transfers(Types, Code, Parameter).text();
}

} // namespace kernelc
