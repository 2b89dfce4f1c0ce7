// The programs of whole.cpp as they are written for CUDA. Their data stays on the device: only the inputs go
// up and only the results come back, and temporaries are allocated once. Freeing is not timed.
#include "whole.hpp"

#include <cub/device/device_reduce.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

namespace {

using namespace bench;

void check(cudaError_t code) { require(code == cudaSuccess, cudaGetErrorString(code)); }

class device_memory {
public:
  ~device_memory() {
    for (void* block : blocks_)
      cudaFree(block);
  }

  template <class T>
  T* zeros(std::size_t count) {
    T* block = allocate<T>(count);
    check(cudaMemsetAsync(block, 0, count * sizeof(T)));
    return block;
  }
  /// From the host or from the device.
  template <class T>
  T* copy_of(const T* values, std::size_t count) {
    T* block = allocate<T>(count);
    check(cudaMemcpy(block, values, count * sizeof(T), cudaMemcpyDefault));
    return block;
  }

private:
  template <class T>
  T* allocate(std::size_t count) {
    check(cudaMalloc(&blocks_.emplace_back(), count * sizeof(T)));
    return static_cast<T*>(blocks_.back());
  }

  std::vector<void*> blocks_;
};

template <class T>
void download(T* values, const T* block, std::size_t count) {
  check(cudaMemcpy(values, block, count * sizeof(T), cudaMemcpyDeviceToHost));
}

template <class Body>
__global__ void each_index(int count, Body body) {
  if (const int i = blockIdx.x * blockDim.x + threadIdx.x; i < count)
    body(i);
}
template <class Body>
void loop(int count, Body body) {
  each_index<<<(count + 255) / 256, 256>>>(count, body);
}

template <class Body>
__global__ void each_point(int side, Body body) {
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  if (row < side && column < side)
    body(row, column);
}
template <class Body>
void loop_over_square(int side, Body body) {
  each_point<<<dim3((side + 31) / 32, (side + 7) / 8), dim3(32, 8)>>>(side, body);
}

struct product {
  const double* a;
  const double* b;

  __host__ __device__ double operator()(int i) const { return a[i] * b[i]; }
};

} // namespace

// nvcc wants the functions that hold device lambdas to have names of their own.
outcome run_solver() {
  const int side = solver::side;
  const int n = side * side;
  const std::vector<double> b = solver::right_side();
  std::vector<double> result(n);
  double residual = 0;
  device_memory memory;
  const double time = seconds([&] {
    double* x = memory.zeros<double>(n);
    double* r = memory.copy_of(b.data(), n);
    double* p = memory.copy_of(r, n);
    double* q = memory.zeros<double>(n);
    double* total = memory.zeros<double>(1);
    std::size_t room = 1 << 20;
    char* scratch = memory.zeros<char>(room);
    const auto dot = [&](const double* u, const double* v) {
      const auto terms = thrust::make_transform_iterator(thrust::counting_iterator<int>(0), product{u, v});
      check(cub::DeviceReduce::Sum(scratch, room, terms, total, n));
      double value = 0;
      download(&value, total, 1);
      return value;
    };
    residual = dot(r, r);
    for (int step = 0; step < solver::steps; ++step) {
      loop_over_square(side, [=] __device__(int row, int column) {
        q[row * side + column] = solver::laplacian(p, side, row, column);
      });
      const double alpha = residual / dot(p, q);
      loop(n, [=] __device__(int i) {
        const double moved = x[i] + alpha * p[i];
        r[i] -= alpha * q[i];
        x[i] = moved;
      });
      const double next = dot(r, r);
      const double beta = next / residual;
      loop(n, [=] __device__(int i) { p[i] = r[i] + beta * p[i]; });
      residual = next;
    }
    download(result.data(), x, n);
  });
  return {time, solver::check(result, residual)};
}

outcome run_wave() {
  const int side = wave::side;
  std::vector<float> grid = wave::start();
  double probes = 0;
  device_memory memory;
  const double time = seconds([&] {
    float* now = memory.copy_of(grid.data(), wave::count);
    float* before = memory.copy_of(now, wave::count);
    float* next = memory.zeros<float>(wave::count);
    for (int step = 0; step < wave::steps; ++step) {
      loop_over_square(side - 2, [=] __device__(int row, int column) {
        const int i = (row + 1) * side + column + 1;
        next[i] = wave::advance(before, now, side, i);
      });
      std::swap(before, now);
      std::swap(now, next);
      if (float value = 0; step % wave::probe_interval == 0) {
        download(&value, now + wave::centre, 1);
        probes += value;
      }
    }
    download(grid.data(), now, wave::count);
  });
  return {time, wave::check(grid, probes)};
}

