// What kernelc adds to a file's host code.
#pragma once

#include "format/types.hpp"

#include <map>
#include <set>
#include <string>
#include <vector>

namespace llvm {
class Module;
}

namespace kernelc {

struct HostAdditions {
  struct Kernel {
    std::string Symbol;
    std::string Name;
  };
  std::vector<Kernel> Kernels;
  std::map<detail::format::symbol_key, std::string> Symbols; ///< Those that the host code lacks are left out.
  std::map<std::string, detail::format::constant_extent> Constants; ///< By symbol.
  std::map<std::string, std::set<std::string>> OtherNames;          ///< By symbol: what g++ may call it.
  /// The symbols of `threadIdx`, `extern __shared__` arrays and the like, and whether each is shared memory.
  std::map<std::string, bool> DeviceVariables;
  std::string Unit;         ///< Empty if no device link can follow.
  std::string Registration; ///< Bitcode of the embedded module and the CPU entries, if there is a module.
  std::string LinkMarker;   ///< Set if the kernels are left to the device link.
};

/// `Host` must not have been optimised yet.
void addToHost(const HostAdditions &Additions, llvm::Module &Host);

} // namespace kernelc
