#include "Driver/SystemOptions.h"

#include "Driver/HostCompiler.h"
#include "Support/DiagnosticTable.h"

#include "clang/Options/Options.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
namespace options = clang::options;

namespace kernelc {

constexpr unsigned OldestGcc = 11;

static bool choosesGcc(const opt::ArgList &Given) {
  const StringRef Sysroot = Given.getLastArgValue(options::OPT__sysroot_EQ);
  return Given.hasArg(options::OPT_gcc_install_dir_EQ, options::OPT_gcc_toolchain, options::OPT_gcc_triple_EQ,
                      options::OPT_target) ||
         (!Sysroot.empty() && sys::fs::is_directory(Sysroot + "/usr/lib/gcc"));
}

Expected<std::vector<std::string>> chooseSystem(const opt::ArgList &Given, StringRef Compiler) {
  if (Given.getLastArgValue(options::OPT_stdlib_EQ) == "libc++")
    return createStringError(diag::OtherStandardLibrary());

  HostCompiler Host;
  Host.Installation = Given.getLastArgValue(options::OPT_gcc_install_dir_EQ);
  if (!choosesGcc(Given)) {
    Expected<std::optional<HostCompiler>> Found = findHostCompiler(Compiler);
    if (!Found)
      return Found.takeError();
    Host = Found->value_or(Host);
  }

  const unsigned Version = gccVersionOf(Host.Installation);
  if (Version != 0 && Version < OldestGcc)
    return createStringError(diag::OldStandardLibrary(Host.Installation));
  // Every g++ defines a constrained template under the symbol that these rules give it.
  Host.ClangOptions.emplace_back("-fclang-abi-compat=17");
  // libstdc++ 15 would turn its assertions on without -O, but device code is optimised whatever -O says.
  Host.ClangOptions.emplace_back("-D_GLIBCXX_NO_ASSERTIONS");
  return Host.ClangOptions;
}

} // namespace kernelc
