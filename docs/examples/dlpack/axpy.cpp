// A kernel library that works in place on any DLPack tensor: kernelc -shared -fPIC axpy.cpp -o libaxpy.so
#include <kernelc/device.hpp>
#include <kernelc/kernelc.hpp>

#include <dlpack/dlpack.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>
#include <stdexcept>
#include <string>

namespace gpu = kernelc;

namespace {

[[kernel]] void axpy_kernel(float a, std::span<const float> x, std::span<float> y) {
  if (const std::size_t i = gpu::global_id(); i < y.size())
    y[i] += a * x[i];
}

std::span<float> elements(const DLTensor& tensor) {
  if (tensor.dtype.code != kDLFloat || tensor.dtype.bits != 32 || tensor.dtype.lanes != 1)
    throw std::invalid_argument("a tensor is not float32");
  std::int64_t count = 1;
  bool is_contiguous = true;
  for (int axis = tensor.ndim; axis-- > 0; count *= tensor.shape[axis])
    if (tensor.strides != nullptr && tensor.shape[axis] > 1 && tensor.strides[axis] != count)
      is_contiguous = false;
  if (count != 0 && !is_contiguous)
    throw std::invalid_argument("a tensor is not contiguous");
  return {reinterpret_cast<float*>(static_cast<char*>(tensor.data) + tensor.byte_offset),
          static_cast<std::size_t>(count)};
}

constexpr int host = -1;

int gpu_of(const DLTensor& tensor) {
  if (tensor.device.device_type == kDLCPU || tensor.device.device_type == kDLCUDAHost)
    return host;
  if (tensor.device.device_type != kDLCUDA)
    throw std::invalid_argument("a tensor is neither in host memory nor on a CUDA device");
  return tensor.device.device_id;
}

void run(float a, const DLTensor& x, const DLTensor& y, void* stream) {
  const std::span<float> in = elements(x);
  const std::span<float> out = elements(y);
  if (in.size() != out.size())
    throw std::invalid_argument("the tensors differ in size");
  const int index = gpu_of(y);
  if (gpu_of(x) != index)
    throw std::invalid_argument("the tensors are on different devices");
  if (index == host) {
    gpu::launch(axpy_kernel, gpu::cover(out.size()), a, in, out);
  } else {
    const gpu::device_scope theirs(index);
    gpu::launch_async(gpu::stream::wrap(stream), axpy_kernel, gpu::cover(out.size()), a, in, out);
  }
}

} // namespace

/// y += a * x. Returns null, or the text of an error.
extern "C" const char* axpy(float a, const DLTensor* x, const DLTensor* y, void* stream) {
  static thread_local std::string message;
  try {
    run(a, *x, *y, stream);
    return nullptr;
  } catch (const std::exception& cause) {
    message = cause.what();
    return message.c_str();
  }
}

extern "C" std::uint64_t axpy_transfers() { return gpu::stats().transfers; }
