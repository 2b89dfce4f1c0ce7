// The kernel suite, written as a competent CUDA programmer would write it the first time.
#pragma once

#include "dialect.hpp"

#include <cmath>

constexpr int block_size = 256;
constexpr int tile = 32;
constexpr int bins = 256;

DEVICE_HELPER int index_x() { return block_idx().x * block_dim().x + thread_idx().x; }
DEVICE_HELPER int index_y() { return block_idx().y * block_dim().y + thread_idx().y; }
DEVICE_HELPER int stride_x() { return grid_dim().x * block_dim().x; }

struct sum_of {
  HELPER float operator()(float a, float b) const { return a + b; }
};
struct larger_of {
  HELPER float operator()(float a, float b) const { return fmaxf(a, b); }
};

/// Gives every thread of the block the result.
template <class Op>
DEVICE_HELPER float reduce_block(float value, Op op) {
  SHARED float of_warp[block_size / 32];
  for (int bits = 16; bits > 0; bits /= 2)
    value = op(value, shuffle_xor(value, bits));
  if (thread_idx().x % 32 == 0)
    of_warp[thread_idx().x / 32] = value;
  sync_threads();
  value = of_warp[0];
  for (int warp = 1; warp < block_size / 32; ++warp)
    value = op(value, of_warp[warp]);
  return value;
}

KERNEL void copy(int n, array<const float> a, array<float> out) {
  const int i = index_x();
  if (i < n)
    out[i] = a[i];
}

KERNEL void triad(int n, float scale, array<const float> a, array<const float> b, array<float> out) {
  const int i = index_x();
  if (i < n)
    out[i] = a[i] + scale * b[i];
}

KERNEL void dot(int n, array<const float> a, array<const float> b, array<float> out) {
  float sum = 0;
  for (int i = index_x(); i < n; i += stride_x())
    sum += a[i] * b[i];
  sum = reduce_block(sum, sum_of{});
  if (thread_idx().x == 0)
    atomic_add(out[0], sum);
}

KERNEL void reduction(int n, array<const float> a, array<float> out) {
  float sum = 0;
  for (int i = index_x(); i < n; i += stride_x())
    sum += a[i];
  sum = reduce_block(sum, sum_of{});
  if (thread_idx().x == 0)
    atomic_add(out[0], sum);
}

KERNEL void sgemm_naive(int n, array<const float> a, array<const float> b, array<float> out) {
  const int row = index_y(), column = index_x();
  if (row >= n || column >= n)
    return;
  float sum = 0;
  for (int k = 0; k < n; ++k)
    sum += a[row * n + k] * b[k * n + column];
  out[row * n + column] = sum;
}

/// `n` is a multiple of `tile`.
KERNEL void sgemm_tiled(int n, array<const float> a, array<const float> b, array<float> out) {
  SHARED float a_tile[tile][tile];
  SHARED float b_tile[tile][tile];
  const int x = thread_idx().x, y = thread_idx().y, row = index_y(), column = index_x();
  float sum = 0;
  for (int start = 0; start < n; start += tile) {
    a_tile[y][x] = a[row * n + start + x];
    b_tile[y][x] = b[(start + y) * n + column];
    sync_threads();
    for (int k = 0; k < tile; ++k)
      sum += a_tile[y][k] * b_tile[k][x];
    sync_threads();
  }
  out[row * n + column] = sum;
}

/// `n` is a multiple of `tile`.
KERNEL void transpose(int n, array<const float> a, array<float> out) {
  SHARED float staged[tile][tile + 1];
  const int x = thread_idx().x, left = block_idx().x * tile, top = block_idx().y * tile;
  for (int y = thread_idx().y; y < tile; y += block_dim().y)
    staged[y][x] = a[(top + y) * n + left + x];
  sync_threads();
  for (int y = thread_idx().y; y < tile; y += block_dim().y)
    out[(left + y) * n + top + x] = staged[x][y];
}

/// Inclusive, within each block.
KERNEL void scan(int n, array<const float> a, array<float> out) {
  SHARED float sums[block_size];
  const unsigned t = thread_idx().x;
  const int i = index_x();
  sums[t] = i < n ? a[i] : 0;
  sync_threads();
  for (unsigned distance = 1; distance < block_dim().x; distance *= 2) {
    const float before = t >= distance ? sums[t - distance] : 0;
    sync_threads();
    sums[t] += before;
    sync_threads();
  }
  if (i < n)
    out[i] = sums[t];
}

KERNEL void histogram(int n, array<const float> a, array<int> out) {
  SHARED int counts[bins];
  for (int bin = thread_idx().x; bin < bins; bin += block_dim().x)
    counts[bin] = 0;
  sync_threads();
  for (int i = index_x(); i < n; i += stride_x())
    atomic_add(counts[static_cast<int>(a[i] * bins)], 1);
  sync_threads();
  for (int bin = thread_idx().x; bin < bins; bin += block_dim().x)
    atomic_add(out[bin], counts[bin]);
}

