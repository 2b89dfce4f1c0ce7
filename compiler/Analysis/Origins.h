// Where each pointer of a kernel, and of the functions that it calls, may have come from.
#pragma once

#include "Analysis/FixedPaths.h"

#include "llvm/ADT/SetVector.h"

namespace kernelc {

/// How far a pointer may have moved from its origin.
struct Movement {
  Offsets Steps;
  std::int64_t Least = 0; ///< The limits of the type stand for no limit.
  std::int64_t Most = 0;
  bool MayOnlyAdd = true; ///< On some path nothing is subtracted, though an index may be negative.

  bool operator==(const Movement &) const = default;
};

struct Origin {
  enum Kind : std::uint8_t {
    Direct,   ///< The pointer of `Access`.
    Deep,     ///< Loaded from what `Access` points to, or from further below.
    Private,  ///< The stack or shared memory.
    Constant, ///< A constant of the program.
    Heap,
    Failure, ///< The failure state, or its report.
    Unknown, ///< Made from an integer, or loaded from memory that is none of the arguments'.
  };
  Kind From = Unknown;
  unsigned Access = 0;
  Pointee Target = {};
  /// Unless the tables call the place that it was loaded from a pointer, it may hold any address.
  enum Evidence : std::uint8_t {
    Vouched,
    Unvouched, ///< They say nothing of that place.
    Forged,    ///< It was made of an integer, or loaded from plain data, or through such a pointer.
  } Trust = Vouched;
  Movement Moved = {};

  bool isInArguments() const { return From == Direct || From == Deep; }
  /// Memory that only this launch sees.
  bool isScratch() const { return From == Private || From == Heap || From == Failure; }
};

using OriginSet = llvm::SmallVector<Origin, 1>;

/// Whether a value of this type is a pointer, or a vector or an aggregate with one.
bool holdsPointers(const llvm::Type &T);

/// The function that is called, if the analysis can look into it.
const llvm::Function *analyzableCallee(const llvm::CallInst &Call);

class Origins {
public:
  /// The kernel's body is the first of `Functions`.
  Origins(llvm::ArrayRef<llvm::Function *> Functions, const FixedPaths &Paths, const Contents &Types);

  OriginSet of(const llvm::Value &Pointer) const;
  /// Whether the origins of `U`'s value go on to all that the user makes of it, so that it does not escape.
  bool isFollowed(const llvm::Use &U) const;

private:
  void findPointerTable(const llvm::AllocaInst &Local);
  void update(const llvm::Instruction &I);
  OriginSet originsOfLoad(const llvm::Instruction &Load, const llvm::Value &Address) const;
  void updateCall(const llvm::CallInst &Call);
  void add(const llvm::Value &V, const OriginSet &More);

  const FixedPaths &Paths;
  const Contents &Types;
  llvm::DenseSet<const llvm::Function *> Analyzed;
  llvm::DenseMap<const llvm::Value *, OriginSet> Known; ///< That of a function is what it returns.
  /// A local array that only ever holds whole pointers merges them, as a phi does. This maps its loads and
  /// stores to one of the stores, under which `Known` has the array's contents.
  llvm::DenseMap<const llvm::Instruction *, const llvm::StoreInst *> TableOf;
  llvm::DenseMap<const llvm::Value *, llvm::SmallVector<const llvm::Instruction *>> TableLoads;
  llvm::SetVector<const llvm::Instruction *> Pending;
};

} // namespace kernelc
