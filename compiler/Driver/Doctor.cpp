#include "Driver/Doctor.h"

#include "Driver/ClangFiles.h"
#include "Driver/HostCompiler.h"
#include "Support/CudaDriver.h"
#include "Support/Installation.h"
#include "Support/MathSearch.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace kernelc {

static raw_ostream &line(StringRef Label) { return outs() << left_justify((Label + ":").str(), 17); }

static bool checkFile(StringRef Label, const std::string &Path, StringRef Remedy) {
  const bool Exists = sys::fs::exists(Path);
  line(Label) << (Exists ? Path : "missing (" + Path + "); " + Remedy.str()) << "\n";
  return Exists;
}

static bool checkHostCompiler() {
  Expected<std::optional<HostCompiler>> Host = findHostCompiler();
  if (!Host) {
    line("g++") << toString(Host.takeError()) << "\n";
    return false;
  }
  const std::optional<HostCompiler> &Found = *Host;
  line("g++") << (Found ? Found->Path + ", " + Found->Installation
                        : "none; install g++ 11 or later, or kernelc takes the newest libstdc++ under /usr")
              << "\n";
  return true;
}

static void checkDriver() {
  constexpr StringLiteral Fallback = "none; programs will run on the CPU device\n";
  const std::optional<CudaDriver> Driver = queryCudaDriver();
  if (!Driver) {
    line("CUDA driver")
        << "not found (libcuda.so.1); to use a GPU, install NVIDIA's driver, version 520 or later\n";
    line("GPUs") << Fallback;
    return;
  }
  line("CUDA driver") << "CUDA " << Driver->Version / 1000 << "." << Driver->Version % 1000 / 10 << "\n";
  if (Driver->StartError != 0)
    line("GPUs") << "the driver failed to start (error " << Driver->StartError
                 << "); check nvidia-smi, or set KERNELC_DEVICE=cpu\n";
  else if (Driver->Gpus.empty())
    line("GPUs") << Fallback;
  for (auto [Index, Gpu] : enumerate(Driver->Gpus))
    line("GPU cuda:" + std::to_string(Index)) << Gpu.Name << ", sm_" << Gpu.Architecture << "\n";
}

int runDoctor() {
  line("kernelc") << KERNELC_VERSION << "\n";
  line("LLVM") << LLVM_VERSION_STRING << "\n";
  bool CanCompile = checkFile("Clang", clangResourceFolder() + "/include", "install the package clang-22");
  CanCompile &= checkHostCompiler();
  CanCompile &= checkFile("headers", installedPath("include/kernelc/kernelc.hpp"), "reinstall kernelc");
  CanCompile &= checkFile("runtime", installedPath("lib/libkernelc.a"), "reinstall kernelc");
  CanCompile &= checkFile("device library", installedPath("lib/kernelc/support.bc"), "reinstall kernelc");
  if (const std::optional<MathLibrary> Math = findMathLibrary())
    line("math library") << (Math->IsLibdevice ? "libdevice, " : "builtin, ") << Math->Path << "\n";
  else
    line("math library") << "libdevice not found; set CUDA_HOME, or unset KERNELC_MATH_LIBRARY\n";
  line("ptxas") << findPtxas().value_or(
                       "not found; only --cubin and --report's register counts need it (CUDA toolkit)")
                << "\n";
  checkDriver();
  return CanCompile ? 0 : 1;
}

} // namespace kernelc
