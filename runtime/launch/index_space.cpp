// The grids of `parallel_for` and `transform_reduce`.
#include <kernelc/parallel_for.hpp>
#include <kernelc/transform_reduce.hpp>

#include "base/limits.hpp"
#include "device/stream_state.hpp"

#include <algorithm>
#include <bit>

namespace kernelc::detail {
namespace {

void check_extent(const char* operation, std::uint64_t extent) {
  if (extent == negative_count)
    throw launch_error(std::string(operation) + ": an extent is negative");
}

[[noreturn]] void fail_too_large() {
  throw launch_error("parallel_for: there are more indices than one grid holds");
}

/// The power of two that covers `extent`, up to `limit`.
unsigned threads_for(std::uint64_t extent, unsigned limit) {
  return extent >= limit ? limit : static_cast<unsigned>(std::bit_ceil(extent));
}

std::uint64_t divide_up(std::uint64_t count, std::uint64_t step) {
  return count / step + (count % step != 0 ? 1 : 0);
}

} // namespace

config cover_indices(std::uint64_t count) {
  check_extent("parallel_for", count);
  const std::uint64_t rows = divide_up(count, indices_per_grid_row);
  if (rows > largest_grid.y)
    fail_too_large();
  return {
      .grid = {divide_up(std::min<std::uint64_t>(count, indices_per_grid_row), index_block_threads), rows},
      .block = index_block_threads};
}

config cover_indices(index_space& space) {
  for (const std::uint64_t extent : {space.planes, space.rows, space.columns})
    check_extent("parallel_for", extent);
  // A warp takes one row where it can; threads that the other axes have no use for lengthen the row.
  dim3 block;
  block.x = threads_for(space.columns, warp_size);
  block.y = threads_for(space.rows, index_block_threads / block.x);
  block.z = threads_for(space.planes, std::min(index_block_threads / (block.x * block.y), largest_block.z));
  block.x = threads_for(space.columns, index_block_threads / (block.y * block.z));
  const config tiled = cover({space.columns, space.rows, space.planes}, block);
  if (space.planes == 0 || space.rows == 0 || space.columns == 0)
    return {.grid = 0, .block = 1};
  if (tiled.grid.x <= largest_grid.x && std::max(tiled.grid.y, tiled.grid.z) <= largest_grid.y)
    return tiled;

  space.is_flattened = true;
  std::uint64_t count = 0;
  if (__builtin_mul_overflow(space.planes, space.rows, &count) ||
      __builtin_mul_overflow(count, space.columns, &count) || count == negative_count)
    fail_too_large();
  return cover_indices(count);
}

reduction_plan plan_reduction(std::uint64_t count, bool can_use_warps) {
  check_extent("transform_reduce", count);
  if (count == 0)
    return {};
  // Enough parts to fill a large GPU three times, and few enough for the host to combine at once. They depend
  // on nothing but the count and the kind of device, so neither does the grouping.
  constexpr std::uint64_t most_parts = 3200;
  const bool is_cpu = state_of(current_stream()).device.is_cpu;
  if (can_use_warps && !is_cpu) {
    const std::uint64_t per_warp =
        divide_up(count, most_parts * reduction_warps * reduction_tile) * reduction_tile;
    return {true, per_warp, divide_up(count, per_warp * reduction_warps)};
  }
  constexpr std::uint64_t fewest_per_thread = 16;
  const std::uint64_t per_thread =
      std::max(fewest_per_thread, divide_up(count, is_cpu ? most_parts : 8 * most_parts));
  return {false, per_thread, divide_up(count, per_thread)};
}

} // namespace kernelc::detail
