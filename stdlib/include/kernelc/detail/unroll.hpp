// Unrolling, in headers that g++ also reads.
#pragma once

#ifdef __clang__
#define KERNELC_DETAIL_UNROLL _Pragma("unroll")
#define KERNELC_DETAIL_UNROLL_BY_4 _Pragma("unroll 4")
#define KERNELC_DETAIL_UNROLL_BY_8 _Pragma("unroll 8")
#define KERNELC_DETAIL_NO_UNROLL _Pragma("nounroll")
#else
#define KERNELC_DETAIL_UNROLL
#define KERNELC_DETAIL_UNROLL_BY_4
#define KERNELC_DETAIL_UNROLL_BY_8
#define KERNELC_DETAIL_NO_UNROLL
#endif
