#include "Support/Installation.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace kernelc {

std::string executablePath() { return sys::fs::getMainExecutable("kernelc", nullptr); }

std::string installedPath(const Twine &Relative) {
  return (sys::path::parent_path(sys::path::parent_path(executablePath())) + "/" + Relative).str();
}

std::optional<std::string> findPtxas() {
  if (std::optional<std::string> Home = sys::Process::GetEnv("CUDA_HOME"))
    if (ErrorOr<std::string> Path = sys::findProgramByName("ptxas", {*Home + "/bin"}))
      return *Path;
  if (ErrorOr<std::string> Path = sys::findProgramByName("ptxas"))
    return *Path;
  if (ErrorOr<std::string> Path = sys::findProgramByName("ptxas", {"/usr/local/cuda/bin", "/opt/cuda/bin"}))
    return *Path;
  return std::nullopt;
}

} // namespace kernelc
