// Running totals for the process.
#pragma once

#include <cstdint>

namespace kernelc {

struct statistics {
  std::uint64_t bytes_to_device = 0;
  std::uint64_t bytes_from_device = 0;
  std::uint64_t transfers = 0; ///< Copies between host and device, however many chunks each took.
  std::uint64_t launches = 0;
};

statistics stats() noexcept;

} // namespace kernelc
