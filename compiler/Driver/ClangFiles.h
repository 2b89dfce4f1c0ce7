// Where Clang's own files are. A self-contained kernelc brings them; any other uses those of the Clang that
// it was built with.
#pragma once

#include <string>

namespace kernelc {

/// The same for every build of LLVM, so that their objects link, and no vendor's configuration file applies.
constexpr const char *HostTriple = "x86_64-pc-linux-gnu";

bool isSelfContained();

/// The program that Clang's driver takes itself to be. It looks for tools next to it.
std::string clangPath();

/// Holds the builtin headers and the sanitizers' runtimes.
std::string clangResourceFolder();

/// Whether there is the plug-in with which the system's linker reads bitcode. conda-forge's LLVM has none.
bool hasLinkerPlugin();

/// Holds LLVM's OpenMP runtime, if that is installed.
std::string openMpFolder();

} // namespace kernelc
