// The heat equation on a square with cold edges. Each rank keeps a band of rows on its device, and trades the
// band's first and last row with its neighbours at every step. Usage: heat OUTPUT
#include "stencil.hpp"

#include <kernelc/device.hpp>

#include <mpi.h>

#include <cmath>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <fstream>
#include <numbers>
#include <stdexcept>
#include <vector>

namespace gpu = kernelc;

namespace {

constexpr int side = 97; // of the interior
constexpr std::size_t width = side + 2;
constexpr int steps = 200;
constexpr double angle = std::numbers::pi / (side + 1);

/// The start is an eigenvector of the scheme, so the exact answer is known.
double exact(std::size_t row, std::size_t column, int step) {
  const double decay = 1 + (diffusion * ((2 * std::cos(3 * angle)) + (2 * std::cos(angle)) - 4));
  const double start =
      std::sin(3 * angle * static_cast<double>(row)) * std::sin(angle * static_cast<double>(column));
  return column == width - 1 || row == width - 1 ? 0 : start * std::pow(decay, step);
}

void take_device_by_local_rank() {
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  int local_rank = 0;
  MPI_Comm_rank(machine, &local_rank);
  MPI_Comm_free(&machine);
  gpu::set_device(local_rank % gpu::device_count());
}

/// Through host memory, so that MPI need not be built for CUDA.
void shift(gpu::buffer<double>& band, std::size_t sent_row, int to, std::size_t halo_row, int from) {
  std::vector<double> row(width);
  if (to != MPI_PROC_NULL)
    band.slice(sent_row * width, width).copy_to(row);
  MPI_Sendrecv_replace(row.data(), width, MPI_DOUBLE, to, 0, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (from != MPI_PROC_NULL)
    band.slice(halo_row * width, width).copy_from(row);
}

int rows_before(int rank, int ranks) { return side * rank / ranks; }

std::vector<double> gather(const std::vector<double>& band, int rank, int ranks) {
  std::vector<int> starts(ranks);
  std::vector<int> counts(ranks);
  for (int other = 0; other < ranks; ++other) {
    starts[other] = rows_before(other, ranks) * int{width};
    counts[other] = (rows_before(other + 1, ranks) * int{width}) - starts[other];
  }
  std::vector<double> whole(rank == 0 ? side * width : 0);
  MPI_Gatherv(band.data(), counts[rank], MPI_DOUBLE, whole.data(), counts.data(), starts.data(), MPI_DOUBLE,
              0, MPI_COMM_WORLD);
  return whole;
}

/// The interior rows, on rank 0.
std::vector<double> solve(int rank, int ranks) {
  if (ranks > side)
    throw std::invalid_argument("there are more ranks than rows");
  const std::size_t first = rows_before(rank, ranks);
  const std::size_t rows = rows_before(rank + 1, ranks) - first;
  const int above = rank == 0 ? MPI_PROC_NULL : rank - 1;
  const int below = rank == ranks - 1 ? MPI_PROC_NULL : rank + 1;

  std::vector<double> start((rows + 2) * width);
  for (std::size_t i = 0; i < start.size(); ++i)
    start[i] = exact(first + (i / width), i % width, 0);
  gpu::buffer<double> now(start);
  gpu::buffer<double> next(start);
  for (int step = 0; step < steps; ++step) {
    gpu::launch_async(gpu::current_stream(), diffuse, gpu::cover(rows * width), now, next, width);
    now.swap(next);
    shift(now, 1, above, rows + 1, below);
    shift(now, rows, below, 0, above);
  }

  return gather(now.slice(width, rows * width).to_vector(), rank, ranks);
}

void report(const std::vector<double>& field, int ranks, const char* path) {
  for (std::size_t i = 0; i < field.size(); ++i)
    if (!(std::abs(field[i] - exact((i / width) + 1, i % width, steps)) < 1e-12))
      throw std::runtime_error("the result differs from the exact solution");
  std::ofstream file(path, std::ios::binary);
  file.write(reinterpret_cast<const char*>(field.data()), static_cast<std::streamsize>(field.size() * 8));
  if (!file.flush())
    throw std::runtime_error("the output cannot be written");
  std::printf("%d steps on %d ranks (%s) match the exact solution\n", steps, ranks,
              gpu::current_device().name().c_str());
}

} // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  try {
    if (argc != 2)
      throw std::invalid_argument("usage: heat OUTPUT");
    take_device_by_local_rank();
    const std::vector<double> field = solve(rank, ranks);
    if (rank == 0)
      report(field, ranks, argv[1]);
  } catch (const std::exception& cause) {
    std::fprintf(stderr, "rank %d: %s\n", rank, cause.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
