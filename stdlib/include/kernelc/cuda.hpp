// CUDA's spellings: device code that was written for nvcc builds unchanged after this header. Include it
// first. Other compilers get the qualifiers and the types, so that they can declare such kernels and launch
// them.
#pragma once

#if defined(__VECTOR_TYPES_H__) || defined(__CUDA__) || defined(__NVCC__)
// clang-format off
#error "<kernelc/cuda.hpp> takes the place of the CUDA toolkit's headers: include it before them, and call the CUDA runtime from another file"
// clang-format on
#else

#include <kernelc/detail/cuda/float16_types.hpp>
#include <kernelc/detail/cuda/qualifiers.hpp>
#include <kernelc/detail/cuda/vector_types.hpp>
#include <kernelc/kernelc.hpp>

#ifdef __clang__
// nvcc's programs use these without including them. <math.h> and <stdlib.h> bring the overloads for `float`.
#include <assert.h>
#include <float.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// Under nvcc's default, C++17, <math.h> has no `lerp`, and many programs define their own. So its line `using
// std::lerp` is made to repeat another.
#include <cmath>
#pragma push_macro("lerp")
#undef lerp
#define lerp abs
#include <math.h>
#pragma pop_macro("lerp")

#include <kernelc/detail/cuda/asm.hpp>
#include <kernelc/detail/cuda/atomics.hpp>
#include <kernelc/detail/cuda/constants.hpp>
#include <kernelc/detail/cuda/cooperative_groups.hpp>
#include <kernelc/detail/cuda/fast_math.hpp>
#include <kernelc/detail/cuda/float16.hpp>
#include <kernelc/detail/cuda/integers.hpp>
#include <kernelc/detail/cuda/math.hpp>
#include <kernelc/detail/cuda/memory.hpp>
#include <kernelc/detail/cuda/ordered_atomics.hpp>
#include <kernelc/detail/cuda/packed_integers.hpp>
#include <kernelc/detail/cuda/rounded.hpp>
#include <kernelc/detail/cuda/threads.hpp>
#endif

// Last, so that the headers above are read as in any other file.
#ifdef __KERNELC__
#include <kernelc/detail/cuda/dialect.hpp>
#endif

#endif
