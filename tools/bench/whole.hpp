// What the five whole programs share with their CUDA twins: sizes, starting values, the arithmetic for one
// element, and checks. Each starts and ends with its data in host memory, and all in between is timed.
#pragma once

#include "measure.hpp"

#include <numeric>

#ifdef __CUDACC__
#define HELPER __host__ __device__ inline
#else
#define HELPER inline
#endif

namespace bench {

/// BENCH_SHORT runs a twentieth of the steps, for builds that would otherwise take minutes.
inline int steps_of(int full) { return quick ? 6 : std::getenv("BENCH_SHORT") != nullptr ? full / 20 : full; }

struct outcome {
  double seconds;
  double checksum; ///< Must agree between builds that run the same steps.
};

template <class T>
double sum_of_squares(const T* values, std::size_t count) {
  return std::accumulate(values, values + count, 0.0,
                         [](double sum, double value) { return sum + value * value; });
}

// Conjugate gradients for Poisson's equation on a square.
namespace solver {
inline const int side = quick ? 128 : 2048;
inline const std::size_t count = std::size_t(side) * side;
inline const int steps = steps_of(1000);

inline std::vector<double> right_side() {
  const std::vector<float> values = random_floats(count, 1);
  return {values.begin(), values.end()};
}

template <class Values>
HELPER double laplacian(const Values& u, int side, int row, int column) {
  const int i = row * side + column;
  return 4 * u[i] - (row > 0 ? u[i - side] : 0) - (row + 1 < side ? u[i + side] : 0) -
         (column > 0 ? u[i - 1] : 0) - (column + 1 < side ? u[i + 1] : 0);
}

/// The residual that the iteration has kept must be the true one.
inline double check(const std::vector<double>& x, double residual) {
  const std::vector<double> b = right_side();
  double actual = 0;
  for (int i = 0; i < side * side; ++i)
    actual += std::pow(b[i] - laplacian(x.data(), side, i / side, i % side), 2);
  require(near(residual, actual, 1e-5), "solver");
  return sum_of_squares(x.data(), count);
}
} // namespace solver

// A wave on three grids that change roles, with a look at one point now and then.
namespace wave {
inline const int side = quick ? 192 : 4096;
inline const std::size_t count = std::size_t(side) * side;
inline const int steps = steps_of(2000);
inline const int probe_interval = quick ? 2 : 100;
inline const std::size_t centre = count / 2 + side / 2;

inline std::vector<float> start() {
  std::vector<float> u(count);
  for (int row = -16; row <= 16; ++row)
    for (int column = -16; column <= 16; ++column)
      u[centre + row * side + column] = std::exp(-0.05F * float(row * row + column * column));
  return u;
}

template <class Values>
HELPER float advance(const Values& before, const Values& now, int side, int i) {
  return 2 * now[i] - before[i] +
         0.25F * (now[i - side] + now[i + side] + now[i - 1] + now[i + 1] - 4 * now[i]);
}

/// Until the wave reaches the edge, its sum stays the same.
inline double check(const std::vector<float>& u, double probes) {
  const std::vector<float> first = start();
  require(near(std::accumulate(u.begin(), u.end(), 0.0), std::accumulate(first.begin(), first.end(), 0.0),
               0.05) &&
              u != first,
          "wave");
  return sum_of_squares(u.data(), count) + probes;
}
} // namespace wave

// Seven short loops a step over nine arrays: masses on springs.
namespace loops {
inline const int count = quick ? 1 << 15 : 1 << 20;
inline const int steps = steps_of(4000);
inline constexpr float dt = 0.01F;

/// A spring pulls both of its ends alike, so the momentum stays zero.
inline double check(const std::vector<float>& momentum, const std::vector<float>& heat) {
  const double size = std::sqrt(sum_of_squares(momentum.data(), momentum.size()));
  require(size > 0 && std::abs(std::accumulate(momentum.begin(), momentum.end(), 0.0)) < 1e-3 * size,
          "loops");
  return std::accumulate(heat.begin(), heat.end(), 0.0);
}
} // namespace loops

// Particles drawn to attractors, which the host moves at each step.
namespace forced {
inline const int count = quick ? 1 << 15 : 1 << 22;
inline const int steps = steps_of(2000);
inline constexpr float dt = 1e-3F;
inline const int attractor_count = 12;

struct attractor {
  float x, y, strength;
};

inline void place(std::vector<attractor>& attractors, int step) {
  for (std::size_t i = 0; i < attractors.size(); ++i)
    attractors[i] = {std::cos(dt * float(step) + float(i)), std::sin(dt * float(2 * step) + float(i)),
                     0.1F * float(i)};
}

template <class Attractors>
HELPER void accelerate(const Attractors& attractors, int count, float x, float y, float& vx, float& vy) {
  float ax = -vx;
  float ay = -vy;
  for (int k = 0; k < count; ++k) {
    ax += attractors[k].strength * (attractors[k].x - x);
    ay += attractors[k].strength * (attractors[k].y - y);
  }
  vx += dt * ax;
  vy += dt * ay;
}

/// Follows the last particle again.
inline double check(const std::vector<float>& x) {
  float last[] = {random_floats(count, 1).back(), random_floats(count, 2).back(), 0, 0};
  std::vector<attractor> attractors(attractor_count);
  for (int step = 0; step < steps; ++step) {
    place(attractors, step);
    accelerate(attractors.data(), attractor_count, last[0], last[1], last[2], last[3]);
    last[0] += dt * last[2];
    last[1] += dt * last[3];
  }
  require(near(x.back(), last[0]), "forced");
  return sum_of_squares(x.data(), x.size());
}
} // namespace forced

// Burgers' equation on a ring, in two stages, with temporaries for the fluxes and the first stage.
namespace burgers {
inline const int count = quick ? 1 << 15 : 1 << 22;
inline const int steps = steps_of(1000);

inline void start(double* u) {
  for (int i = 0; i < count; ++i)
    u[i] = 1 + 0.5 * std::sin(i * (6.283185307179586 / 4096));
}

HELPER double flux(double left, double right) {
  return 0.25 * (left * left + right * right) - 0.75 * (right - left);
}

/// What leaves one cell enters the next.
inline double check(const double* u) {
  require(near(std::accumulate(u, u + count, 0.0), count, 1e-9) && u[0] != 1, "burgers");
  return sum_of_squares(u, count);
}
} // namespace burgers

/// Reports the time for a step in the first run, which also loads the code and fills the pools, and in the
/// median and the slowest of three.
inline void time_program(const std::string& name, int steps, outcome (*run)()) {
  std::vector<double> times;
  double checksum = 0;
  const bool runs_once = quick || std::getenv("BENCH_ONCE") != nullptr;
  for (int round = 0; round < (runs_once ? 1 : 3); ++round) {
    const outcome result = run();
    times.push_back(result.seconds / steps);
    checksum = result.checksum;
  }
  report(name + ".first", times.front());
  std::sort(times.begin(), times.end());
  report(name, times[times.size() / 2]);
  report(name + ".worst", times.back());
  report(name + ".steps", steps);
  report(name + ".checksum", checksum);
}

} // namespace bench
