#pragma once

#include <kernelc/kernelc.hpp>

#include <span>

KERNELC_KERNEL void fill_ramp(std::span<float> x, float step);
KERNELC_KERNEL void clamp_below(float* x, int count, float floor);
