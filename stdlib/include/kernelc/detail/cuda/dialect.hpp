// What makes the rest of a file CUDA's: the macros that nvcc predefines, PTX in `asm`, and nvcc's leniency.
#pragma once

// From here on, `#include <cuda_runtime.h>` and the like add nothing, and `__noinline__` is a keyword.
#pragma kernelc_cuda

#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 13
#define __CUDACC_VER_MINOR__ 0
#define __CUDACC_VER_BUILD__ 0
#define CUDA_VERSION 13000
#define CUDART_VERSION 13000

// Of the oldest GPU that the file is compiled for. The host and the CPU device see it too.
#define __CUDA_ARCH__ __KERNELC_ARCH__
#if __KERNELC_ARCH__ == 900 && __KERNELC_ARCH_IS_EXACT__
#define __CUDA_ARCH_FEAT_SM90_ALL 1
#endif

// Eigen would otherwise lay out its types differently from the program's other files.
#ifndef EIGEN_NO_CUDA
#define EIGEN_NO_CUDA
#endif

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wkeyword-macro"
#define asm _Pragma("kernelc_asm")
#define __asm _Pragma("kernelc_asm")
#define __asm__ _Pragma("kernelc_asm")
#pragma clang diagnostic pop

// Clang makes errors of these, and nvcc does not.
#pragma clang diagnostic ignored "-Wregister"
#pragma clang diagnostic ignored "-Wc++11-narrowing"
