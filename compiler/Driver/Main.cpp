#include "Driver/Main.h"

#include "Driver/ClangDriver.h"
#include "Driver/CompileJob.h"
#include "Driver/DeviceLink.h"
#include "Driver/Doctor.h"
#include "Driver/Messages.h"
#include "Support/DiagnosticTable.h"
#include "Support/Targets.h"

#include "clang/Basic/Version.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Signals.h"

using namespace llvm;

namespace kernelc {

constexpr StringLiteral Help = R"(usage: kernelc [options] FILE...

Compiles C++ whose [[kernel]] functions run on an NVIDIA GPU. Takes clang++'s
options and inputs (-c -o -I -D -O -g -std= -shared -l -fsanitize= @file ...).

  --gpu-arch=sm_90[,...]  targets to embed, or native (default sm_75; newer GPUs run it)
  --emit=ptx|llvm|traits  write that instead of an object, to -o FILE
  --check                 bounds checks in device code
  --stdpar                run std::execution::par and par_unseq on the device
  --report                per kernel: how arguments travel, memory, registers
  --cubin                 also embed machine code (needs ptxas)
  --track-memory          large heap blocks stay on the device between launches
  --runtime=static|shared link libkernelc.a (default) or libkernelc.so
  --device-link           finish kernels that call across the given objects,
                          for a program that another compiler links
  --launcher CXX ARGS...  compile in place of CXX (CMake's compiler launcher)
  --emulate-gpu           also embed a GPU's entries as x86 code, which the CPU
                          device runs under KERNELC_EMULATE_GPU=1
  --time-passes           print how long each pass over device code takes
  --print-after=PASS      print the device code after that pass
  --disable-pass=PASS     leave out that optimisation
  --doctor                what was found, and the remedy for what was not
  --version, --help
)";

static bool takeFlag(std::vector<std::string> &Arguments, StringRef Flag) {
  const std::size_t Count = Arguments.size();
  for (std::size_t Index = Count; Index--;) {
    const StringRef Before = Index ? StringRef(Arguments[Index - 1]) : "";
    const bool IsValue = Before.starts_with("-X") || Before == "-mllvm" || Before == "-o";
    if (Arguments[Index] == Flag && !IsValue)
      Arguments.erase(Arguments.begin() + std::ptrdiff_t(Index));
  }
  return Arguments.size() != Count;
}

static int runExplicitDeviceLink(std::vector<std::string> Arguments, const Options &Opts) {
  const auto Flag = find(Arguments, "-o");
  if (Flag == Arguments.end() || std::next(Flag) == Arguments.end())
    return fail(diag::LinkWithoutOutput());
  const std::string OutputPath = *std::next(Flag);
  Arguments.erase(Flag, std::next(Flag, 2));
  return runDeviceLink(Arguments, OutputPath, Opts, /*AlwaysWrites=*/true) == LinkResult::Failed;
}

int runCommand(int Argc, const char *const *Argv) {
  sys::PrintStackTraceOnErrorSignal(Argv[0]);
  initializeTargets();

  BumpPtrAllocator Storage;
  SmallVector<const char *> Expanded(Argv + 1, Argv + Argc);
  if (Error E = cl::ExpansionContext(Storage, cl::TokenizeGNUCommandLine).expandResponseFiles(Expanded))
    return fail(std::move(E));
  std::vector<std::string> Arguments(Expanded.begin(), Expanded.end());
  if (!Arguments.empty() && Arguments.front() == "-cc1")
    return runCompileJob({std::next(Arguments.begin()), Arguments.end()});

  if (takeFlag(Arguments, "--help") || takeFlag(Arguments, "-h")) {
    outs() << Help;
    return 0;
  }
  if (takeFlag(Arguments, "--version")) {
    outs() << "kernelc " KERNELC_VERSION " (clang version " CLANG_VERSION_STRING ")\n";
    return 0;
  }
  if (takeFlag(Arguments, "--doctor"))
    return runDoctor();

  Expected<Options> Opts = takeOptions(Arguments);
  if (!Opts)
    return fail(Opts.takeError());
  if (takeFlag(Arguments, "--device-link"))
    return runExplicitDeviceLink(std::move(Arguments), *Opts);
  std::optional<std::string> Replaced;
  if (takeFlag(Arguments, "--launcher")) {
    if (Arguments.empty())
      return fail(diag::LauncherWithoutCommand());
    Replaced = Arguments.front();
    Arguments.erase(Arguments.begin());
    Opts->Link = LinkPlan::Certain;
  }
  return runClangDriver(std::move(Arguments), *Opts, Replaced);
}

} // namespace kernelc
