// The GPU's instructions that C++ cannot express. library.cpp defines them for the GPU, and the test of
// accuracy defines models of them for the host.
#pragma once

namespace kernelc::detail::math::hardware {

// Approximations to about 22 bits. They take a subnormal argument for zero, and flush a subnormal result.
float exp2(float x);
float log2(float x);
float reciprocal(float x);
float reciprocal_root(float x);

// The same to about 20 bits: they read and write only the high word.
double reciprocal(double x);
double reciprocal_root(double x);

/// Clamps to [0, 1], and makes a NaN 0. It becomes part of the instruction that computes `x`.
float saturate(float x);

// A double is a pair of registers, so these cost nothing.
unsigned high_word(double x);
unsigned low_word(double x);
double from_words(unsigned low, unsigned high);

} // namespace kernelc::detail::math::hardware
