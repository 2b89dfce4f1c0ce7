// What the passes work on. None of it is stored: ModuleWriter.cpp makes the module from it at the end.
#pragma once

#include "Analysis/AccessAnalysis.h"
#include "Analysis/CodeTraits.h"
#include "Extract/Globals.h"
#include "Extract/Reachability.h"
#include "Extract/StackChecks.h"
#include "Portable/Legality.h"
#include "Support/Options.h"

#include "llvm/Target/TargetMachine.h"

#include <optional>

namespace kernelc {

/// One kernel, in the code for one target.
struct KernelCode {
  Services Uses;
  StackEstimate Stack;
  CodeTraits Traits;
  std::uint32_t ExtraSharedBytes = 0; ///< Of the variables that only unoptimised code still names.
  KernelAccesses Accesses;
  /// In order of preference. Each symbol names a function of the code.
  std::vector<format::entry> Entries;
  std::vector<std::string> Missed; ///< For --report: each optimisation that it did not get, and why.
};

/// A copy of the kernels on its way to one target.
struct Code {
  std::optional<format::target_kind> Target; ///< None while it is still common to all.
  Architecture Gpu; ///< The one that it is for, or else the oldest, whose costs guide the optimiser.
  std::unique_ptr<llvm::Module> IR;
  std::unique_ptr<llvm::TargetMachine> Machine;
  std::vector<KernelCode> Kernels; ///< One for each of the unit's.
  bool IsDebuggable = false;       ///< No pass has optimised it.
  std::string Ptx = {};
  std::string Cubin = {};

  /// Makes `Machine`, and the module's triple and layout, those of `Gpu`, or of the host.
  void aimAtGpu();
  void aimAtHost(const llvm::Triple &Host);
};

/// What the code for all targets shares.
struct Compilation {
  UnitFacts Facts;
  LinkPlan Link = LinkPlan::Never;
  llvm::Triple Host;

  LiveCode Live = {}; ///< What it says of instructions and symbols holds until `isolate` has run.
  std::vector<format::symbol_key> AddressTaken = {};
  std::optional<Code> Debuggable = {}; ///< For the CPU device, in a build with -g and without -O.
  Illegal Problems = {};
  std::vector<Diagnostic> Warnings = {};
  std::set<std::string> LeftOut = {}; ///< The bodies of the kernels whose calls run on the host.
  bool IsIncomplete = false;          ///< Only a device link can finish the kernels.
  std::string Failure = {};           ///< Why a pass could not do its work, such as a missing library.

  /// Whether any more passes can run.
  bool canGoOn() const { return Problems.Errors.empty() && !IsIncomplete && Failure.empty(); }
  void failOn(llvm::Error Problem) {
    if (Problem)
      Failure = toString(std::move(Problem));
  }
};

} // namespace kernelc
