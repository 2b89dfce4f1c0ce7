// From a unit to an embeddable module.
#pragma once

#include "Support/Options.h"
#include "Unit/Unit.h"

namespace kernelc {

struct DeviceProgram {
  std::vector<Diagnostic> Errors;
  std::vector<Diagnostic> Warnings;
  std::set<std::string> LeftOut; ///< The bodies of the kernels whose calls run on the host.
  /// Set if the kernels need what only another file can define: the errors to give if there is none.
  std::vector<Diagnostic> Undefined;
  bool IsIncomplete =
      false;           ///< `Module` has no code, because of `Undefined` or an open module that may wait.
  bool IsOpen = false; ///< Other files could add classes or functions for the arguments to bring.
  format::module Module;
  std::vector<Architecture> Architectures;      ///< Those of the module's first targets, which are the GPUs.
  std::vector<std::vector<std::string>> Missed; ///< For each kernel, `KernelCode::Missed` of `Gpu`.
  std::unique_ptr<llvm::Module> Gpu;            ///< For the oldest architecture.
  std::unique_ptr<llvm::Module> Cpu;
  std::vector<std::string>
      HostFunctions; ///< Of `Cpu`, in the order in which the module's entries index them.
};

/// The architectures that a build asked for, or the default.
std::vector<Architecture> architecturesOf(const BuildFacts &Build);

llvm::Expected<DeviceProgram> compileKernels(Unit U, LinkPlan Link, const PassOptions &Asked);

} // namespace kernelc
