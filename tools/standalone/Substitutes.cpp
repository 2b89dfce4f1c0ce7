// Stands in for what LLVM's static libraries would take from the system that they were built on.

#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/SMTAPI.h"

#include <cstdint>
#include <random>

// All that LLVM's binding of Z3 defines. Only Clang's static analyser can ask for that library of 20 MB.
llvm::SMTSolverRef llvm::CreateZ3Solver() { reportFatalUsageError("this kernelc was built without Z3"); }
void llvm::SMTExpr::dump() const { print(errs()); }
void llvm::SMTSolver::dump() const { print(errs()); }
void llvm::SMTSolverStatistics::dump() const { print(errs()); }
void llvm::SMTSort::dump() const { print(errs()); }

/// Debian's Clang registers Polly's passes, which run only on request.
// NOLINTNEXTLINE(readability-identifier-naming): Clang asks for this name.
llvm::PassPluginLibraryInfo getPollyPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Polly", "", [](llvm::PassBuilder&) {}};
}

/// New in glibc 2.36. LLVM names its temporary files with it.
extern "C" std::uint32_t arc4random() noexcept {
  static thread_local std::random_device source("/dev/urandom");
  return source();
}
