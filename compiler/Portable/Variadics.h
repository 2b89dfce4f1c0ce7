#pragma once

#include "llvm/ADT/StringRef.h"

namespace llvm {
class Module;
} // namespace llvm

namespace kernelc {

/// The front end puts this on a function that takes an object of a class from a `va_list`.
inline constexpr llvm::StringLiteral ClassFromListAttribute = "kernelc-class-from-list";

/// Gives each defined variadic function a last parameter that points to its extra arguments. Runs on
/// unoptimised x86-64 IR whose calls are all direct.
void lowerVariadics(llvm::Module &M);

} // namespace kernelc
