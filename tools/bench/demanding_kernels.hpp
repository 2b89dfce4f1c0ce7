// The second half of the kernel suite: tuned by hand, heavy on registers or on double-precision math, or
// irregular. What one thread computes is a HELPER where the host can check a result by calling it too.
#pragma once

#include "dialect.hpp"

#include <cmath>

constexpr int threads = 256;

DEVICE_HELPER int thread_number() { return block_idx().x * block_dim().x + thread_idx().x; }

struct alignas(16) quad {
  float x, y, z, w;
};

// Tuned by hand.

KERNEL void triad_quads(int n, float scale, const quad* __restrict__ a, const quad* __restrict__ b,
                        quad* __restrict__ out) {
  for (int i = thread_number(); i < n; i += grid_dim().x * block_dim().x) {
    const quad p = a[i], q = b[i];
    out[i] = {p.x + scale * q.x, p.y + scale * q.y, p.z + scale * q.z, p.w + scale * q.w};
  }
}

constexpr int gemm_tile = 128;

/// A block computes 128 x 128 results, and a thread 8 x 8 of them. `n` is a multiple of 128.
BOUNDED_KERNEL(threads)
void sgemm_registers(int n, const float* __restrict__ a, const float* __restrict__ b,
                     float* __restrict__ out) {
  constexpr int depth = 8;
  SHARED float a_tile[depth][gemm_tile];
  SHARED quad b_tile[depth][gemm_tile / 4];
  const int t = thread_idx().x, top = block_idx().y * gemm_tile, left = block_idx().x * gemm_tile;
  float sums[8][8] = {};
  for (int start = 0; start < n; start += depth) {
    const quad from_a = *reinterpret_cast<const quad*>(a + (top + t / 2) * n + start + t % 2 * 4);
    a_tile[t % 2 * 4][t / 2] = from_a.x;
    a_tile[t % 2 * 4 + 1][t / 2] = from_a.y;
    a_tile[t % 2 * 4 + 2][t / 2] = from_a.z;
    a_tile[t % 2 * 4 + 3][t / 2] = from_a.w;
    b_tile[t / 32][t % 32] = *reinterpret_cast<const quad*>(b + (start + t / 32) * n + left + t % 32 * 4);
    sync_threads();
    for (int k = 0; k < depth; ++k) {
      const quad low = b_tile[k][t % 16], high = b_tile[k][16 + t % 16];
      const float row[8] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
      for (int r = 0; r < 8; ++r)
        for (int c = 0; c < 8; ++c)
          sums[r][c] += a_tile[k][t / 16 * 8 + r] * row[c];
    }
    sync_threads();
  }
  for (int r = 0; r < 8; ++r)
    for (int c = 0; c < 8; c += 4)
      *reinterpret_cast<quad*>(out + (top + t / 16 * 8 + r) * n + left + c * 16 +
                               t % 16 * 4) = {sums[r][c], sums[r][c + 1], sums[r][c + 2], sums[r][c + 3]};
}

HELPER float potential(quad at, quad from) {
  const float x = at.x - from.x, y = at.y - from.y, z = at.z - from.z;
  return from.w / sqrtf(x * x + y * y + z * z + 0.01F);
}

/// `n` is a multiple of the block's size.
BOUNDED_KERNEL(threads)
void potential_tiled(int n, const quad* __restrict__ charges, float* __restrict__ out) {
  SHARED quad staged[threads];
  const quad own = charges[thread_number()];
  float sum = 0;
  for (int start = 0; start < n; start += threads) {
    staged[thread_idx().x] = charges[start + thread_idx().x];
    sync_threads();
#pragma unroll 8
    for (int k = 0; k < threads; ++k)
      sum += potential(own, staged[k]);
    sync_threads();
  }
  out[thread_number()] = sum;
}

/// Each block smooths its own ring of values.
BOUNDED_KERNEL(threads) void smooth_rings(int steps, const float* __restrict__ a, float* __restrict__ out) {
  SHARED float ring[2][threads];
  const unsigned t = thread_idx().x;
  float value = a[thread_number()];
#pragma unroll 4
  for (int step = 0; step < steps; ++step) {
    ring[step % 2][t] = value;
    sync_threads();
    value = 0.5F * (value + ring[step % 2][(t + 1) % threads]);
  }
  out[thread_number()] = value;
}

