// libstdc++'s <numeric> includes this to declare its overloads with a policy. Under --stdpar it gets
// kernelc's.
#pragma once

#include <kernelc/detail/algorithms/declarations.hpp>