struct vec3 {
  float x, y, z;
};
HELPER vec3 operator+(vec3 a, vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
HELPER vec3 operator-(vec3 a, vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
HELPER vec3 operator*(vec3 a, float scale) { return {a.x * scale, a.y * scale, a.z * scale}; }
HELPER float inner(vec3 a, vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

/// A body and its mass, or a sphere and its radius.
struct ball {
  vec3 center;
  float size;
};

HELPER vec3 attraction(vec3 at, ball other) {
  const vec3 apart = other.center - at;
  const float inverse = 1 / sqrtf(inner(apart, apart) + 0.01F);
  return apart * (other.size * inverse * inverse * inverse);
}

/// `n` is a multiple of `block_size`.
KERNEL void nbody(int n, array<const ball> bodies, array<float> out) {
  SHARED ball staged[block_size];
  const int i = index_x();
  const vec3 at = bodies[i].center;
  vec3 force{0, 0, 0};
  for (int start = 0; start < n; start += block_size) {
    staged[thread_idx().x] = bodies[start + thread_idx().x];
    sync_threads();
    for (int j = 0; j < block_size; ++j)
      force = force + attraction(at, staged[j]);
    sync_threads();
  }
  out[3 * i] = force.x;
  out[3 * i + 1] = force.y;
  out[3 * i + 2] = force.z;
}

HELPER int escape_time(int column, int row, int n, int limit) {
  const float real = 3.0F * column / n - 2, imaginary = 3.0F * row / n - 1.5F;
  float x = 0, y = 0;
  int steps = 0;
  for (; steps < limit && x * x + y * y < 4; ++steps) {
    const float next_x = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = next_x;
  }
  return steps;
}

KERNEL void mandelbrot(int n, int limit, array<float> out) {
  const int row = index_y(), column = index_x();
  if (row < n && column < n)
    out[row * n + column] = escape_time(column, row, n, limit);
}

HELPER float normal_cdf(float x) { return 0.5F * erfcf(-x * 0.70710678F); }

HELPER float call_price(float spot, float years, float strike, float rate, float volatility) {
  const float spread = volatility * sqrtf(years);
  const float d = (logf(spot / strike) + (rate + volatility * volatility / 2) * years) / spread;
  return spot * normal_cdf(d) - strike * expf(-rate * years) * normal_cdf(d - spread);
}

KERNEL void black_scholes(int n, float rate, float volatility, array<const float> a, array<const float> b,
                          array<float> out) {
  const int i = index_x();
  if (i < n)
    out[i] = call_price(5 + 25 * a[i], 0.25F + 10 * b[i], 20, rate, volatility);
}

/// A block for each row.
KERNEL void softmax(int columns, array<const float> a, array<float> out) {
  const int row = block_idx().x * columns;
  float largest = -INFINITY;
  for (int j = thread_idx().x; j < columns; j += block_dim().x)
    largest = fmaxf(largest, a[row + j]);
  largest = reduce_block(largest, larger_of{});
  float sum = 0;
  for (int j = thread_idx().x; j < columns; j += block_dim().x)
    sum += expf(a[row + j] - largest);
  sum = reduce_block(sum, sum_of{});
  for (int j = thread_idx().x; j < columns; j += block_dim().x)
    out[row + j] = expf(a[row + j] - largest) / sum;
}

KERNEL void fir(int n, int taps, array<const float> signal, array<const float> weights, array<float> out) {
  const int i = index_x();
  if (i >= n)
    return;
  float sum = 0;
  for (int k = 0; k < taps; ++k)
    sum += signal[i + k] * weights[k];
  out[i] = sum;
}

KERNEL void matvec(int n, array<const float> a, array<const float> x, array<float> out) {
  const int row = index_x();
  if (row < n)
    for (int k = 0; k < n; ++k)
      out[row] += a[row * n + k] * x[k];
}

KERNEL void matvec_transposed(int n, array<const float> a, array<const float> x, array<float> out) {
  const int column = index_x();
  if (column < n)
    for (int k = 0; k < n; ++k)
      out[column] += a[k * n + column] * x[k];
}

KERNEL void stencil(int n, array<const float> a, array<float> out) {
  const int row = index_y(), column = index_x();
  if (row >= n || column >= n)
    return;
  const int i = row * n + column;
  const bool inside = row > 0 && row < n - 1 && column > 0 && column < n - 1;
  out[i] = inside ? (a[i - 1] + a[i + 1] + a[i - n] + a[i + n]) / 4 : a[i];
}

/// How far a ray goes before it meets the sphere, or `farthest` if that is nearer.
HELPER float distance_to(ball sphere, vec3 origin, vec3 direction, float farthest) {
  const vec3 apart = sphere.center - origin;
  const float along = inner(apart, direction), radius = sphere.size / 16;
  const float discriminant = along * along - inner(apart, apart) + radius * radius;
  if (discriminant <= 0)
    return farthest;
  const float distance = along - sqrtf(discriminant);
  return distance > 0 && distance < farthest ? distance : farthest;
}

HELPER vec3 normalized(vec3 v) { return v * (1 / sqrtf(inner(v, v))); }

KERNEL void ray_spheres(int n, int sphere_count, array<const ball> balls, array<float> out) {
  const int i = index_x();
  if (i >= n)
    return;
  const vec3 direction = normalized(balls[i].center + vec3{0.1F, 0.1F, 0.1F});
  float nearest = 100;
  for (int k = 0; k < sphere_count; ++k)
    nearest = distance_to(balls[k], {0, 0, 0}, direction, nearest);
  out[i] = nearest;
}
