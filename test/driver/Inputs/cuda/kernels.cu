#include <cuda_runtime.h>

__global__ void count(unsigned* total) { atomicAdd(total, threadIdx.x); }
