#pragma once

#include "Unit/Unit.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MemoryBuffer.h"

namespace kernelc {

/// The device code in the files given to a link.
struct LinkInputs {
  struct Entry {
    StoredUnit Stored;
    bool IsInArchive;
  };
  /// Who defines a host symbol.
  struct Definers {
    bool IsSettled = false; ///< An object with a unit, outside any archive, does so strongly.
    llvm::SmallDenseSet<std::uint64_t, 2> Objects; ///< By the hashes of their bytes.
  };
  std::vector<Entry> Units;
  bool WantsSymbols = false;
  llvm::StringMap<Definers> Symbols;
  std::set<std::string> Markers; ///< Those that an earlier device link defined.
  std::vector<std::unique_ptr<llvm::MemoryBuffer>> Storage;
};

/// Reads objects, archives and bitcode files; anything else has no device code.
llvm::Expected<LinkInputs> readLinkInputs(llvm::ArrayRef<std::string> Paths, bool WantsSymbols);

} // namespace kernelc
