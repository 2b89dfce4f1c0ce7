// Clang's driver turns the command line into jobs, as it would for clang++. They are changed before they run:
//
//     clang -cc1 a.cpp -o a.o         kernelc -cc1 a.cpp -o a.o
//     ld a.o b.a -lstdc++             the device link, and then
//                                     ld a.o b.a device.o libkernelc.a -lstdc++
//
// CompileJob.h runs the first kind, and HostLink.h prepares the second.
#include "Driver/ClangDriver.h"

#include "Driver/ClangFiles.h"
#include "Driver/CompileJob.h"
#include "Driver/HostLink.h"
#include "Driver/Messages.h"
#include "Driver/SystemOptions.h"
#include "Support/DiagnosticTable.h"
#include "Support/Installation.h"

#include "clang/Basic/LangStandard.h"
#include "clang/Driver/Compilation.h"
#include "clang/Driver/Driver.h"
#include "clang/Driver/Tool.h"
#include "clang/Driver/ToolChain.h"
#include "clang/Frontend/CompilerInvocation.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "clang/Options/Options.h"
#include "llvm/Option/ArgList.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/VirtualFileSystem.h"

#include <set>

using namespace clang;
using driver::Command;
using driver::Compilation;
using llvm::opt::ArgStringList;

namespace kernelc {

/// The result points into `Arguments`.
static llvm::opt::InputArgList parse(const std::vector<std::string> &Arguments) {
  unsigned MissingIndex = 0;
  unsigned MissingCount = 0;
  return getDriverOptTable().ParseArgs(pointersTo(Arguments), MissingIndex, MissingCount,
                                       llvm::opt::Visibility(options::ClangOption));
}

static void dropGccOptions(std::vector<std::string> &Arguments) {
  const llvm::opt::InputArgList Parsed = parse(Arguments);
  std::set<unsigned> Dropped;
  for (const llvm::opt::Arg *A : Parsed) {
    const StringRef Text = Arguments[A->getIndex()];
    // GCC's linker plug-in cannot read Clang's bitcode.
    if (A->getOption().matches(options::OPT_UNKNOWN) || A->getOption().hasFlag(options::Unsupported) ||
        A->getOption().matches(options::OPT_clang_ignored_gcc_optimization_f_Group) ||
        Text.starts_with("-flto") || Text.ends_with("fat-lto-objects"))
      Dropped.insert(A->getIndex());
    // add_kernel_library passes this for editors. Here it would hide a misspelt [[shared]].
    if (Text == "-Wno-unknown-attributes")
      Dropped.insert(A->getIndex());
  }
  std::vector<std::string> Kept = {"-Wno-unknown-warning-option", "-Wno-unused-command-line-argument"};
  for (auto [Index, Argument] : llvm::enumerate(Arguments))
    if (!Dropped.contains(Index))
      Kept.push_back(Argument);
  Arguments = std::move(Kept);
}

static bool isCudaFile(StringRef Path) { return Path.ends_with(".cu"); }

/// Clang would compile a .cu file in its own way, against the toolkit.
static void readCudaAsCxx(std::vector<std::string> &Arguments) {
  std::vector<std::pair<unsigned, std::string>> Languages;
  bool HasLanguage = false;
  for (const llvm::opt::Arg *A : parse(Arguments)) {
    if (A->getOption().matches(options::OPT_x))
      HasLanguage = StringRef(A->getValue()) != "none";
    if (HasLanguage || !A->getOption().matches(options::OPT_INPUT))
      continue;
    if (isCudaFile(A->getValue()))
      Languages.emplace_back(A->getIndex(), "-xc++");
    else if (!Languages.empty())
      Languages.emplace_back(A->getIndex(), "-xnone");
  }
  for (const auto &[Index, Option] : llvm::reverse(Languages))
    Arguments.insert(Arguments.begin() + Index, Option);
}

static bool isCompileJob(const Command &Job) {
  return !Job.getArguments().empty() && StringRef(Job.getArguments().front()) == "-cc1";
}

static bool compilesCxx(const Command &Job) {
  return isCompileJob(Job) && llvm::any_of(Job.getInputInfos(), [](const driver::InputInfo &In) {
           return driver::types::isCXX(In.getType());
         });
}

/// Projects that use CUDA or the parallel algorithms mostly ask for C++17, and kernelc's headers need C++20.
/// These turn off what of that would break or warn about their code.
static void raiseCxx17(const Compilation &C, ArgStringList &Arguments) {
  const LangStandard *Asked =
      LangStandard::getLangStandardForName(C.getArgs().getLastArgValue(options::OPT_std_EQ));
  if (Asked && Asked->isCPlusPlus17() && !Asked->isCPlusPlus20())
    llvm::append_values(Arguments, Asked->isGNUMode() ? "-std=gnu++20" : "-std=c++20", "-fno-char8_t",
                        "-Wno-deprecated", "-Wno-ambiguous-reversed-operator");
}

static void prepareCompileJob(const Compilation &C, Command &Job, const Options &Opts) {
  ArgStringList Arguments = Job.getArguments();
  for (const std::string &Option : spellOptions(Opts))
    Arguments.push_back(C.getArgs().MakeArgString(Option));
  if (compilesCxx(Job) && !C.getArgs().hasArg(options::OPT_std_EQ, options::OPT_ansi))
    Arguments.push_back("-std=c++20");
  const bool IsCuda = llvm::any_of(Job.getInputInfos(), [](const driver::InputInfo &In) {
    return In.isFilename() && isCudaFile(In.getFilename());
  });
  if (compilesCxx(Job) && IsCuda)
    llvm::append_values(Arguments, "-include", "kernelc/cuda.hpp");
  if (compilesCxx(Job) && (Opts.Stdpar || IsCuda))
    raiseCxx17(C, Arguments);
  Job.replaceArguments(Arguments);
  Job.replaceExecutable(C.getArgs().MakeArgString(executablePath()));
}

static LinkPlan planLink(const Compilation &C, const Options &Opts) {
  const auto &Jobs = C.getJobs().getJobs();
  if (Jobs.empty() || !Jobs.back()->getCreator().isLinkJob() || C.getArgs().hasArg(options::OPT_r))
    return Opts.Link;
  const bool HasOneInput = findLinkInputs(C, *Jobs.back()).size() == 1;
  return HasOneInput && llvm::any_of(C.getJobs(), compilesCxx) ? LinkPlan::Never : LinkPlan::Certain;
}

static int runJobs(Compilation &C, const Options &Opts) {
  // One compile job needs no process of its own, which saves loading Clang twice.
  const bool CompilesHere =
      llvm::count_if(C.getJobs(), isCompileJob) == 1 && !C.getArgs().hasArg(options::OPT_v);
  const bool OnlyPrints = C.getArgs().hasArg(options::OPT__HASH_HASH_HASH);
  int Status = 0;
  for (Command &Job : C.getJobs()) {
    if (isCompileJob(Job))
      prepareCompileJob(C, Job, Opts);
    else if (Status || (Job.getCreator().isLinkJob() && !prepareLink(C, Job, Opts)))
      return 1;
    const Command *Failing = nullptr;
    int Result = 0;
    if (OnlyPrints)
      Job.Print(llvm::errs(), "\n", /*Quote=*/true);
    else if (CompilesHere && isCompileJob(Job))
      Result = runCompileJob({std::next(Job.getArguments().begin()), Job.getArguments().end()});
    else
      Result = C.ExecuteCommand(Job, Failing);
    if (Result == 0)
      continue;
    C.CleanupFileMap(C.getResultFiles(), cast<driver::JobAction>(&Job.getSource()), /*IssueErrors=*/true);
    Status = isCompileJob(Job) && Result > 0
                 ? 1
                 : fail(diag::CommandFailed(Job.getCreator().getShortName(), Result));
  }
  return Status;
}

/// Under /usr, our headers share a folder with the C library's. That has to stay behind libstdc++'s, which
/// reach it by `#include_next`.
static const char *includeOption() {
  return llvm::sys::fs::exists(installedPath("include/stdlib.h")) ? "-idirafter" : "-isystem";
}

static bool isAssemblerJob(const Command &Job) {
  return !Job.getArguments().empty() && StringRef(Job.getArguments().front()) == "-cc1as";
}

static bool holdsStandardLibrary(const std::string &Folder) {
  return llvm::sys::fs::exists(Folder + "/libstdc++.so") || llvm::sys::fs::exists(Folder + "/libstdc++.a");
}

static bool lacksStandardLibrary(const Compilation &C) {
  return llvm::any_of(C.getJobs(), compilesCxx) &&
         !C.getArgs().hasArg(options::OPT_nostdinc, options::OPT_nostdincxx) &&
         C.getDefaultToolChain().getArch() == llvm::Triple::x86_64 &&
         llvm::none_of(C.getDefaultToolChain().getFilePaths(), holdsStandardLibrary);
}

static int planAndRun(std::vector<std::string> Line, Options Opts) {
  const auto Pointers = pointersTo(Line);
  const std::unique_ptr<DiagnosticOptions> Style = CreateAndPopulateDiagOpts(Pointers);
  TextDiagnosticPrinter Printer(llvm::errs(), *Style);
  Printer.setPrefix("kernelc");
  DiagnosticsEngine Engine(DiagnosticIDs::create(), *Style, &Printer, /*ShouldOwnClient=*/false);
  ProcessWarningOptions(Engine, *Style, *llvm::vfs::getRealFileSystem(), /*ReportDiags=*/false);
  driver::Driver Planner(Line.front(), HostTriple, Engine);
  const std::unique_ptr<Compilation> C(Planner.BuildCompilation(Pointers));
  if (!C || C->containsError() || Engine.hasErrorOccurred())
    return 1;
  // Clang's assembler is part of its program, and not of its libraries.
  if (isSelfContained() && llvm::any_of(C->getJobs(), isAssemblerJob)) {
    Line.emplace_back("-fno-integrated-as");
    return planAndRun(std::move(Line), std::move(Opts));
  }
  // Distributions put -flto into their usual flags, and a program means the same without it.
  if (Planner.isUsingLTO() && !hasLinkerPlugin()) {
    Line.emplace_back("-fno-lto");
    return planAndRun(std::move(Line), std::move(Opts));
  }
  if (lacksStandardLibrary(*C))
    return fail(diag::NoStandardLibrary());
  if (const std::string Problem = Opts.TrackMemory ? findTrackingProblem(*C) : ""; !Problem.empty())
    return fail(Problem);
  // --stdpar is also given for libraries and sanitized builds, where it works without tracking.
  Opts.TrackMemory |= Opts.Stdpar && findTrackingProblem(*C).empty();
  Opts.Link = planLink(*C, Opts);
  Opts.IsUntrackedProgram =
      Opts.Link == LinkPlan::Never && !Opts.TrackMemory && !C->getArgs().hasArg(options::OPT_shared);
  Opts.ContractionIsExplicit = C->getArgs().hasArg(options::OPT_ffp_contract, options::OPT_ffp_model_EQ);
  return runJobs(*C, Opts);
}

int runClangDriver(std::vector<std::string> Arguments, Options Opts,
                   const std::optional<std::string> &Replaced) {
  if (Replaced)
    dropGccOptions(Arguments);
  readCudaAsCxx(Arguments);
  llvm::Expected<std::vector<std::string>> System = chooseSystem(parse(Arguments), Replaced.value_or("g++"));
  if (!System)
    return fail(System.takeError());
  std::vector<std::string> Line = {clangPath(), "--driver-mode=g++", "--start-no-unused-arguments"};
  llvm::append_range(Line, *System);
  llvm::append_values(Line, "-resource-dir", clangResourceFolder(), "-D__KERNELC__=1", includeOption(),
                      installedPath("include"));
  const Architecture Oldest = Opts.Architectures.empty()
                                  ? cantFail(parseArchitectures(DefaultArchitecture)).front()
                                  : Opts.Architectures.front();
  llvm::append_values(Line, "-D__KERNELC_ARCH__=" + std::to_string(Oldest.Number * 10),
                      "-D__KERNELC_ARCH_IS_EXACT__=" + std::to_string(int{Oldest.IsExact}));
  // The front end knows the library's functions only in system headers, which those found by `-I` are not.
  Line.emplace_back("--system-header-prefix=kernelc/");
  if (Opts.Check)
    Line.emplace_back("-D__KERNELC_CHECK__=1");
  if (Opts.Stdpar)
    llvm::append_values(Line, "-isystem", installedPath("include/kernelc/stdpar"));
  Line.emplace_back("--end-no-unused-arguments");
  if (Opts.Emit != Output::Object)
    llvm::append_values(Line, "-S", "-Wno-unused-command-line-argument");
  if (Opts.Emit != Output::Object &&
      llvm::none_of(Arguments, [](StringRef A) { return A.starts_with("-o"); }))
    llvm::append_values(Line, "-o", "-");
  llvm::append_range(Line, Arguments);
  return planAndRun(std::move(Line), std::move(Opts));
}

} // namespace kernelc
