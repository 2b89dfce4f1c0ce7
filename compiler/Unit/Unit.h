// A unit is all that the device pipeline knows about a source file: its unoptimised device IR, and the facts
// that only the AST held. Objects carry their unit to the device link.
#pragma once

#include "Support/Diagnostic.h"
#include "format/module.hpp"

#include "llvm/ADT/StringRef.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

namespace kernelc {

namespace format = detail::format;

// Attributes that the front end puts on functions and variables.
inline constexpr llvm::StringLiteral SystemAttribute = "kernelc-system"; ///< Declared in a system header.
inline constexpr llvm::StringLiteral SharedAttribute = "kernelc-shared";
inline constexpr llvm::StringLiteral InlinePtxAttribute = "kernelc-ptx";
/// On the body of a kernel that runs a loop's iterations, with no promise of which share a block or a warp.
inline constexpr llvm::StringLiteral LoopAttribute = "kernelc-loop";
/// On the body of a kernel that was compiled with --check.
inline constexpr llvm::StringLiteral CheckedAttribute = "kernelc-checked";
/// On a function that calls through a function pointer, itself or in its callees. `direct-calls` adds it.
inline constexpr llvm::StringLiteral PointerCallAttribute = "kernelc-pointer-call";
/// On the resolver that Clang writes for a function with versions for several processors.
inline constexpr llvm::StringLiteral VersionResolverAttribute = "kernelc-version-resolver";

/// `void (const char *Text)`: an error if a kernel still reaches it after optimisation. A newline in the text
/// separates the error from its remedy.
inline constexpr llvm::StringLiteral UnsupportedMarker = "__kernelc_unsupported";

/// The identity of a `refused` type that the program may hold, as long as no launch meets it.
inline constexpr llvm::StringLiteral RefusedAtLaunch = "refused at launch";

/// The identity of an `erased` type, and of each table of what it may hold, starts with this.
inline constexpr llvm::StringLiteral ErasedPrefix = "held by ";

inline constexpr llvm::StringLiteral UnitSection = ".kernelc.unit";

/// The struct in which a kernel gets its arguments. The front end lays out the declared parameters, and the
/// pass `globals` appends the rest.
struct ArgumentBlock {
  std::vector<format::parameter> Parameters;
  std::uint32_t Size = 0;
  std::uint32_t Align = 8;
  std::uint32_t FailureOffset = format::no_offset;
  std::uint32_t HeapOffset = format::no_offset;
  std::uint32_t StackOffset = format::no_offset;
  std::uint32_t IdentityOffset = format::no_offset;
};

struct KernelFacts {
  std::string Name;           ///< As in the source.
  std::string Signature;      ///< The identity of its function type.
  format::symbol_key Key = 0; ///< Of its host function.
  std::string Body;           ///< The function `void (ptr ArgumentBlock)` that runs one thread.
  Location Where;
  unsigned MaxThreads = 0; ///< Its launch bounds, or zero.
  unsigned MinBlocks = 0;
  ArgumentBlock Arguments;
  std::vector<Location> Calls; ///< For a kernel of a parallel algorithm, the user's calls of that.
  bool MayRunOnHost = false;   ///< Those calls can do without it, so a problem in it is only a warning.
};

struct VariableFacts {
  std::string Name;
  format::type_id Reference = format::no_type; ///< The type of a reference to it.
  std::string Guard;                           ///< The symbol of its guard, if it has one.
  std::vector<std::string> Pointees;           ///< The variables that its initialiser points into.
};

struct ClassFacts {
  format::dynamic_class Record;
  std::vector<std::string> Bases; ///< The identities of the class and all its bases.
};

struct TypeTables {
  std::vector<format::type> Types;
  /// For each type, what names it across files: the mangled name of a dynamic class or a function type.
  std::vector<std::string> Identities;
  std::map<std::string, ClassFacts> Classes; ///< By vtable symbol.
  std::vector<format::anchor> Anchors;
};

/// How the file was compiled, for code that the device link generates on its behalf.
struct BuildFacts {
  std::string Architectures;
  bool HasDebugInfo = false;
  bool IsOptimized = false;
  bool SanitizesAddresses = false;
  bool SanitizesThreads = false;
  bool EmbedsCubin = false;
  bool IncludesDefaultTarget = false; ///< In a device link: some part named no target. It is not stored.
  bool EmulatesGpu = false;

  /// Whether the CPU device gets code that a debugger can follow, rather than optimised code.
  bool wantsDebuggableCode() const { return HasDebugInfo && !IsOptimized; }
};

struct UnitFacts {
  std::string Id; ///< Makes the names of the file's internal symbols unique in a program.
  std::string Source;
  BuildFacts Build;
  bool WantsLink = false; ///< Its kernels are unfinished, or may meet types or functions of other files.
  TypeTables Tables;
  std::vector<KernelFacts> Kernels;
  std::map<std::string, VariableFacts> Variables; ///< By symbol.
  /// The functions that a pointer in an argument could name: the identity of each one's type, by symbol.
  std::map<std::string, std::string> Signatures;
  std::set<std::string> SystemFiles;
};

struct Unit {
  UnitFacts Facts;
  std::unique_ptr<llvm::Module> IR;
};

/// A unit as an object holds it; the IR is read only if a link needs it.
struct StoredUnit {
  UnitFacts Facts;
  llvm::StringRef Bitcode; ///< For `loadCode`.
  std::uint64_t Version = 0;
};

bool isVTableSymbol(llvm::StringRef Symbol);
format::symbol_key symbolKey(llvm::StringRef Symbol);

/// The symbol that a device link defines once it has finished the unit's kernels.
std::string linkMarker(const UnitFacts &Facts);

std::string writeBitcode(const llvm::Module &M);
std::string writeUnit(const UnitFacts &Facts, llvm::StringRef Bitcode);

/// Reads the units of one section; a relocatable link leaves several there.
llvm::Expected<std::vector<StoredUnit>> readUnits(llvm::StringRef Section);

} // namespace kernelc
