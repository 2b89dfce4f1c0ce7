// Which raw pointer members a kernel's source names. One that it never names can be copied with its object,
// but not followed, even where the access analysis loses track. The front end notes the names on each
// function.
#pragma once

#include "format/module.hpp"

#include "llvm/IR/Function.h"

#include <set>

namespace kernelc {

/// Stands for all names, in a function that can get at a member without one.
inline constexpr llvm::StringLiteral AnyMember = "*";

/// The body of a kernel needs this call even for no names, since code from earlier releases has no notes.
void noteNamedMembers(llvm::Function &F, const std::set<llvm::StringRef> &Names);

/// Adds to a kernel's note those of all that it calls, before inlining loses them. Calls must be direct.
void gatherNamedMembers(llvm::Function &Body);

void readNamedMembers(const llvm::Function &Body, detail::format::pointer_uses &Uses);

} // namespace kernelc
