// What NVIDIA's driver says about the machine that the compiler runs on.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace kernelc {

struct InstalledGpu {
  std::string Name;
  unsigned Architecture; ///< 90 for sm_90.
};

struct CudaDriver {
  int Version = 0;    ///< 12040 for CUDA 12.4.
  int StartError = 0; ///< Having no GPU is not one.
  std::vector<InstalledGpu> Gpus;
};

/// Nothing if no driver is installed.
std::optional<CudaDriver> queryCudaDriver();

} // namespace kernelc
