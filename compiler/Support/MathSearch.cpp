// Finds the bitcode library that implements <cmath> on the GPU.

#include "Support/MathSearch.h"

#include "Support/Installation.h"

#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace kernelc {
namespace {

std::optional<MathLibrary> findLibdevice() {
  for (const std::string &Root : toolkitRoots())
    for (const char *Folder : {"/nvvm/libdevice", "/libdevice", "/lib"})
      if (std::string Path = Root + Folder + "/libdevice.10.bc"; sys::fs::is_regular_file(Path))
        return MathLibrary{Path, true};
  return std::nullopt;
}

std::optional<MathLibrary> findLibclc() {
  for (std::string Folder : {"/usr/lib/clc", "/usr/lib64/clc", "/usr/share/clc", "/usr/local/share/clc"})
    if (std::string Path = Folder + "/nvptx64--.bc"; sys::fs::is_regular_file(Path))
      return MathLibrary{Path, false};
  return std::nullopt;
}

bool holdsLibdevice(StringRef Path) {
  LLVMContext Context;
  SMDiagnostic Ignored;
  const std::unique_ptr<Module> Library = getLazyIRFileModule(Path, Ignored, Context);
  return Library && Library->getFunction("__nv_sinf");
}

} // namespace

std::optional<MathLibrary> findMathLibrary() {
  std::string Choice = sys::Process::GetEnv("KERNELC_MATH_LIBRARY").value_or("");
  if (Choice == "libdevice")
    return findLibdevice();
  if (Choice == "libclc")
    return findLibclc();
  // A path that does not exist is kept, so that the error which follows can name it.
  if (!Choice.empty())
    return MathLibrary{Choice, holdsLibdevice(Choice)};
  std::optional<MathLibrary> Libdevice = findLibdevice();
  return Libdevice ? Libdevice : findLibclc();
}

} // namespace kernelc
