#include "Unit/TraitPrinter.h"

#include "Unit/TypeQueries.h"

#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace kernelc {

using enum format::type_kind;

std::string describeTravel(const TypeTables &Tables, format::type_id Type) {
  const format::type &T = Tables.Types[Type];
  const std::string Element = T.element == format::no_type ? "" : "'" + Tables.Types[T.element].name + "'";
  switch (T.kind) {
  case bytes:
    return std::to_string(T.size) + " plain bytes";
  case record:
    return T.trait ? "member by member, with its hand-written trait" : "member by member";
  case array:
    return std::to_string(T.count) + " of " + Element;
  case pointer:
    return "a pointer to device memory, or into other data of the launch";
  case reference:
    return "a deep copy of " + Element;
  case function:
  case member_function:
  case vtable:
    return "translated to the device's code";
  case host_only:
    return "stays on the host";
  case span:
  case string_view:
    return "a view of " + Element + ": host memory is copied, device memory passes as it is";
  case choice:
    return "the alternative that it holds";
  case unique:
    return "owns one " + Element;
  case shared:
  case weak:
  case counted:
    return "shared with its other owners";
  case buffer:
  case resident:
    return "already on the device";
  case erased:
    return "what it holds, by that object's own traits";
  case refused:
    return "cannot travel: " + StringRef(T.reason).split('\n').first.str();
  default:
    return T.kind == bit_vector ? "owns its bits" : "owns its elements of " + Element;
  }
}

static void printMember(const TypeTables &Tables, const format::field &F, StringRef Trait, raw_ostream &Out) {
  const format::type &T = Tables.Types[F.type];
  const std::string Self = F.name.empty() ? "static_cast<" + T.name + "&>(self)" : "self." + F.name;
  Out << "    ";
  if (T.kind == vtable)
    Out << "m.vtable(self);";
  else if (T.kind == host_only)
    Out << (Trait == "__from_gpu_new__" ? "m.construct(" : "m.skip(") << Self << ");";
  else if (T.kind == bytes)
    Out << "m.copy(" << Self << ");";
  else
    Out << "m." << Trait << "(" << Self << ");";
  Out << " // offset " << F.offset << (F.is_mutable ? ", mutable" : "") << ": "
      << describeTravel(Tables, F.type) << "\n";
}

void printTraits(const UnitFacts &Facts, raw_ostream &Out) {
  const TypeTables &Tables = Facts.Tables;
  SetVector<format::type_id> Reached;
  TypeClosure Closure(Tables);
  Out << "// The traits generated for " << StringRef(Facts.Source).split('\n').first
      << ". Programs hold them as tables; this pseudo-code says the same.\n";
  for (const KernelFacts &K : Facts.Kernels) {
    Out << "\n// kernel " << K.Name << "\n";
    for (const format::parameter &P : K.Arguments.Parameters) {
      Out << "//   " << Tables.Types[P.type].name << " " << P.name << ": " << describeTravel(Tables, P.type)
          << "\n";
      Reached.insert(P.type);
      Closure.add(P.type);
    }
  }
  for (const format::anchor &A : Tables.Anchors)
    Reached.insert(A.type);
  for (const std::string &VTable : Closure.VTables)
    Reached.insert(Tables.Classes.at(VTable).Record.type);

  for (std::size_t I = 0; I < Reached.size(); ++I) {
    if (Reached[I] == format::no_type)
      continue;
    const format::type &T = Tables.Types[Reached[I]];
    if (T.element != format::no_type)
      Reached.insert(T.element);
    for (const format::field &F : T.fields)
      if (F.type != format::no_type)
        Reached.insert(F.type);
    // The members that the standard library keeps to itself have no names here.
    if (all_of(T.fields, [](const format::field &F) { return F.name.empty(); }))
      continue;
    Out << "\ntemplate <> struct kernelc::marshal<" << T.name << "> { // " << T.size << " bytes\n";
    for (StringRef Trait : {"__to_gpu__", "__from_gpu__", "__from_gpu_new__"}) {
      Out << "  static void " << Trait << "(" << (Trait == "__to_gpu__" ? "const " : "") << T.name
          << "& self, marshaller& m) {\n";
      if (T.trait)
        Out << "    m.hand_written(self);\n";
      for (const format::field &F : T.fields)
        printMember(Tables, F, Trait, Out);
      Out << "  }\n";
    }
    Out << "};\n";
  }
}

} // namespace kernelc
