#pragma once

#include <kernelc/kernelc.hpp>

#include <cstddef>
#include <span>

inline constexpr double diffusion = 0.2;

/// One explicit step. The outermost rows and columns are only read.
KERNELC_KERNEL void diffuse(std::span<const double> now, std::span<double> next, std::size_t width);
