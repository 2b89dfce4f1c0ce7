// The device pipeline as one list of named passes.
#pragma once

#include "Pipeline/Compilation.h"

namespace kernelc {

/// The code that a pass runs on, as a set.
enum Stage : std::uint8_t {
  Common = 1, ///< Before it is copied for each target.
  Cpu = 2,
  Emulated = 4,
  Gpu = 8,
  AnyGpu = Gpu | Emulated,
  OnHost = Cpu | Emulated,
  AnyTarget = Cpu | Emulated | Gpu,
};

struct Pass {
  llvm::StringLiteral Name;
  Stage RunsOn;
  /// Whether `--disable-pass` may name it. Without any other, there would be no code, or none that is right.
  enum { Needed, Optional } Role;
  void (*Run)(Compilation &, Code &);
};

/// In the order in which they run.
llvm::ArrayRef<Pass> allPasses();

/// An error that lists the names if there is no such pass.
llvm::Expected<const Pass &> findPass(llvm::StringRef Name);

} // namespace kernelc
