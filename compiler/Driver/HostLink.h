// What kernelc adds to the command with which Clang's driver would link.
#pragma once

#include "Support/Options.h"

namespace clang::driver {
class Command;
class Compilation;
} // namespace clang::driver

namespace kernelc {

/// The objects and static libraries on a link line, but for the system's.
std::vector<std::string> findLinkInputs(const clang::driver::Compilation &C,
                                        const clang::driver::Command &Link);

/// Runs the device link, and adds its object and the runtime after the user's inputs. Returns success.
bool prepareLink(clang::driver::Compilation &C, clang::driver::Command &Link, const Options &Opts);

/// Why this link cannot take --track-memory; or nothing.
std::string findTrackingProblem(const clang::driver::Compilation &C);

} // namespace kernelc
