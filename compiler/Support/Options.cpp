#include "Support/Options.h"

#include "Support/CudaDriver.h"
#include "Support/DiagnosticTable.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <array>

using namespace llvm;

namespace kernelc {
namespace {

struct KnownArchitecture {
  StringLiteral Name;
  unsigned PtxVersion;
};

// A driver rejects PTX newer than itself, so each gets the oldest version that has it. Below 7.8, large
// parameters would be copied to local memory.
constexpr KnownArchitecture KnownArchitectures[] = {
    {"sm_70", 78},   {"sm_72", 78},   {"sm_75", 78},   {"sm_80", 78},   {"sm_86", 78},
    {"sm_87", 78},   {"sm_88", 90},   {"sm_89", 78},   {"sm_90", 78},   {"sm_90a", 80},
    {"sm_100", 86},  {"sm_100f", 88}, {"sm_100a", 86}, {"sm_103", 88},  {"sm_103f", 88},
    {"sm_103a", 88}, {"sm_110", 90},  {"sm_110f", 90}, {"sm_110a", 90}, {"sm_120", 87},
    {"sm_120f", 88}, {"sm_120a", 87}, {"sm_121", 88},  {"sm_121f", 88}, {"sm_121a", 88}};

constexpr std::array<StringLiteral, 4> OutputNames = {"", "ptx", "llvm", "traits"};
constexpr std::array<StringLiteral, 3> LinkPlanNames = {"unknown", "certain", "never"};

struct Switch {
  StringLiteral Name;
  bool Options::*Member;
};
constexpr Switch Switches[] = {{"--check", &Options::Check},
                               {"--report", &Options::Report},
                               {"--cubin", &Options::Cubin},
                               {"--stdpar", &Options::Stdpar},
                               {"--emulate-gpu", &Options::EmulateGpu},
                               {"--runtime=shared", &Options::SharedRuntime},
                               {"--track-memory", &Options::TrackMemory},
                               {"--internal-untracked-program", &Options::IsUntrackedProgram},
                               {"--internal-explicit-contraction", &Options::ContractionIsExplicit}};

template <class Enum>
Error parseName(StringRef Option, StringRef Name, ArrayRef<StringLiteral> Names, Enum &Out) {
  const auto *Found = find(Names, Name);
  if (Found == Names.end() || Name.empty())
    return createStringError(diag::UnknownOptionValue(
        Name, Option, join(Names.drop_while([](StringRef N) { return N.empty(); }), ", ")));
  Out = static_cast<Enum>(Found - Names.begin());
  return Error::success();
}

Architecture describe(const KnownArchitecture &Known) {
  unsigned Number = 0;
  StringRef Suffix = Known.Name.drop_front(3);
  Suffix.consumeInteger(10, Number);
  return {Known.Name.str(), Number, !Suffix.empty(), Known.PtxVersion};
}

/// For each GPU of this machine, the newest architecture without a suffix that it runs.
SmallVector<StringRef> findNativeArchitectures() {
  SmallVector<StringRef> Names;
  const CudaDriver Driver = queryCudaDriver().value_or(CudaDriver());
  for (const InstalledGpu &Gpu : Driver.Gpus)
    for (const KnownArchitecture &Known : reverse(KnownArchitectures))
      if (const Architecture Target = describe(Known); !Target.IsExact && Target.Number <= Gpu.Architecture) {
        Names.push_back(Known.Name);
        break;
      }
  return Names;
}

/// Whether `Argument` is one of ours.
Expected<bool> takeOption(StringRef Argument, Options &Opts) {
  for (const Switch &S : Switches)
    if (Argument == S.Name)
      return Opts.*S.Member = true;
  if (Argument == "--runtime=static") {
    Opts.SharedRuntime = false;
  } else if (Argument == "--time-passes") {
    Opts.Passes.Time = true;
  } else if (Argument.consume_front("--print-after=")) {
    Opts.Passes.PrintAfter.push_back(Argument.str());
  } else if (Argument.consume_front("--disable-pass=")) {
    Opts.Passes.Disabled.push_back(Argument.str());
  } else if (Argument.consume_front("--gpu-arch=")) {
    if (Error E = parseArchitectures(Argument).moveInto(Opts.Architectures))
      return E;
  } else if (Argument.consume_front("--emit=")) {
    if (Error E = parseName("--emit", Argument, OutputNames, Opts.Emit))
      return E;
  } else if (Argument.consume_front("--internal-link=")) {
    if (Error E = parseName("--internal-link", Argument, LinkPlanNames, Opts.Link))
      return E;
  } else {
    return false;
  }
  return true;
}

} // namespace

Expected<std::vector<Architecture>> parseArchitectures(StringRef List) {
  SmallVector<StringRef> Names;
  List.split(Names, ',');
  if (is_contained(Names, "native")) {
    const SmallVector<StringRef> Native = findNativeArchitectures();
    if (Native.empty())
      return createStringError(diag::NoNativeGpu());
    append_range(Names, Native);
  }
  SmallVector<StringRef> Known;
  std::vector<Architecture> Result;
  for (const KnownArchitecture &A : KnownArchitectures) {
    Known.push_back(A.Name);
    if (is_contained(Names, A.Name))
      Result.push_back(describe(A));
  }
  Known.push_back("native");
  for (StringRef Name : Names)
    if (!is_contained(Known, Name))
      return createStringError(diag::UnknownArchitecture(Name, join(Known, ", ")));
  return Result;
}

Expected<Options> takeOptions(std::vector<std::string> &Arguments) {
  Options Opts;
  std::vector<std::string> Rest;
  for (std::size_t I = 0; I < Arguments.size(); ++I) {
    std::string Argument = Arguments[I];
    if ((Argument == "--gpu-arch" || Argument == "--emit") && I + 1 < Arguments.size())
      Argument += "=" + Arguments[++I];
    Expected<bool> Taken = takeOption(Argument, Opts);
    if (!Taken)
      return Taken.takeError();
    if (!*Taken)
      Rest.push_back(Argument);
  }
  Arguments = std::move(Rest);
  return Opts;
}

std::string spellArchitectures(const std::vector<Architecture> &Architectures) {
  return join(map_range(Architectures, [](const Architecture &A) { return StringRef(A.Name); }), ",");
}

std::vector<std::string> spellOptions(const Options &Opts) {
  std::vector<std::string> Result = {("--internal-link=" + LinkPlanNames[std::size_t(Opts.Link)]).str()};
  if (!Opts.Architectures.empty())
    Result.push_back("--gpu-arch=" + spellArchitectures(Opts.Architectures));
  if (Opts.Emit != Output::Object)
    Result.push_back(("--emit=" + OutputNames[std::size_t(Opts.Emit)]).str());
  for (const Switch &S : Switches)
    if (Opts.*S.Member)
      Result.push_back(S.Name.str());
  if (Opts.Passes.Time)
    Result.emplace_back("--time-passes");
  for (const std::string &Name : Opts.Passes.PrintAfter)
    Result.push_back("--print-after=" + Name);
  for (const std::string &Name : Opts.Passes.Disabled)
    Result.push_back("--disable-pass=" + Name);
  return Result;
}

} // namespace kernelc
