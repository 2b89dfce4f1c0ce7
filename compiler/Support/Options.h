// The options that kernelc adds to clang++'s.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kernelc {

struct Architecture {
  std::string Name; ///< "sm_90a"
  unsigned Number = 0;
  bool IsExact = false;
  unsigned PtxVersion = 0; ///< 78 for PTX ISA 7.8.
};

constexpr llvm::StringLiteral DefaultArchitecture = "sm_75";
constexpr llvm::StringLiteral WarpgroupArchitecture = "sm_90a";

enum class Output : std::uint8_t { Object, Ptx, Llvm, Traits };

/// What will see a file's unit after it is compiled.
enum class LinkPlan : std::uint8_t {
  Unknown, ///< Perhaps a device link, perhaps another compiler's plain link.
  Certain, ///< A device link.
  Never,   ///< Nothing: the file is the whole program.
};

/// For those who work on the compiler: what to do with the passes of the device pipeline.
struct PassOptions {
  bool Time = false;
  std::vector<std::string> PrintAfter;
  std::vector<std::string> Disabled;
};

struct Options {
  std::vector<Architecture> Architectures; ///< Oldest first. Empty if none was asked for.
  Output Emit = Output::Object;
  LinkPlan Link = LinkPlan::Unknown;
  bool Check = false;
  bool Report = false;
  bool Cubin = false;
  bool EmulateGpu = false;
  bool SharedRuntime = false;
  bool Stdpar = false;
  bool TrackMemory = false;
  bool IsUntrackedProgram = false;    ///< This file is a whole program, and is linked without --track-memory.
  bool ContractionIsExplicit = false; ///< The user gave -ffp-contract= or -ffp-model=.
  PassOptions Passes;
};

/// Parses a comma-separated list such as "sm_80,sm_90".
llvm::Expected<std::vector<Architecture>> parseArchitectures(llvm::StringRef List);

/// Moves kernelc's own options out of `Arguments`.
llvm::Expected<Options> takeOptions(std::vector<std::string> &Arguments);

/// The arguments from which `takeOptions` recovers `Opts`.
std::vector<std::string> spellOptions(const Options &Opts);

/// The list that `parseArchitectures` reads.
std::string spellArchitectures(const std::vector<Architecture> &Architectures);

} // namespace kernelc
