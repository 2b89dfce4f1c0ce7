// The pointers that a kernel loads from places which the host can know: each becomes a `format::access`.
#pragma once

#include "Analysis/Contents.h"

#include "llvm/IR/Instructions.h"

#include <map>
#include <optional>
#include <set>

namespace kernelc {

/// The offsets at which each pointer is loaded, on the way from the argument block to an access.
using Path = std::vector<std::int64_t>;
using ByteRange = std::pair<std::int64_t, std::int64_t>;
/// What the kernel is known to write, in the one object at the end of each path.
using WrittenBytes = std::map<Path, std::set<ByteRange>>;

/// So many bytes from where an access points. Access 0 is the address of the argument block.
struct Place {
  unsigned Access;
  std::int64_t Offset;
};

class FixedPaths {
public:
  struct Node {
    Place From;
    Path Steps;
    Pointee Target;
    bool HoldsArrays = false; ///< A raw pointer to a struct, from which the kernel loads a pointer.
  };

  FixedPaths(const llvm::Function &Body, const ArgumentBlock &Block, const Contents &Types,
             WrittenBytes &Written);

  /// One for each access. Parents come first.
  const std::vector<Node> &nodes() const { return Nodes; }

  /// The access that `Pointer` is, if it is one.
  std::optional<unsigned> accessOf(const llvm::Value &Pointer) const;
  /// Where the load reads, if the host knows those bytes and nothing is known to write them.
  std::optional<Place> fixedPlaceOf(const llvm::LoadInst &Load) const;
  bool loadsHeap(const llvm::LoadInst &Load) const { return loadsFromBlock(Load, Block.HeapOffset); }
  bool loadsFailureState(const llvm::LoadInst &Load) const {
    return loadsFromBlock(Load, Block.FailureOffset);
  }

  void noteWrite(unsigned Access, ByteRange Bytes);
  /// Whether `noteWrite` was told of a write that the paths did not allow for.
  bool isOutdated() const { return IsOutdated; }

private:
  std::optional<Place> placeOf(const llvm::Value &Pointer) const;
  bool loadsFromBlock(const llvm::LoadInst &Load, std::uint32_t Offset) const;
  bool isReadableOnHost(unsigned Access) const;
  void noteStructOfArrays(const llvm::LoadInst &Load);
  void addAccess(const llvm::LoadInst &Load);

  const ArgumentBlock &Block;
  const Contents &Types;
  const llvm::DataLayout &Layout;
  WrittenBytes &Written;
  std::vector<Node> Nodes;
  std::map<std::pair<unsigned, std::int64_t>, unsigned> Children;
  llvm::DenseMap<const llvm::Value *, unsigned> Accesses;
  bool IsOutdated = false;
};

} // namespace kernelc
