#pragma once

#include "Support/Options.h"

#include "llvm/ADT/ArrayRef.h"

namespace kernelc {

enum class LinkResult : std::uint8_t { Failed, NothingToDo, Written };

/// Finishes the kernels in `Inputs` that need other files, and writes an object that registers them. If there
/// are none, it writes an empty object if `AlwaysWrites`. Prints its own errors.
LinkResult runDeviceLink(llvm::ArrayRef<std::string> Inputs, llvm::StringRef OutputPath, const Options &Opts,
                         bool AlwaysWrites);

} // namespace kernelc
