#include "cuda/tuning/recipe.hpp"

#include "base/limits.hpp"
#include "device/launch_transform.hpp"

#include <algorithm>
#include <cstdio>

namespace kernelc::detail::cuda {
namespace {

constexpr unsigned most_blocks_per_multiprocessor = 32;

bool is_valid_block(dim3 block) {
  return block.x <= largest_block.x && block.y <= largest_block.y && block.z <= largest_block.z &&
         threads_in(block) != 0 && threads_in(block) <= max_block_threads;
}

unsigned count_of(int value) { return static_cast<unsigned>(std::max(value, 1)); }

void add_once(std::vector<recipe>& list, const recipe& way) {
  if (std::ranges::find(list, way) == list.end())
    list.push_back(way);
}

/// Halves the block along its last axis that has more than one thread. Nothing if that is odd.
std::optional<dim3> halved(std::optional<dim3> block) {
  if (!block)
    return std::nullopt;
  unsigned& extent = block->z > 1 ? block->z : block->y > 1 ? block->y : block->x;
  if (extent % 2 != 0)
    return std::nullopt;
  extent /= 2;
  return block;
}

} // namespace

std::string to_text(const tuning_progress& progress) {
  const recipe& way = progress.best;
  const dim3 block = way.block.value_or(dim3(0, 0, 0));
  std::string text;
  for (const unsigned number : {way.entry, unsigned{way.is_specialized}, block.x, block.y, block.z,
                                way.min_blocks, static_cast<unsigned>(progress.next)})
    text += std::to_string(number) + ' ';
  return text;
}

std::optional<tuning_progress> parse_progress(const std::string& text, std::size_t entries) {
  recipe way;
  unsigned is_specialized = 0;
  dim3 block;
  unsigned stage = 0;
  if (std::sscanf(text.c_str(), "%2u %1u %4u %4u %4u %2u %1u", &way.entry, &is_specialized, &block.x,
                  &block.y, &block.z, &way.min_blocks, &stage) != 7)
    return std::nullopt;
  way.is_specialized = is_specialized != 0;
  if (is_valid_block(block))
    way.block = block;
  const tuning_progress progress{way, static_cast<tuning_stage>(stage)};
  const bool is_in_range = way.entry < entries && way.min_blocks <= most_blocks_per_multiprocessor &&
                           progress.next <= tuning_stage::done;
  return is_in_range && to_text(progress) == text ? std::optional(progress) : std::nullopt;
}

std::string to_text(dim3 extents) {
  return std::to_string(extents.x) + "x" + std::to_string(extents.y) + "x" + std::to_string(extents.z);
}

std::string describe(const recipe& way, std::span<const format::entry> entries) {
  const format::entry& entry = entries[way.entry];
  std::string text = name_of(entry.kind);
  if (entry.transform.divisor != 1)
    text += " by " + std::to_string(entry.transform.divisor);
  if (way.is_specialized)
    text += ", specialised";
  if (way.block)
    text += ", blocks of " + to_text(*way.block);
  if (way.min_blocks != 0)
    text += ", room for " + std::to_string(way.min_blocks) + " blocks";
  return text;
}

bool can_replace(const format::entry& other, const format::entry& chosen, const config& asked) {
  const auto is_assumed = [&](std::uint32_t access) {
    return std::ranges::find(chosen.assumes.aligned, access) != chosen.assumes.aligned.end();
  };
  const auto is_same = [](const format::input& left, const format::input& right) {
    return left.source == right.source && left.offset == right.offset && left.size == right.size &&
           left.position == right.position;
  };
  // A launch of the general entry may have had its reasons beyond the assumptions.
  return (chosen.kind != format::entry_kind::general || &other == &chosen) &&
         other.assumes.no_overlap <= chosen.assumes.no_overlap &&
         other.assumes.narrow_grid <= chosen.assumes.narrow_grid &&
         std::ranges::all_of(other.assumes.aligned, is_assumed) &&
         std::ranges::equal(other.inputs, chosen.inputs, is_same) &&
         other.block_address_position == chosen.block_address_position && can_transform(other, asked);
}

std::vector<recipe> with_other_entries(const recipe& best, std::span<const format::entry> entries,
                                       const format::entry& chosen, const config& asked,
                                       const device_properties& gpu) {
  // A multiprocessor issues instructions for four warps at a time.
  const std::uint64_t fewest_threads = std::uint64_t{4} * warp_threads * count_of(gpu.multiprocessors);
  std::vector<recipe> found;
  if (best.is_specialized)
    found.push_back({.entry = best.entry});
  for (std::uint32_t position = 0; position < entries.size(); ++position) {
    const format::entry& entry = entries[position];
    if (position == best.entry || !can_replace(entry, chosen, asked))
      continue;
    const config real = transformed(asked, entry.transform);
    const bool has_whole_warps = takes_extent(entry) || threads_in(real.block) % warp_threads == 0;
    if (entry.transform.divisor == 1 ||
        (has_whole_warps && blocks_in(real.grid) * threads_in(real.block) >= fewest_threads))
      found.push_back({.entry = position, .is_specialized = true});
  }
  return found;
}

std::vector<recipe> with_other_blocks(const recipe& best, const config& real, const device_properties& gpu) {
  const dim3 now = real.block;
  const std::uint64_t blocks = blocks_in(real.grid);
  const unsigned multiprocessors = count_of(gpu.multiprocessors);
  std::vector<recipe> found;
  const auto offer = [&](std::optional<dim3> block) {
    if (!block || !is_valid_block(*block) || threads_in(*block) % warp_threads != 0 || *block == now)
      return;
    // A block that overhangs the whole grid has idle threads.
    if (block->x > std::uint64_t{real.grid.x} * now.x || block->y > std::uint64_t{real.grid.y} * now.y)
      return;
    recipe way = best;
    way.block = block;
    add_once(found, way);
  };

  // Smaller blocks spread a small grid evenly, and free their places sooner when threads end at different
  // times. But a multiprocessor holds only so many, which a grid that could fill it must not run into.
  const bool is_small_grid = blocks < std::uint64_t{8} * multiprocessors;
  if (is_small_grid || threads_in(now) >= 4 * warp_threads)
    offer(halved(now));
  if (is_small_grid || threads_in(now) >= 16 * warp_threads)
    offer(halved(halved(now)));
  if (!is_small_grid && threads_in(now) < 16 * warp_threads) {
    const unsigned factor = threads_in(now) < 4 * warp_threads ? 4 : 2;
    offer(now.y > 1 ? dim3(now.x, now.y * factor, now.z) : dim3(now.x * factor, now.y, now.z));
  }
  if (threads_in(now) % warp_threads != 0)
    offer(now.y > 1 ? dim3(warp_threads, 4) : dim3(4 * warp_threads));

  // Which way a warp should lie depends on the axis along which the kernel's addresses run.
  const unsigned widening = now.y % 4 == 0 ? 4 : 2;
  if (now.y % widening == 0)
    offer(dim3(now.x * widening, now.y / widening, now.z));
  if (const unsigned narrowing = now.x > 16 || now.x <= 8 ? 4 : 2; now.x % narrowing == 0)
    offer(dim3(now.x / narrowing, now.y * narrowing, now.z));
  return found;
}

std::vector<recipe> with_other_budgets(const recipe& best, const config& real, register_use use,
                                       const device_properties& gpu) {
  constexpr unsigned register_step = 8;
  constexpr unsigned fewest_registers = 32;
  const unsigned threads = (threads_in(real.block) + warp_threads - 1) / warp_threads * warp_threads;
  const unsigned multiprocessors = count_of(gpu.multiprocessors);
  // Room for more blocks than the grid has, or than there are threads for, would be of no use.
  const auto useful = static_cast<unsigned>(std::min<std::uint64_t>(
      {(blocks_in(real.grid) + multiprocessors - 1) / multiprocessors,
       count_of(gpu.max_threads_per_multiprocessor) / threads, most_blocks_per_multiprocessor}));
  const unsigned active = std::min(use.active_blocks, useful);
  std::vector<recipe> found;
  const auto offer = [&](unsigned blocks) {
    recipe way = best;
    way.min_blocks = std::max(blocks, 1U);
    add_once(found, way);
  };
  const auto blocks_with = [&](unsigned registers) {
    const unsigned allotted = std::max(registers / register_step * register_step, fewest_registers);
    return std::min(count_of(gpu.registers_per_multiprocessor) / (allotted * threads), useful);
  };

  // Where the grid is what limits the blocks, registers are free.
  if (use.active_blocks > useful)
    offer(useful);
  offer(active * 3 / 4);
  offer(active / 2);
  for (unsigned registers = use.registers, limit = active;
       found.size() < 4 && 3 * registers >= 2 * use.registers && registers >= fewest_registers;
       registers -= register_step) {
    if (blocks_with(registers) > limit)
      offer(limit = blocks_with(registers));
  }
  return found;
}

} // namespace kernelc::detail::cuda
