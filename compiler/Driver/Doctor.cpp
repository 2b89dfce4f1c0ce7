#include "Driver/Doctor.h"

#include "Support/Installation.h"
#include "Support/MathSearch.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

#include <array>

using namespace llvm;

namespace kernelc {

static raw_ostream &line(StringRef Label) { return outs() << left_justify((Label + ":").str(), 17); }

static bool checkFile(StringRef Label, const std::string &Path, StringRef Remedy) {
  const bool Exists = sys::fs::exists(Path);
  line(Label) << (Exists ? Path : "missing (" + Path + "); " + Remedy.str()) << "\n";
  return Exists;
}

static void checkDriver() {
  constexpr int StubLibrary = 34;
  constexpr int NoDevice = 100;
  constexpr int MajorAttribute = 75;
  constexpr StringLiteral Fallback = "none; programs will run on the CPU device\n";

  sys::DynamicLibrary Driver = sys::DynamicLibrary::getPermanentLibrary("libcuda.so.1");
  auto Call = [&]<class... Arguments>(const char *Name, Arguments... Values) {
    void *Function = Driver.getAddressOfSymbol(Name);
    return Function ? reinterpret_cast<int (*)(Arguments...)>(Function)(Values...) : -1;
  };
  const int Status = Driver.isValid() ? Call("cuInit", 0U) : StubLibrary;
  if (Status == StubLibrary) {
    line("CUDA driver")
        << "not found (libcuda.so.1); to use a GPU, install NVIDIA's driver, version 520 or later\n";
    line("GPUs") << Fallback;
    return;
  }
  int Version = 0;
  int Count = 0;
  Call("cuDriverGetVersion", &Version);
  line("CUDA driver") << "CUDA " << Version / 1000 << "." << Version % 1000 / 10 << "\n";
  if (Status != 0 && Status != NoDevice) {
    line("GPUs") << "the driver failed to start (error " << Status
                 << "); check nvidia-smi, or set KERNELC_DEVICE=cpu\n";
    return;
  }
  if (Call("cuDeviceGetCount", &Count) != 0 || Count == 0)
    line("GPUs") << Fallback;
  for (int Index = 0; Index < Count; ++Index) {
    std::array<char, 256> Name{};
    int Device = 0;
    int Major = 0;
    int Minor = 0;
    Call("cuDeviceGet", &Device, Index);
    Call("cuDeviceGetName", Name.data(), int{Name.size() - 1}, Device);
    Call("cuDeviceGetAttribute", &Major, MajorAttribute, Device);
    Call("cuDeviceGetAttribute", &Minor, MajorAttribute + 1, Device);
    line("GPU cuda:" + std::to_string(Index)) << Name.data() << ", sm_" << Major << Minor << "\n";
  }
}

int runDoctor() {
  line("kernelc") << KERNELC_VERSION << "\n";
  line("LLVM") << LLVM_VERSION_STRING << "\n";
  bool CanCompile = checkFile("Clang", KERNELC_CLANG_PATH, "install the package clang-22");
  CanCompile &= checkFile("headers", installedPath("include/kernelc/kernelc.hpp"), "reinstall kernelc");
  CanCompile &= checkFile("runtime", installedPath("lib/libkernelc.a"), "reinstall kernelc");
  CanCompile &= checkFile("device library", installedPath("lib/kernelc/support.bc"), "reinstall kernelc");
  if (const std::optional<MathLibrary> Math = findMathLibrary())
    line("math library") << (Math->IsLibdevice ? "libdevice, " : "libclc, ") << Math->Path << "\n";
  else
    line("math library")
        << "not found; for <cmath> in kernels, install the package libclc-22 or set CUDA_HOME\n";
  line("ptxas") << findPtxas().value_or(
                       "not found; only --cubin and --report's register counts need it (CUDA toolkit)")
                << "\n";
  checkDriver();
  return CanCompile ? 0 : 1;
}

} // namespace kernelc
