// A file that sorts a host vector on the GPU, for timing the compilers. nvcc builds it with Thrust.
#include <vector>

#ifdef __CUDACC__
#include <thrust/device_vector.h>
#include <thrust/sort.h>

void sort_numbers(std::vector<int>& numbers) {
  thrust::device_vector<int> on_device(numbers.begin(), numbers.end());
  thrust::sort(on_device.begin(), on_device.end());
  thrust::copy(on_device.begin(), on_device.end(), numbers.begin());
}
#else
#include <kernelc/algorithm.hpp>

void sort_numbers(std::vector<int>& numbers) { std::sort(kernelc::par, numbers.begin(), numbers.end()); }
#endif
