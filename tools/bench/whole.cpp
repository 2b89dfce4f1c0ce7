// Five whole programs on plain containers and pointers. kernelc builds them with and without --track-memory,
// and g++ with OpenMP; whole.cu has their CUDA twins.
#include "whole.hpp"

#ifdef __KERNELC__
#include <kernelc/kernelc.hpp>
#endif

#include <functional>

namespace {

using namespace bench;

#ifdef __KERNELC__
template <class Body>
void loop(int count, Body body) {
  kernelc::parallel_for(count, body);
}
template <class Body>
void loop(int rows, int columns, Body body) {
  kernelc::parallel_for({rows, columns}, body);
}
template <class Term>
double sum(int count, Term term) {
  return kernelc::transform_reduce(count, 0.0, std::plus(), term);
}
#else
template <class Body>
void loop(int count, Body body) {
#pragma omp parallel for simd
  for (int i = 0; i < count; ++i)
    body(i);
}
template <class Body>
void loop(int rows, int columns, Body body) {
#pragma omp parallel for
  for (int row = 0; row < rows; ++row)
    for (int column = 0; column < columns; ++column)
      body(row, column);
}
template <class Term>
double sum(int count, Term term) {
  double total = 0;
#pragma omp parallel for simd reduction(+ : total)
  for (int i = 0; i < count; ++i)
    total += term(i);
  return total;
}
#endif

/// The result counts as on the host only once each of its pages has been read there.
template <class T>
void read_all(const T* values, std::size_t count) {
  for (std::size_t i = 0; i < count; i += 4096 / sizeof(T))
    static_cast<void>(*static_cast<const volatile T*>(values + i));
}

class poisson {
public:
  std::vector<double> x = std::vector<double>(solver::count);
  double residual = 0;

  void solve(int steps) {
    residual = dot(r_, r_);
    for (int step = 0; step < steps; ++step) {
      loop(side_, side_, [&](int row, int column) {
        q_[row * side_ + column] = solver::laplacian(p_, side_, row, column);
      });
      const double alpha = residual / dot(p_, q_);
      loop(side_ * side_, [&](int i) {
        x[i] += alpha * p_[i];
        r_[i] -= alpha * q_[i];
      });
      const double next = dot(r_, r_);
      const double beta = next / residual;
      loop(side_ * side_, [&](int i) { p_[i] = r_[i] + beta * p_[i]; });
      residual = next;
    }
  }

private:
  double dot(const std::vector<double>& a, const std::vector<double>& b) const {
    return sum(side_ * side_, [&](int i) { return a[i] * b[i]; });
  }

  int side_ = solver::side;
  std::vector<double> r_ = solver::right_side();
  std::vector<double> p_ = r_;
  std::vector<double> q_ = x;
};

outcome run_solver() {
  poisson problem;
  const double time = seconds([&] {
    problem.solve(solver::steps);
    read_all(problem.x.data(), solver::count);
  });
  return {time, solver::check(problem.x, problem.residual)};
}

outcome run_wave() {
  const int side = wave::side;
  std::vector<float> now = wave::start();
  std::vector<float> before = now;
  std::vector<float> next(wave::count);
  double probes = 0;
  const double time = seconds([&] {
    for (int step = 0; step < wave::steps; ++step) {
      loop(side - 2, side - 2, [&](int row, int column) {
        const int i = (row + 1) * side + column + 1;
        next[i] = wave::advance(before, now, side, i);
      });
      std::swap(before, now);
      std::swap(now, next);
      if (step % wave::probe_interval == 0)
        probes += now[wave::centre];
    }
    read_all(now.data(), wave::count);
  });
  return {time, wave::check(now, probes)};
}

outcome run_loops() {
  using loops::dt;
  const int n = loops::count;
  std::vector<float> position = random_floats(n, 1);
  std::vector<float> stiffness = random_floats(n, 2);
  std::vector<float> mass(n, 2), strain(n), tension(n), force(n), momentum(n), velocity(n), heat(n);
  const double time = seconds([&] {
    for (int step = 0; step < loops::steps; ++step) {
      loop(n, [&](int i) { strain[i] = position[i + 1 < n ? i + 1 : 0] - position[i]; });
      loop(n, [&](int i) { tension[i] = stiffness[i] * strain[i]; });
      loop(n, [&](int i) { force[i] = tension[i] - tension[i > 0 ? i - 1 : n - 1]; });
      loop(n, [&](int i) { momentum[i] += dt * force[i]; });
      loop(n, [&](int i) { velocity[i] = momentum[i] / mass[i]; });
      loop(n, [&](int i) { position[i] += dt * velocity[i]; });
      loop(n, [&](int i) { heat[i] += dt * velocity[i] * velocity[i]; });
    }
    read_all(momentum.data(), n);
    read_all(heat.data(), n);
  });
  return {time, loops::check(momentum, heat)};
}

outcome run_forced() {
  const int n = forced::count;
  std::vector<float> x = random_floats(n, 1);
  std::vector<float> y = random_floats(n, 2);
  std::vector<float> vx(n), vy(n);
  std::vector<forced::attractor> attractors(forced::attractor_count);
  const double time = seconds([&] {
    for (int step = 0; step < forced::steps; ++step) {
      forced::place(attractors, step);
      loop(n,
           [&](int i) { forced::accelerate(attractors, int(attractors.size()), x[i], y[i], vx[i], vy[i]); });
      loop(n, [&](int i) {
        x[i] += forced::dt * vx[i];
        y[i] += forced::dt * vy[i];
      });
    }
    read_all(x.data(), n);
  });
  return {time, forced::check(x)};
}

double* new_array(int count) { return static_cast<double*>(std::malloc(count * sizeof(double))); }

/// `result = weight * base + (1 - weight) * (u advanced)`
void burgers_stage(const double* base, const double* u, double* result, double weight, int n) {
  double* flux = new_array(n);
  loop(n, [=](int i) { flux[i] = burgers::flux(u[i], u[i + 1 < n ? i + 1 : 0]); });
  loop(n, [=](int i) {
    result[i] = weight * base[i] + (1 - weight) * (u[i] - 0.4 * (flux[i] - flux[i > 0 ? i - 1 : n - 1]));
  });
  std::free(flux);
}

[[maybe_unused]] outcome run_burgers() {
  const int n = burgers::count;
  double* u = new_array(n);
  burgers::start(u);
  const double time = seconds([&] {
    for (int step = 0; step < burgers::steps; ++step) {
      double* stage = new_array(n);
      double* next = new_array(n);
      burgers_stage(u, u, stage, 0, n);
      burgers_stage(u, stage, next, 0.5, n);
      std::free(stage);
      std::free(u);
      u = next;
    }
    read_all(u, n);
  });
  const double checksum = burgers::check(u);
  std::free(u);
  return {time, checksum};
}

} // namespace

int main() {
#ifdef __KERNELC__
  kernelc::current_stream().synchronize(); // Starts the driver, as the twins do before their clocks run.
#endif
  time_program("solver", solver::steps, run_solver);
  time_program("wave", wave::steps, run_wave);
  time_program("loops", loops::steps, run_loops);
  time_program("forced", forced::steps, run_forced);
#ifndef UNTRACKED // Its raw pointers need the option.
  time_program("burgers", burgers::steps, run_burgers);
#endif
}
