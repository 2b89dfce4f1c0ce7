#pragma once

#include "Analysis/Ordering.h"
#include "Unit/Unit.h"

#include "llvm/IR/Instructions.h"

namespace kernelc {

/// A load from a fixed place that the kernel does not write, so the host can do it instead.
struct FixedLoad {
  llvm::LoadInst *Load;
  unsigned Source; ///< An index into `KernelAccesses::List`.
  std::int64_t Offset;
  unsigned Target = 0; ///< The access that the loaded pointer starts, if any.
};

struct KernelAccesses {
  std::vector<format::access> List;
  std::vector<bool> GainsFromAlignment; ///< For each of `List`.
  std::vector<FixedLoad> Fixed;
  /// Loads of pointers that are known to point to global memory.
  std::vector<llvm::LoadInst *> GlobalPointers;
  Ordering Orders = Ordering::None;
  /// It loads or stores through a pointer that may hold any device address.
  bool ReadsAnywhere = false;
  bool WritesAnywhere = false;
  bool WritesThroughIntegers = false; ///< That pointer was an integer or plain bytes in the arguments.
  bool StoresPointers = false;
  format::pointer_uses PointerUses;

  bool mayLoadFromBlock(std::int64_t Offset) const {
    return List.front().reads ||
           llvm::any_of(Fixed, [&](const FixedLoad &Load) { return !Load.Source && Load.Offset == Offset; });
  }
};

/// Finds what the simplified body of a kernel does through each pointer of its arguments.
KernelAccesses analyzeAccesses(llvm::Function &Body, const ArgumentBlock &Block, const TypeTables &Tables);

} // namespace kernelc
