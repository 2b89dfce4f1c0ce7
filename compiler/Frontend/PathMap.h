// Applies -ffile-prefix-map, -fdebug-prefix-map and -fmacro-prefix-map to the paths that a unit holds.
#pragma once

#include "clang/AST/PrettyPrinter.h"
#include "clang/Basic/FileEntry.h"
#include "llvm/ADT/SmallVector.h"

#include <string>

namespace clang {
class CompilerInstance;
}

namespace kernelc {

class PathMap final : public clang::PrintingCallbacks {
public:
  using Prefixes = llvm::SmallVector<std::pair<std::string, std::string>, 0>;

  explicit PathMap(const clang::CompilerInstance &CI);

  /// Each prefix and its replacement. The last that matches applies.
  const Prefixes &prefixes() const { return Replacements; }

  std::string remapPath(llvm::StringRef Path) const override;

  /// The file that a path of the unit names.
  clang::OptionalFileEntryRef findFile(llvm::StringRef Mapped) const;

private:
  const clang::CompilerInstance &CI;
  Prefixes Replacements;
};

} // namespace kernelc
