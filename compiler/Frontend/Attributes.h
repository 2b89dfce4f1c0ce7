// kernelc's attributes. Each is checked where it is written and then kept as an annotation, which template
// instantiation and precompiled headers carry along.
#pragma once

#include <cstdint>

namespace clang {
class AnnotateAttr;
class Decl;
} // namespace clang

namespace kernelc {

/// `Algorithm` is no attribute for users: the headers write its annotation themselves.
enum class Mark : std::uint8_t { Kernel, Shared, HostOnly, LaunchBounds, Algorithm };

/// Makes Clang's parser know the attributes.
void registerAttributes();

const clang::AnnotateAttr *findMark(const clang::Decl &D, Mark Which);

} // namespace kernelc
