#pragma once

#include "Unit/Unit.h"

#include "llvm/Support/MemoryBuffer.h"

namespace kernelc {

/// The device code in the files given to a link.
struct LinkInputs {
  struct Entry {
    StoredUnit Stored;
    bool IsInArchive;
  };
  std::vector<Entry> Units;
  std::set<std::string> Markers; ///< Those that an earlier device link defined.
  std::vector<std::unique_ptr<llvm::MemoryBuffer>> Storage;
};

/// Reads objects, archives and bitcode files; anything else has no device code.
llvm::Expected<LinkInputs> readLinkInputs(llvm::ArrayRef<std::string> Paths);

} // namespace kernelc
