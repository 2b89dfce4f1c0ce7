// From a unit to an embeddable module.
#pragma once

#include "Support/Options.h"
#include "Unit/Unit.h"

namespace kernelc {

class GpuJob;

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
  std::vector<std::shared_ptr<GpuJob>> GpuJobs; ///< One for each of `Architectures`.
  const llvm::Module *Gpu = nullptr;            ///< For the oldest architecture. Its job owns it.
  std::unique_ptr<llvm::Module> Cpu;
  std::vector<std::string>
      HostFunctions; ///< Of `Cpu`, in the order in which the module's entries index them.
};

/// The architectures that a build asked for, or the default.
std::vector<Architecture> architecturesOf(const BuildFacts &Build);

/// Does all but make the code for GPUs, which goes on in other threads.
llvm::Expected<DeviceProgram> startKernels(Unit U, LinkPlan Link, const PassOptions &Asked);

/// Waits for that code. Adds it to `Module`, `Gpu` and `Missed`, or else adds to `Errors`.
llvm::Error finishGpuCode(DeviceProgram &Program);

} // namespace kernelc
