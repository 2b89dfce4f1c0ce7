// An iterator does not know where its container ends, but a call mostly shows the container:
//
//     std::copy(kernelc::par, a.begin(), a.end(), b.begin() + 1);
//
// The last parameter of each algorithm describes the call, and has a default. This rewrites that argument to
// `with_bounds(b, with_bounds(a, default))`, so that the runtime can refuse a range that leaves its
// container.
//
// A function that takes an element's address may reach the element's neighbours, as `(&x)[1]` does. Such a
// call also gets `with_neighbours(...)`, so that the whole container travels.
#pragma once

namespace clang {
class Decl;
class Sema;
} // namespace clang

namespace kernelc {

/// Rewrites the calls in `Parsed`, for which no code has been generated yet. A pointer from `data()` may be
/// meant to reach past the last element, into reserved storage, so it counts only if `IsStrict`.
void passIteratorBounds(clang::Sema &S, clang::Decl &Parsed, bool IsStrict);

} // namespace kernelc
