// kernelc's own <cmath> for GPUs. It includes no system header, since it is compiled for the GPU alone.
#pragma once

#include "bessel.hpp"
#include "error_function.hpp"
#include "exponential.hpp"
#include "gamma.hpp"
#include "hyperbolic.hpp"
#include "inverse_trigonometric.hpp"
#include "logarithm.hpp"
#include "power.hpp"
#include "remainder.hpp"
#include "representation.hpp"
#include "trigonometric.hpp"
