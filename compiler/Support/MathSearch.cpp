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

MathLibrary builtinLibrary() { return {installedPath("lib/kernelc/math.bc"), false}; }

/// A file that cannot be read is kept, so that the error which follows can name it.
MathLibrary libraryAt(const std::string &Path) {
  LLVMContext Context;
  SMDiagnostic Ignored;
  const std::unique_ptr<Module> Library = getLazyIRFileModule(Path, Ignored, Context);
  const bool IsLibclc = Library && Library->getFunction("_Z3sinf");
  return IsLibclc ? builtinLibrary() : MathLibrary{Path, Library && Library->getFunction("__nv_sinf")};
}

} // namespace

std::optional<MathLibrary> findMathLibrary() {
  std::string Choice = sys::Process::GetEnv("KERNELC_MATH_LIBRARY").value_or("");
  if (Choice == "libdevice")
    return findLibdevice();
  if (Choice == "builtin" || Choice == "libclc")
    return builtinLibrary();
  if (!Choice.empty())
    return libraryAt(Choice);
  return findLibdevice().value_or(builtinLibrary());
}

} // namespace kernelc
