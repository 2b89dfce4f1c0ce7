// NVIDIA GPUs, through the driver's interface.
#pragma once

#include "cuda/driver.hpp"
#include "device/backend.hpp"

namespace kernelc::detail::cuda {

/// For the GPU at `index`, in the application's context if one is `supplied`, or else in the primary one.
std::unique_ptr<backend> make_backend(int index, std::size_t table_position, handle supplied);

struct context_info {
  int index;
  bool is_primary;
};
context_info describe_context(handle supplied);

} // namespace kernelc::detail::cuda
