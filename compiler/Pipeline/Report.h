#pragma once

#include "format/module.hpp"

#include "Support/Options.h"

#include "llvm/Support/raw_ostream.h"

namespace kernelc {

/// Prints for each kernel how its arguments travel and what it uses; registers too where ptxas is found.
void printReport(const detail::format::module &Module, const std::vector<Architecture> &Targets,
                 llvm::raw_ostream &Out);

} // namespace kernelc
