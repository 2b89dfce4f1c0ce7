#include "Driver/HostLink.h"

#include "Driver/ClangFiles.h"
#include "Driver/DeviceLink.h"
#include "Support/DiagnosticTable.h"
#include "Support/Installation.h"

#include "clang/Driver/Compilation.h"
#include "clang/Driver/Driver.h"
#include "clang/Driver/SanitizerArgs.h"
#include "clang/Driver/Tool.h"
#include "clang/Driver/ToolChain.h"
#include "clang/Options/Options.h"
#include "llvm/Option/ArgList.h"
#include "llvm/Support/FileSystem.h"

using namespace clang;
using driver::Command;
using driver::Compilation;
using llvm::opt::ArgStringList;

namespace kernelc {

std::vector<std::string> findLinkInputs(const Compilation &C, const Command &Link) {
  std::vector<std::string> Paths;
  for (const driver::InputInfo &In : Link.getInputInfos())
    if (In.isFilename())
      Paths.emplace_back(In.getFilename());
  std::vector<std::string> Names = C.getArgs().getAllArgValues(options::OPT_l);
  for (const llvm::opt::Arg *Passed : C.getArgs().filtered(options::OPT_Wl_COMMA, options::OPT_Xlinker))
    for (StringRef Value : Passed->getValues()) {
      if (Value.consume_front("-l"))
        Names.emplace_back(Value);
      else if ((Value.ends_with(".a") || Value.ends_with(".o")) && llvm::sys::fs::is_regular_file(Value))
        Paths.emplace_back(Value);
    }
  // The system's folders are left out, since reading its archives would slow every link.
  std::vector<std::string> Folders;
  for (StringRef Argument : Link.getArguments())
    if (Argument.consume_front("-L") && !llvm::is_contained(C.getDefaultToolChain().getFilePaths(), Argument))
      Folders.emplace_back(Argument);
  for (const std::string &Name : Names)
    for (const std::string &Folder : Folders)
      if (std::string Path = Folder + (Name.starts_with(':') ? "/" + Name.substr(1) : "/lib" + Name + ".a");
          llvm::sys::fs::exists(Path)) {
        Paths.push_back(std::move(Path));
        break;
      }
  return Paths;
}

static std::vector<std::string> runtimeArguments(const Compilation &C, const Options &Opts) {
  std::vector<std::string> Added;
  if (C.getArgs().hasArg(options::OPT_r))
    return Added;
  if (std::string Plans = installedPath("lib/libkernelc_plans.a"); llvm::sys::fs::exists(Plans))
    Added.push_back(std::move(Plans));
  if (Opts.TrackMemory)
    llvm::append_values(Added, "--undefined=kernelc_track_memory",
                        installedPath("lib/libkernelc_track_memory.a"), "--export-dynamic-symbol=cuMem*",
                        "--export-dynamic-symbol=cuGetProcAddress*");
  // A process must have one runtime: libraries share theirs, and a program's own takes its place.
  if (Opts.SharedRuntime || C.getArgs().hasArg(options::OPT_shared))
    llvm::append_values(Added, "--push-state", "--as-needed", installedPath("lib/libkernelc.so"),
                        "--pop-state", "-rpath", installedPath("lib"));
  else
    llvm::append_values(Added, installedPath("lib/libkernelc.a"), "--export-dynamic-symbol=*kernelc*",
                        "--export-dynamic-symbol=__extendhfsf2", "--export-dynamic-symbol=__trunc?f?f2");
  return Added;
}

bool prepareLink(Compilation &C, Command &Link, const Options &Opts) {
  std::vector<std::string> Added = runtimeArguments(C, Opts);
  if (Opts.Link != LinkPlan::Never && !C.getArgs().hasArg(options::OPT_r, options::OPT__HASH_HASH_HASH)) {
    const char *Object =
        C.addTempFile(C.getArgs().MakeArgString(C.getDriver().GetTemporaryPath("kernelc-link", "o")));
    const LinkResult Result = runDeviceLink(findLinkInputs(C, Link), Object, Opts, /*AlwaysWrites=*/false);
    if (Result == LinkResult::Failed)
      return false;
    if (Result == LinkResult::Written)
      Added.insert(Added.begin(), Object);
  }
  ArgStringList Arguments = Link.getArguments();
  auto FindLast = [&](StringRef Text) {
    const auto Found = llvm::find_if(llvm::reverse(Arguments), [&](StringRef A) { return A == Text; });
    return Found == Arguments.rend() ? Arguments.end() : std::prev(Found.base());
  };
  auto *Position = FindLast("-lstdc++");
  for (const std::string &Argument : Added)
    Position = std::next(Arguments.insert(Position, C.getArgs().MakeArgString(Argument)));
  if (llvm::is_contained(Arguments, StringRef("-lomp")))
    for (const char *Option : {"-L", "-rpath"})
      llvm::append_values(Arguments, Option, C.getArgs().MakeArgString(openMpFolder()));
  // libgcc 12 lacks the conversions of __bf16.
  const std::string Builtins = C.getDefaultToolChain().getCompilerRT(C.getArgs(), "builtins");
  if (auto *Libc = FindLast("-lc"); Libc != Arguments.end() && llvm::sys::fs::exists(Builtins))
    Arguments.insert(Libc, C.getArgs().MakeArgString(Builtins));
  Link.replaceArguments(Arguments);
  return true;
}

std::string findTrackingProblem(const Compilation &C) {
  if (llvm::none_of(C.getJobs(), [](const Command &Job) { return Job.getCreator().isLinkJob(); }))
    return "";
  if (C.getArgs().hasArg(options::OPT_shared))
    return diag::TrackingInLibrary();
  if (C.getArgs().hasArg(options::OPT_static, options::OPT_static_pie))
    return diag::TrackingInStaticProgram();
  const driver::SanitizerArgs Sanitizers = C.getDefaultToolChain().getSanitizerArgs(C.getArgs());
  if (Sanitizers.needsAsanRt() || Sanitizers.needsTsanRt() || Sanitizers.needsMsanRt() ||
      Sanitizers.needsLsanRt())
    return diag::TrackingWithSanitizer();
  return "";
}

} // namespace kernelc