// Heavy on registers.

constexpr int unknowns = 8;

/// Solves a system with a dominant diagonal by Cholesky's method. Its entries are `stride` apart.
HELPER float sum_of_solution(const float* entries, int stride) {
  float lower[unknowns][unknowns];
  float x[unknowns];
  for (int r = 0; r < unknowns; ++r)
    for (int c = 0; c <= r; ++c) {
      float rest = entries[(r * (r + 1) / 2 + c) * stride] + (r == c ? unknowns : 0);
      for (int k = 0; k < c; ++k)
        rest -= lower[r][k] * lower[c][k];
      lower[r][c] = r == c ? 1 / sqrtf(rest) : rest * lower[c][c];
    }
  for (int r = 0; r < unknowns; ++r) {
    x[r] = 1;
    for (int k = 0; k < r; ++k)
      x[r] -= lower[r][k] * x[k];
    x[r] *= lower[r][r];
  }
  float sum = 0;
  for (int r = unknowns - 1; r >= 0; --r) {
    for (int k = r + 1; k < unknowns; ++k)
      x[r] -= lower[k][r] * x[k];
    sum += x[r] *= lower[r][r];
  }
  return sum;
}

KERNEL void cholesky(int n, array<const float> a, array<float> out) {
  const int i = thread_number();
  if (i < n)
    out[i] = sum_of_solution(&a[i], n);
}

HELPER float median_of_25(const float* corner, int width) {
  float window[25];
  for (int k = 0; k < 25; ++k)
    window[k] = corner[k / 5 * width + k % 5];
  for (int placed = 0; placed <= 12; ++placed)
    for (int k = placed + 1; k < 25; ++k) {
      const float least = fminf(window[placed], window[k]);
      window[k] = fmaxf(window[placed], window[k]);
      window[placed] = least;
    }
  return window[12];
}

KERNEL void median_filter(int n, int width, array<const float> a, array<float> out) {
  const int i = thread_number();
  if (i < n)
    out[i] = median_of_25(&a[i], width);
}

/// Splits a 3 x 3 matrix into a rotation and a symmetric stretch, by Newton's iteration.
HELPER void split_polar(const float* entries, int stride, float& r0, float& r1, float& r2, float& r3,
                        float& r4, float& r5, float& r6, float& r7, float& r8, float& s0, float& s1,
                        float& s2) {
  float start[9];
  float m[9];
  for (int k = 0; k < 9; ++k)
    m[k] = start[k] = entries[k * stride] + (k % 4 == 0 ? 3.0F : 0.0F);
  for (int step = 0; step < 8; ++step) {
    float minors[9];
    for (int r = 0; r < 3; ++r)
      for (int c = 0; c < 3; ++c)
        minors[3 * r + c] = m[(r + 1) % 3 * 3 + (c + 1) % 3] * m[(r + 2) % 3 * 3 + (c + 2) % 3] -
                            m[(r + 1) % 3 * 3 + (c + 2) % 3] * m[(r + 2) % 3 * 3 + (c + 1) % 3];
    const float scale = 0.5F / (m[0] * minors[0] + m[1] * minors[1] + m[2] * minors[2]);
    for (int k = 0; k < 9; ++k)
      m[k] = 0.5F * m[k] + scale * minors[k];
  }
  r0 = m[0], r1 = m[1], r2 = m[2], r3 = m[3], r4 = m[4], r5 = m[5], r6 = m[6], r7 = m[7], r8 = m[8];
  s0 = m[0] * start[0] + m[3] * start[3] + m[6] * start[6];
  s1 = m[1] * start[1] + m[4] * start[4] + m[7] * start[7];
  s2 = m[2] * start[2] + m[5] * start[5] + m[8] * start[8];
}

KERNEL void polar(int n, array<const float> a, array<float> out) {
  const int i = thread_number();
  if (i < n)
    split_polar(&a[i], n, out[i], out[i + n], out[i + 2 * n], out[i + 3 * n], out[i + 4 * n], out[i + 5 * n],
                out[i + 6 * n], out[i + 7 * n], out[i + 8 * n], out[i + 9 * n], out[i + 10 * n],
                out[i + 11 * n]);
}

// Heavy on double-precision math.

