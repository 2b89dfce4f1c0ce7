#include "Driver/ClangFiles.h"

#include "Support/Installation.h"

#include "clang/Options/OptionUtils.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace kernelc {

static std::string ownResourceFolder() { return installedPath("lib/kernelc/clang"); }

bool isSelfContained() { return sys::fs::is_directory(ownResourceFolder()); }

std::string clangPath() { return isSelfContained() ? executablePath() : KERNELC_CLANG_PATH; }

std::string clangResourceFolder() {
  return isSelfContained() ? ownResourceFolder() : clang::GetResourcesPath(KERNELC_CLANG_PATH);
}

static std::string llvmLibraryFolder() {
  return (sys::path::parent_path(sys::path::parent_path(KERNELC_CLANG_PATH)) + "/lib").str();
}

bool hasLinkerPlugin() { return !isSelfContained() && sys::fs::exists(llvmLibraryFolder() + "/LLVMgold.so"); }

std::string openMpFolder() { return isSelfContained() ? installedPath("lib/kernelc") : llvmLibraryFolder(); }

} // namespace kernelc
