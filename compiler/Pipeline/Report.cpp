#include "Pipeline/Report.h"

#include "Pipeline/TransferReport.h"
#include "Support/Installation.h"
#include "Support/Ptxas.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace kernelc {

static void printResources(StringRef Log, StringRef Symbol, raw_ostream &Out) {
  const StringRef Part = Log.split(("entry function '" + Symbol + "'").str()).second;
  auto Figure = [&](StringRef Label) {
    SmallVector<StringRef, 2> Match;
    return Regex(("([0-9]+) " + Label).str()).match(Part, &Match) ? Match[1] : "?";
  };
  Out << Figure("registers") << " registers, " << Figure("bytes spill stores") << " bytes of spills, "
      << Figure("bytes stack frame") << " bytes of stack";
}

void printReport(const DeviceProgram &Program, raw_ostream &Out) {
  const std::vector<Architecture> &Targets = Program.Architectures;
  const format::module &Module = Program.Module;
  const std::optional<std::string> Ptxas = findPtxas();
  std::vector<std::string> Logs;
  for (auto [Compiled, Target] : zip(Module.targets, Targets)) {
    if (!Ptxas)
      break;
    Expected<Assembled> Code = runPtxas(*Ptxas, Compiled.ptx, Target);
    if (!Code)
      Out << toString(Code.takeError()) << "\n";
    Logs.push_back(Code ? Code->Log : "");
  }
  for (auto [Position, Kernel] : enumerate(Module.kernels)) {
    const format::compiled_kernel &Code = Module.targets.front().kernels[Position];
    Out << "kernel " << Kernel.name << "\n";
    for (const format::parameter &Parameter : Kernel.parameters)
      Out << "  " << (Parameter.global ? "global " : "") << Parameter.name << " ("
          << Module.types[Parameter.type].name << "): " << describeTransfers(Module.types, Code, Parameter)
          << "\n";
    Out << "  shared memory: " << Code.needs.shared_bytes << " bytes\n";
    Out << "  can fail: " << (Code.needs.can_fail ? "yes" : "no")
        << "; heap: " << (Code.needs.allocates ? "yes" : "no")
        << "; recursion: " << (Code.needs.stack ? "yes" : "no") << "\n";
    for (auto [Log, Target, Compiled] : zip(Logs, Targets, Module.targets))
      for (const format::entry &Entry : Compiled.kernels[Position].entries) {
        Out << "  " << Target.Name << ", " << name_of(Entry.kind) << " entry";
        if (Entry.transform.divisor != 1)
          Out << " (by " << Entry.transform.divisor << ")";
        Out << ": ";
        printResources(Log, Entry.symbol, Out);
        Out << "\n";
      }
    if (!Ptxas)
      Out << "  registers and spills: unknown, since ptxas was not found\n";
    for (const std::string &Reason : Program.Missed[Position])
      Out << "  " << Reason << "\n";
  }
}

} // namespace kernelc
