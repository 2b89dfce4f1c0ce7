// The common constants of <math_constants.h>, <cuda_fp16.h> and <cuda_bf16.h>.
#pragma once

#include <kernelc/detail/cuda/float16_types.hpp>

#include <limits>
#include <numbers>

#define CUDART_INF_F std::numeric_limits<float>::infinity()
#define CUDART_NAN_F std::numeric_limits<float>::quiet_NaN()
#define CUDART_MIN_DENORM_F std::numeric_limits<float>::denorm_min()
#define CUDART_ZERO_F 0.0F
#define CUDART_NEG_ZERO_F (-0.0F)
#define CUDART_ONE_F 1.0F
#define CUDART_THIRD_F (1.0F / 3)
#define CUDART_SQRT_TWO_F std::numbers::sqrt2_v<float>
#define CUDART_SQRT_HALF_F (std::numbers::sqrt2_v<float> / 2)
#define CUDART_PI_F std::numbers::pi_v<float>
#define CUDART_PIO2_F (std::numbers::pi_v<float> / 2)
#define CUDART_PIO4_F (std::numbers::pi_v<float> / 4)
#define CUDART_2_OVER_PI_F (2 * std::numbers::inv_pi_v<float>)
#define CUDART_L2E_F std::numbers::log2e_v<float>
#define CUDART_LGE_F std::numbers::log10e_v<float>
#define CUDART_LN2_F std::numbers::ln2_v<float>
#define CUDART_LNT_F std::numbers::ln10_v<float>
#define CUDART_MAX_NORMAL_F std::numeric_limits<float>::max()
#define CUDART_NORM_HUGE_F CUDART_MAX_NORMAL_F
#define CUDART_3PIO4_F static_cast<float>(CUDART_3PIO4)
#define CUDART_SQRT_2_OVER_PI_F static_cast<float>(CUDART_SQRT_2OPI)
#define CUDART_L2T_F static_cast<float>(CUDART_L2T)
#define CUDART_LG2_F static_cast<float>(CUDART_LG2)
#define CUDART_LNPI_F static_cast<float>(CUDART_LNPI)

#define CUDART_INF std::numeric_limits<double>::infinity()
#define CUDART_NAN std::numeric_limits<double>::quiet_NaN()
#define CUDART_MIN_DENORM std::numeric_limits<double>::denorm_min()
#define CUDART_ZERO 0.0
#define CUDART_NEG_ZERO (-0.0)
#define CUDART_ONE 1.0
#define CUDART_THIRD (1.0 / 3)
#define CUDART_SQRT_TWO std::numbers::sqrt2_v<double>
#define CUDART_SQRT_HALF (std::numbers::sqrt2_v<double> / 2)
#define CUDART_PI std::numbers::pi_v<double>
#define CUDART_PIO2 (std::numbers::pi_v<double> / 2)
#define CUDART_PIO4 (std::numbers::pi_v<double> / 4)
#define CUDART_2_OVER_PI (2 * std::numbers::inv_pi_v<double>)
#define CUDART_L2E std::numbers::log2e_v<double>
#define CUDART_LGE std::numbers::log10e_v<double>
#define CUDART_LN2 std::numbers::ln2_v<double>
#define CUDART_LNT std::numbers::ln10_v<double>
#define CUDART_TWOTHIRD (2.0 / 3)
#define CUDART_3PIO4 2.356194490192345
#define CUDART_SQRT_2PI 2.5066282746310007
#define CUDART_SQRT_PIO2 1.2533141373155003
#define CUDART_SQRT_2OPI 0.7978845608028654
#define CUDART_L2T 3.321928094887362
#define CUDART_LG2 0.3010299956639812
#define CUDART_LNPI 1.1447298858494002

#define CUDART_INF_FP16 std::numeric_limits<__half>::infinity()
#define CUDART_NAN_FP16 __half::from_bits(0x7fff)
#define CUDART_MIN_DENORM_FP16 std::numeric_limits<__half>::denorm_min()
#define CUDART_MAX_NORMAL_FP16 std::numeric_limits<__half>::max()
#define CUDART_ZERO_FP16 __half(0.0F)
#define CUDART_NEG_ZERO_FP16 __half(-0.0F)
#define CUDART_ONE_FP16 __half(1.0F)

#define CUDART_INF_BF16 std::numeric_limits<__nv_bfloat16>::infinity()
#define CUDART_NAN_BF16 __nv_bfloat16::from_bits(0x7fff)
#define CUDART_MIN_DENORM_BF16 std::numeric_limits<__nv_bfloat16>::denorm_min()
#define CUDART_MAX_NORMAL_BF16 std::numeric_limits<__nv_bfloat16>::max()
#define CUDART_ZERO_BF16 __nv_bfloat16(0.0F)
#define CUDART_NEG_ZERO_BF16 __nv_bfloat16(-0.0F)
#define CUDART_ONE_BF16 __nv_bfloat16(1.0F)
