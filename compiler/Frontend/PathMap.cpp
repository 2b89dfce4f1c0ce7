#include "Frontend/PathMap.h"

#include "clang/Basic/FileManager.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/CompilerInstance.h"
#include "llvm/Support/Path.h"

using namespace clang;

namespace kernelc {

// A unit's positions serve both as `__FILE__` does, in the text of a failure, and as debug information. So
// both maps apply, unless a debugger will read the positions, which has to find the files by its own map.
PathMap::PathMap(const CompilerInstance &CI) : CI(CI) {
  if (CI.getCodeGenOpts().getDebugInfo() <= llvm::codegenoptions::LocTrackingOnly)
    llvm::append_range(Replacements, llvm::reverse(CI.getLangOpts().MacroPrefixMap));
  llvm::append_range(Replacements, CI.getCodeGenOpts().DebugPrefixMap);
}

std::string PathMap::remapPath(StringRef Path) const {
  SmallString<256> Mapped = Path;
  for (const auto &[From, To] : llvm::reverse(Replacements))
    if (llvm::sys::path::replace_path_prefix(Mapped, From, To))
      break;
  return Mapped.str().str();
}

OptionalFileEntryRef PathMap::findFile(StringRef Mapped) const {
  const SourceManager &Sources = CI.getSourceManager();
  for (const auto &Entry : llvm::make_range(Sources.fileinfo_begin(), Sources.fileinfo_end()))
    if (remapPath(Entry.first.getName()) == Mapped)
      return Entry.first;
  return CI.getFileManager().getOptionalFileRef(Mapped);
}

} // namespace kernelc
