#pragma once

#include <kernelc/kernelc.hpp>

#include <vector>

int mass();
int spring_force();
KERNELC_KERNEL void forces(std::vector<int>& out);
