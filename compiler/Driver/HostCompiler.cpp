// Left to itself, Clang takes the newest GCC under /usr. That misses the g++ of a conda environment or a
// module, and on Ubuntu it is often a GCC that has no C++ headers. So g++ is asked how it would link, which
// shows its installation, its sysroot and where its programs find their libraries.
#include "Driver/HostCompiler.h"

#include "Support/DiagnosticTable.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/StringSaver.h"

#include <unistd.h>

using namespace llvm;

namespace kernelc {
namespace {

constexpr StringLiteral SystemLoader = "/lib64/ld-linux-x86-64.so.2";

/// The command with which `Compiler` would link a program; empty if it shows none.
std::string askForLinkCommand(StringRef Compiler) {
  SmallString<128> Log;
  if (sys::fs::createTemporaryFile("kernelc", "log", Log))
    return "";
  const FileRemover Remover(Log);
  // The compiler may be kernelc under another name, which must not ask in its turn.
  const std::string Unasked = (HostCompilerVariable + "=").str();
  std::vector<StringRef> Environment = {Unasked};
  for (char **Entry = environ; *Entry; ++Entry)
    if (!StringRef(*Entry).starts_with(Unasked))
      Environment.emplace_back(*Entry);
  sys::ExecuteAndWait(Compiler, {Compiler, "-###", "/dev/null"}, Environment, {"", "", Log.str()});
  const auto Text = MemoryBuffer::getFile(Log);
  if (!Text)
    return "";
  for (const StringRef Line : split((*Text)->getBuffer(), '\n'))
    if (Line.starts_with(' ') && Line.contains("/crtbegin"))
      return Line.str();
  return "";
}

std::string realPath(StringRef Path) {
  SmallString<128> Real;
  return (sys::fs::real_path(Path, Real) ? Path : Real.str()).str();
}

std::optional<HostCompiler> ask(StringRef Name) {
  const ErrorOr<std::string> Path = sys::findProgramByName(Name);
  if (!Path)
    return std::nullopt;
  BumpPtrAllocator Storage;
  StringSaver Saver(Storage);
  SmallVector<const char *> Words;
  cl::TokenizeGNUCommandLine(askForLinkCommand(*Path), Saver, Words);

  HostCompiler Host{*Path, "", {}};
  for (auto [Index, Text] : enumerate(Words)) {
    StringRef Word = Text;
    const StringRef Before = Index ? Words[Index - 1] : "";
    if (Before == "-rpath" || Before == "-rpath-link" ||
        (Before == "-dynamic-linker" && Word != SystemLoader))
      append_values(Host.ClangOptions, "-Xlinker", Before.str(), "-Xlinker", Word.str());
    else if (Word == "-disable-new-dtags" || Word == "--disable-new-dtags")
      append_values(Host.ClangOptions, "-Xlinker", Word.str());
    else if (Word.consume_front("--sysroot="))
      Host.ClangOptions.push_back("--sysroot=" + realPath(Word));
    else if (sys::path::filename(Word).starts_with("crtbegin"))
      Host.Installation = realPath(sys::path::parent_path(Word));
  }
  if (Host.Installation.empty())
    return std::nullopt;
  Host.ClangOptions.push_back("--gcc-install-dir=" + Host.Installation);
  return Host;
}

} // namespace

Expected<std::optional<HostCompiler>> findHostCompiler(StringRef Usual) {
  const std::optional<std::string> Named = sys::Process::GetEnv(HostCompilerVariable);
  if (!Named)
    return ask(Usual);
  if (Named->empty())
    return std::nullopt;
  if (std::optional<HostCompiler> Host = ask(*Named))
    return Host;
  return createStringError(diag::BadHostCompiler(*Named));
}

unsigned gccVersionOf(StringRef Installation) {
  StringRef Name = sys::path::filename(Installation.rtrim('/'));
  unsigned Major = 0;
  return Name.consumeInteger(10, Major) ? 0 : Major;
}

} // namespace kernelc
