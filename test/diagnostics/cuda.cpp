// RUN: %kernelc -c %s -o %t.o -Xclang -verify
#include <kernelc/cuda.hpp>

struct holder {
  __shared__ int member; // expected-error {{__shared__ applies only to a variable of a function or of a namespace}}
};

__device__ void operands(int x, long wide) {
  // expected-error@+2 {{"=m" is not a constraint that this operand of a PTX statement can have}}
  // expected-note@+1 {{inputs take h, r, l, f, d or n; outputs take = or + before h, r, l, f or d}}
  asm("mov.u32 %0, 1;" : "=m"(x));
  // expected-error@+1 {{an operand of an asm statement must have the form "constraint"(expression)}}
  asm("mov.u32 %[to], 1;" : [to] "=r"(x));
  // expected-error@*:* {{the size of this asm operand does not match its constraint}}
  // expected-note@*:* {{in instantiation of}}
  // expected-note@*:* {{evaluates to}}
  // expected-note@+1 {{in instantiation of}}
  asm("mov.u32 %0, 1;" : "=r"(wide));
}

__host__ __device__ int side() {
// expected-warning@+2 {{host code also sees __CUDA_ARCH__ defined here, because kernelc reads a file only once}}
// expected-note@+1 {{where the host needs other code than a GPU, write 'if (kernelc::on_gpu())'; -Wno-cuda-compat turns this warning off}}
#if __CUDA_ARCH__ >= 700
  return 1;
#endif
}

// expected-warning@+2 {{host code also sees}}
// expected-note@+1 {{where the host needs}}
#ifndef __CUDA_ARCH__
#endif

// Neither of these concerns the host.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600
#endif
__device__ int device_only() {
#ifdef __CUDA_ARCH__
  return 1;
#endif
}

// What is missing is named.
__global__ void __cluster_dims__(2) clustered() {} // expected-error {{no clusters of blocks, and so no __cluster_dims__}}

template <class T>
int operator<<(holder, T);

void host_side(float *p) {
  operator<<<int>(holder{}, 1);
  // expected-error@+3 {{kernelc has no <<<...>>> launches}}
  // expected-note@+2 {{write kernelc::launch(kernel, config, arguments...), where the config holds the grid and the block}}
  // expected-error@+1 3 {{expected expression}}
  clustered<<<1, 1>>>();
  cudaFree(p); // expected-error {{undeclared identifier 'cudaFree'}}
}
