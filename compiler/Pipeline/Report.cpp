#include "Pipeline/Report.h"

#include "Support/Installation.h"
#include "Support/Ptxas.h"
#include "Unit/TraitPrinter.h"
#include "Unit/TypeQueries.h"

#include "llvm/Support/Regex.h"

using namespace llvm;

namespace kernelc {

using enum format::type_kind;

/// Whether any part of an object of this type can be changed through it.
static bool canChange(const TypeTables &Tables, format::type_id Id, bool IsConst,
                      DenseSet<std::pair<unsigned, unsigned>> &Seen) {
  if (Id == format::no_type || !Seen.insert({Id, IsConst}).second)
    return false;
  const format::type &T = Tables.Types[Id];
  if (T.kind == buffer || T.kind == resident)
    return false;
  const bool IsShallow = is_contained({pointer, reference, span, string_view, unique, shared, weak}, T.kind);
  return !IsConst || canChange(Tables, T.element, !IsShallow || T.element_is_const, Seen) ||
         any_of(T.fields,
                [&](const format::field &F) { return canChange(Tables, F.type, !F.is_mutable, Seen); });
}

static bool mayWrite(const format::compiled_kernel &Kernel, const format::parameter &Parameter,
                     std::uint64_t Size) {
  std::vector<bool> Belongs;
  bool Writes = Kernel.accesses.front().deep_writes;
  for (const format::access &Access : Kernel.accesses) {
    const auto Offset = std::uint64_t(Access.offset) - Parameter.offset;
    Belongs.push_back(!Belongs.empty() && (Access.parent ? Belongs[Access.parent] : Offset < Size));
    Writes |= Belongs.back() && (Access.writes || Access.deep_writes);
  }
  return Writes;
}

static void printParameter(const TypeTables &Tables, const format::compiled_kernel &Kernel,
                           const format::parameter &Parameter, raw_ostream &Out) {
  const format::type &T = Tables.Types[Parameter.type];
  Out << "  " << (Parameter.global ? "global " : "") << Parameter.name << " (" << T.name << "): ";
  DenseSet<std::pair<unsigned, unsigned>> Seen;
  if (T.kind == bytes)
    Out << "by value, " << T.size << " bytes\n";
  else if (T.kind == reference && is_contained({buffer, resident}, Tables.Types[T.element].kind))
    Out << "already on the device\n";
  else if (canChange(Tables, Parameter.type, true, Seen) && mayWrite(Kernel, Parameter, T.size))
    Out << "to the device and back; " << describeTravel(Tables, Parameter.type) << "\n";
  else
    Out << "to the device only; " << describeTravel(Tables, Parameter.type) << "\n";
}

static void printResources(StringRef Log, StringRef Symbol, raw_ostream &Out) {
  const StringRef Part = Log.split(("entry function '" + Symbol + "'").str()).second;
  auto Figure = [&](StringRef Label) {
    SmallVector<StringRef, 2> Match;
    return Regex(("([0-9]+) " + Label).str()).match(Part, &Match) ? Match[1] : "?";
  };
  Out << Figure("registers") << " registers, " << Figure("bytes spill stores") << " bytes of spills, "
      << Figure("bytes stack frame") << " bytes of stack";
}

void printReport(const format::module &Module, const std::vector<Architecture> &Targets, raw_ostream &Out) {
  const std::optional<std::string> Ptxas = findPtxas();
  std::vector<std::string> Logs;
  for (auto [Image, Target] : zip(Module.targets, Targets)) {
    if (!Ptxas)
      break;
    Expected<Assembled> Code = runPtxas(*Ptxas, Image.ptx, Target);
    if (!Code)
      Out << toString(Code.takeError()) << "\n";
    Logs.push_back(Code ? Code->Log : "");
  }
  TypeTables Tables;
  Tables.Types = Module.types;
  for (auto [Position, Kernel] : enumerate(Module.kernels)) {
    const format::compiled_kernel &Code = Module.targets.front().kernels[Position];
    Out << "kernel " << Kernel.name << "\n";
    for (const format::parameter &Parameter : Kernel.parameters)
      printParameter(Tables, Code, Parameter, Out);
    Out << "  shared memory: " << Code.needs.shared_bytes << " bytes\n";
    Out << "  can fail: " << (Code.needs.can_fail ? "yes" : "no")
        << "; heap: " << (Code.needs.allocates ? "yes" : "no")
        << "; recursion: " << (Code.needs.stack ? "yes" : "no") << "\n";
    for (auto [Log, Target, Compiled] : zip(Logs, Targets, Module.targets))
      for (const format::entry &Entry : Compiled.kernels[Position].entries) {
        Out << "  " << Target.Name << ", " << name_of(Entry.kind) << " entry: ";
        printResources(Log, Entry.symbol, Out);
        Out << "\n";
      }
    if (!Ptxas)
      Out << "  registers and spills: unknown, since ptxas was not found\n";
  }
}

} // namespace kernelc
