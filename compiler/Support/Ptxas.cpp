#include "Support/Ptxas.h"

#include "Support/DiagnosticTable.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace kernelc {

Expected<Assembled> runPtxas(StringRef Ptxas, StringRef Ptx, const Architecture &Target) {
  std::array<SmallString<128>, 3> Paths;
  std::array<FileRemover, 3> Removers;
  auto &[Input, Output, Log] = Paths;
  for (auto [Path, Remover, Extension] : zip(Paths, Removers, std::array{"ptx", "cubin", "log"})) {
    if (std::error_code Problem = sys::fs::createTemporaryFile("kernelc", Extension, Path))
      return createStringError(Problem, diag::NoTemporaryFileForPtxas(Problem.message()));
    Remover.setFile(Path);
  }
  if (std::error_code Problem = sys::writeFileWithEncoding(Input, Ptx))
    return createFileError(Input, Problem);

  const int Status = sys::ExecuteAndWait(Ptxas, {Ptxas, "-v", "-arch", Target.Name, Input, "-o", Output},
                                         std::nullopt, {std::nullopt, Log.str(), Log.str()});
  auto Read = [](const Twine &Path) {
    const auto File = MemoryBuffer::getFile(Path);
    return File ? (*File)->getBuffer().str() : "";
  };
  if (Status != 0)
    return createStringError(diag::PtxasFailed(Ptxas, Target.Name, Read(Log)));
  return Assembled{Read(Output), Read(Log)};
}

} // namespace kernelc
