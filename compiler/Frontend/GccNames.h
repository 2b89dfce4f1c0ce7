#pragma once

#include <set>
#include <string>

namespace clang {
class FunctionDecl;
}

namespace kernelc {

/// The symbols by which some version of g++ may call this specialisation of a template. For most functions
/// there is only one, which is also Clang's.
std::set<std::string> gccNamesOf(const clang::FunctionDecl &Function);

} // namespace kernelc