outcome run_loops() {
  const int n = loops::count;
  const std::vector<float> positions = random_floats(n, 1);
  const std::vector<float> stiffnesses = random_floats(n, 2);
  const std::vector<float> masses(n, 2);
  std::vector<float> momenta(n), heats(n);
  device_memory memory;
  const double time = seconds([&] {
    float* position = memory.copy_of(positions.data(), n);
    const float* stiffness = memory.copy_of(stiffnesses.data(), n);
    const float* mass = memory.copy_of(masses.data(), n);
    const auto zeros = [&] { return memory.zeros<float>(n); };
    float *strain = zeros(), *tension = zeros(), *force = zeros();
    float *momentum = zeros(), *velocity = zeros(), *heat = zeros();
    for (int step = 0; step < loops::steps; ++step) {
      loop(n, [=] __device__(int i) { strain[i] = position[i + 1 < n ? i + 1 : 0] - position[i]; });
      loop(n, [=] __device__(int i) { tension[i] = stiffness[i] * strain[i]; });
      loop(n, [=] __device__(int i) { force[i] = tension[i] - tension[i > 0 ? i - 1 : n - 1]; });
      loop(n, [=] __device__(int i) { momentum[i] += loops::dt * force[i]; });
      loop(n, [=] __device__(int i) { velocity[i] = momentum[i] / mass[i]; });
      loop(n, [=] __device__(int i) { position[i] += loops::dt * velocity[i]; });
      loop(n, [=] __device__(int i) { heat[i] += loops::dt * velocity[i] * velocity[i]; });
    }
    download(momenta.data(), momentum, n);
    download(heats.data(), heat, n);
  });
  return {time, loops::check(momenta, heats)};
}

outcome run_forced() {
  const int n = forced::count;
  const int count = forced::attractor_count;
  std::vector<float> xs = random_floats(n, 1);
  const std::vector<float> ys = random_floats(n, 2);
  std::vector<forced::attractor> placed(count);
  device_memory memory;
  const double time = seconds([&] {
    float *x = memory.copy_of(xs.data(), n), *y = memory.copy_of(ys.data(), n);
    float *vx = memory.zeros<float>(n), *vy = memory.zeros<float>(n);
    forced::attractor* attractors = memory.zeros<forced::attractor>(count);
    for (int step = 0; step < forced::steps; ++step) {
      forced::place(placed, step);
      check(cudaMemcpyAsync(attractors, placed.data(), count * sizeof placed[0], cudaMemcpyHostToDevice));
      loop(n, [=] __device__(int i) {
        float velocity[] = {vx[i], vy[i]};
        forced::accelerate(attractors, count, x[i], y[i], velocity[0], velocity[1]);
        vx[i] = velocity[0];
        vy[i] = velocity[1];
      });
      loop(n, [=] __device__(int i) {
        const float moved = x[i] + forced::dt * vx[i];
        y[i] += forced::dt * vy[i];
        x[i] = moved;
      });
    }
    download(xs.data(), x, n);
  });
  return {time, forced::check(xs)};
}

void burgers_stage(const double* base, const double* u, double* flux, double* result, double weight, int n) {
  loop(n, [=] __device__(int i) { flux[i] = burgers::flux(u[i], u[i + 1 < n ? i + 1 : 0]); });
  loop(n, [=] __device__(int i) {
    result[i] = weight * base[i] + (1 - weight) * (u[i] - 0.4 * (flux[i] - flux[i > 0 ? i - 1 : n - 1]));
  });
}

outcome run_burgers() {
  const int n = burgers::count;
  std::vector<double> cells(n);
  burgers::start(cells.data());
  device_memory memory;
  const double time = seconds([&] {
    double* u = memory.copy_of(cells.data(), n);
    double *flux = memory.zeros<double>(n), *stage = memory.zeros<double>(n), *next = memory.zeros<double>(n);
    for (int step = 0; step < burgers::steps; ++step) {
      burgers_stage(u, u, flux, stage, 0, n);
      burgers_stage(u, stage, flux, next, 0.5, n);
      std::swap(u, next);
    }
    download(cells.data(), u, n);
  });
  return {time, burgers::check(cells.data())};
}

int main() {
  check(cudaFree(nullptr)); // Starts the driver.
  time_program("solver", solver::steps, run_solver);
  time_program("wave", wave::steps, run_wave);
  time_program("loops", loops::steps, run_loops);
  time_program("forced", forced::steps, run_forced);
  time_program("burgers", burgers::steps, run_burgers);
}
