#pragma once

#include "Unit/TypeQueries.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Instructions.h"

namespace kernelc {

/// What a vtable holds at one place, named by the value that a pointer to it has on the device.
struct Slot {
  std::uint64_t Address;
  llvm::Constant *Content;
};

/// All that the kernels can reach.
struct LiveCode {
  llvm::SetVector<llvm::GlobalValue *> Symbols;
  llvm::SetVector<llvm::Function *> AddressTaken;
  /// For each virtual call, the vtable pointer that it reads, and the target for each value of that.
  llvm::MapVector<llvm::CallInst *, std::pair<llvm::Value *, std::vector<Slot>>> VirtualCalls;
  std::vector<llvm::LoadInst *> VTableLoads; ///< Any other reads of a vtable: offsets, type information.
  std::vector<Slot> Slots;                   ///< What those can find.
  std::set<std::string> Classes;             ///< The vtables of the objects that can travel, either way.
  bool IsOpen = false;                       ///< Arguments could bring classes or functions of other files.
  bool LacksVTables = false;
};

LiveCode findLiveCode(llvm::Module &M, const UnitFacts &Facts);

} // namespace kernelc
