#pragma once

#include "Unit/Unit.h"

#include "llvm/Support/raw_ostream.h"

namespace kernelc {

/// Prints, as C++, the traits of the kernels' parameters and of the classes that those reach.
void printTraits(const UnitFacts &Facts, llvm::raw_ostream &Out);

/// A few words on how a value of this type travels.
std::string describeTravel(const TypeTables &Tables, format::type_id Type);

} // namespace kernelc
