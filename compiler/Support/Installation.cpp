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

std::vector<std::string> toolkitRoots() {
  std::vector<std::string> Roots;
  auto AddVariable = [&](StringRef Name) {
    if (std::optional<std::string> Value = sys::Process::GetEnv(Name); Value && !Value->empty())
      Roots.push_back(*Value);
  };
  AddVariable("CUDA_HOME");
  AddVariable("CUDA_PATH");
  SmallString<128> Nvcc;
  if (ErrorOr<std::string> Found = sys::findProgramByName("nvcc"); Found && !sys::fs::real_path(*Found, Nvcc))
    Roots.emplace_back(sys::path::parent_path(sys::path::parent_path(Nvcc)));
  AddVariable("CONDA_PREFIX");
  Roots.insert(Roots.end(),
               {"/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda", "/usr/lib/nvidia-cuda-toolkit"});
  return Roots;
}

std::optional<std::string> findPtxas() {
  for (const std::string &Root : toolkitRoots())
    if (ErrorOr<std::string> Path = sys::findProgramByName("ptxas", {Root + "/bin"}))
      return *Path;
  if (ErrorOr<std::string> Path = sys::findProgramByName("ptxas"))
    return *Path;
  return std::nullopt;
}

} // namespace kernelc
