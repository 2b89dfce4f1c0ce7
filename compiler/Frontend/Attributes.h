// kernelc's attributes. Each is checked where it is written and then kept as an annotation, which template
// instantiation and precompiled headers carry along.
#pragma once

#include <cstdint>

namespace clang {
class AnnotateAttr;
class Decl;
} // namespace clang

namespace kernelc {

/// `Algorithm` and `Special` are no attributes for users: the headers write their annotations themselves.
/// `Special` marks `threadIdx` and its kin.
enum class Mark : std::uint8_t { Kernel, Shared, HostOnly, LaunchBounds, Algorithm, Special };

/// Makes Clang's parser know the attributes.
void registerAttributes();

const clang::AnnotateAttr *findMark(const clang::Decl &D, Mark Which);

} // namespace kernelc
