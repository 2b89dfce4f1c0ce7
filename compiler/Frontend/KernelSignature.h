// From a kernel's declaration to its argument block, and to a function that calls it with one.
#pragma once

#include "Unit/Unit.h"

#include <optional>

namespace clang {
class CodeGenerator;
class FunctionDecl;
} // namespace clang

namespace kernelc {

class TypeDescriber;
struct AlgorithmCalls;

/// Lays out the kernel's parameters. Reports what makes the function unfit to be a kernel, and then returns
/// nothing.
/// `Calls` is null unless it is a parallel algorithm's. If those may run on the host, the problem is left in
/// `Refusal` instead.
std::optional<KernelFacts> describeKernel(const clang::FunctionDecl &Kernel, TypeDescriber &Describer,
                                          const TypeTables &Tables, const AlgorithmCalls *Calls,
                                          std::string &Refusal);

/// Defines `Facts.Body` in the generator's module. The x86 ABI splits, merges and drops parameters, so the
/// call is built from the AST's types.
void emitKernelBody(const clang::FunctionDecl &Kernel, const KernelFacts &Facts,
                    clang::CodeGenerator &Generator);

} // namespace kernelc