HELPER double reaction_rate(double temperature) {
  double sum = 0;
  for (int k = 1; k <= 8; ++k)
    sum += exp(0.3 * k * log(temperature) - k / temperature);
  return sum;
}

KERNEL void reaction_rates(int n, array<const float> a, array<float> out) {
  const int i = thread_number();
  if (i < n)
    out[i] = static_cast<float>(reaction_rate(1.0 + a[i]));
}

HELPER double swing(double angle, int steps) {
  double speed = 0;
  for (int step = 0; step < steps; ++step) {
    speed += 0.05 * (0.2 * cos(0.1 * step + angle) - sin(angle));
    angle += 0.05 * speed;
  }
  return angle;
}

KERNEL void pendulums(int n, int steps, array<const float> a, array<float> out) {
  const int i = thread_number();
  if (i < n)
    out[i] = static_cast<float>(swing(a[i], steps));
}

// Irregular.

KERNEL void sparse_matvec(int n, array<const int> starts, array<const int> columns,
                          array<const float> entries, array<const float> x, array<float> out) {
  const int row = thread_number();
  if (row >= n)
    return;
  float sum = 0;
  for (int k = starts[row]; k < starts[row + 1]; ++k)
    sum += entries[k] * x[columns[k]];
  out[row] = sum;
}

/// A step of breadth-first search from below: each vertex looks for a neighbour in the frontier.
KERNEL void find_parents(int n, float frontier, array<const int> starts, array<const int> neighbours,
                         array<const float> level, array<float> out) {
  const int vertex = thread_number();
  if (vertex >= n)
    return;
  int parent = -1;
  for (int k = starts[vertex]; k < starts[vertex + 1] && parent < 0; ++k)
    if (level[neighbours[k]] < frontier)
      parent = neighbours[k];
  out[vertex] = static_cast<float>(parent);
}

/// The mean number of steps after which a random walk leaves a square.
HELPER float mean_escape_time(unsigned seed, int walks, int reach) {
  int steps = 0;
  seed *= 2654435761U;
  for (int walk = 0; walk < walks; ++walk)
    for (int x = 0, y = 0; x * x < reach * reach && y * y < reach * reach; ++steps) {
      seed = seed * 1664525U + 1013904223U;
      const int move = seed >> 31 != 0 ? 1 : -1;
      if ((seed >> 30 & 1) != 0)
        x += move;
      else
        y += move;
    }
  return static_cast<float>(steps) / static_cast<float>(walks);
}

KERNEL void random_walks(int n, int walks, int reach, array<float> out) {
  const int i = thread_number();
  if (i < n)
    out[i] = mean_escape_time(i, walks, reach);
}

HELPER float nearest_distance(const float* point, const float* centres, int centre_count, int dimensions) {
  float nearest = 1e30F;
  for (int centre = 0; centre < centre_count; ++centre) {
    float distance = 0;
    for (int d = 0; d < dimensions; ++d) {
      const float gap = point[d] - centres[centre * dimensions + d];
      distance += gap * gap;
    }
    nearest = fminf(nearest, distance);
  }
  return nearest;
}

KERNEL void nearest_centre(int n, int centre_count, int dimensions, array<const float> points,
                           array<const float> centres, array<float> out) {
  const int i = thread_number();
  if (i < n)
    out[i] = nearest_distance(&points[i * dimensions], &centres[0], centre_count, dimensions);
}

/// Each thread marches along z with three values of its column at hand. The faces are copied.
KERNEL void stencil_marching(int n, array<const float> a, array<float> out) {
  const int x = thread_number(), y = block_idx().y * block_dim().y + thread_idx().y;
  const bool inside = x > 0 && x < n - 1 && y > 0 && y < n - 1;
  int i = y * n + x;
  float below = 0;
  float here = a[i];
  for (int z = 0; z < n; ++z, i += n * n) {
    const float above = z < n - 1 ? a[i + n * n] : 0;
    out[i] =
        inside && z > 0 && z < n - 1 ? (below + above + a[i - 1] + a[i + 1] + a[i - n] + a[i + n]) / 6 : here;
    below = here;
    here = above;
  }
}

KERNEL void deposit(int n, int cells, array<const float> positions, array<const float> weights,
                    array<float> out) {
  const int i = thread_number();
  if (i < n)
    standard_atomic_add(out[static_cast<int>(positions[i] * static_cast<float>(cells))], weights[i]);
}
