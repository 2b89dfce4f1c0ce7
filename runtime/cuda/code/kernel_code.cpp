#include "cuda/code/kernel_code.hpp"

#include "base/settings.hpp"
#include "cuda/code/module_code.hpp"

#include <utility>

namespace kernelc::detail::cuda {
namespace {

constexpr unsigned warp_threads = 32;
constexpr std::array<unsigned, 3> tier_threads{0, 512, 1024};

unsigned threads_in(dim3 block) { return block.x * block.y * block.z; }

/// How many times over the launch's threads would fill the GPU.
double waves_of(const context& owner, const config& shape) {
  return 1.0 * shape.grid.x * shape.grid.y * shape.grid.z * threads_in(shape.block) /
         (owner.properties.multiprocessors * owner.properties.max_threads_per_multiprocessor);
}

} // namespace

entry_code::entry_code(context& owner, const registered_kernel& kernel, const format::entry& entry,
                       const std::string& symbol) noexcept
    : context_(owner), kernel_(kernel), entry_(entry), symbol_(symbol) {}

loaded_function& entry_code::load(std::size_t tier) {
  const std::lock_guard lock(mutex_);
  if (owners_[tier])
    return *owners_[tier];
  module_code& file = module_code::of(context_, kernel_.module);
  std::shared_ptr<loaded_module> code = tier == 0
                                            ? file.load(kernel_.info, symbol_)
                                            : file.load_bounded(kernel_.info, symbol_, tier_threads[tier]);
  if (!code)
    return *owners_[0]; // Whose launch says what the limit is.
  auto function = std::make_unique<loaded_function>(std::move(code), symbol_);
  if (kernel_.info.needs_stack)
    context_.reserve_stack(stack_bytes() + function->local_bytes());
  if (tier == 0 && specializing_enabled())
    specializer_ =
        specializer::make(context_, kernel_, entry_, symbol_, file.text(), function->local_bytes());
  owners_[tier] = std::move(function);
  tiers_[tier].store(owners_[tier].get(), std::memory_order_release);
  return *owners_[tier];
}

// The JIT compiler does not know the block's size, and may use more registers than a large block can have.
// Any block of up to 1024 threads must run, so such a kernel is compiled again under a bound.
loaded_function& entry_code::for_block(unsigned threads) {
  const auto get = [&](std::size_t tier) -> loaded_function& {
    loaded_function* known = tiers_[tier].load(std::memory_order_acquire);
    return known != nullptr ? *known : load(tier);
  };
  loaded_function& compiled = get(0);
  return threads <= compiled.max_threads() ? compiled : get(threads <= tier_threads[1] ? 1 : 2);
}

void entry_code::launch(const kernel_launch& work, const config& shape, bool passes_grid, handle stream) {
  loaded_function* function = &for_block(threads_in(shape.block));
  if (loaded_function* special = specializer_ ? specializer_->choose(shape.block, work.parameters) : nullptr)
    function = special;

  parameter_list parameters(entry_.inputs.size() + 2);
  for (const format::input& input : entry_.inputs)
    parameters.add(work.parameters.data() + input.position);
  if (entry_.block_address_position != format::no_offset)
    parameters.add(work.parameters.data() + entry_.block_address_position);
  if (passes_grid)
    parameters.add(reinterpret_cast<const std::byte*>(&work.shape.grid.x));
  function->launch(kernel_.info.name, shape, parameters.data(), stream);
}

kernel_code& kernel_code::of(context& owner, const registered_kernel& kernel) {
  return kernel.code[owner.slot].get<kernel_code>(
      [&] { return std::make_unique<kernel_code>(owner, kernel); });
}

kernel_code::kernel_code(context& owner, const registered_kernel& kernel) noexcept
    : context_(owner), info_(kernel.info), general_(owner, kernel, info_.general, info_.general.symbol),
      tuned_(owner, kernel, info_.tuned, info_.tuned.symbol),
      merged_(owner, kernel, info_.tuned, info_.merged.symbol) {}

void kernel_code::prepare(const kernel_launch& work) {
  if (!merged_shape(work))
    for_block(work.is_tuned, threads_in(work.shape.block));
}

void kernel_code::launch(const kernel_launch& work, handle stream) {
  if (const std::optional<config> shape = merged_shape(work))
    merged_.launch(work, *shape, info_.merged.extent == format::merged_extent::grid_x, stream);
  else
    (work.is_tuned ? tuned_ : general_).launch(work, work.shape, false, stream);
}

std::optional<config> kernel_code::merged_shape(const kernel_launch& work) {
  const format::merged_entry& merged = info_.merged;
  if (!work.is_tuned || merged.symbol.empty())
    return std::nullopt;
  const bool merges_blocks = merged.extent == format::merged_extent::grid_x;
  // Streaming kernels are short, so they need more blocks to even out their ends.
  if (waves_of(context_, work.shape) < (merges_blocks ? 2 : 0.5) * merged.threads)
    return std::nullopt;
  config shape = work.shape;
  unsigned& extent = merges_blocks                                     ? shape.grid.x
                     : merged.extent == format::merged_extent::block_y ? shape.block.y
                                                                       : shape.block.x;
  const unsigned whole = std::exchange(extent, (extent - 1) / merged.threads + 1);
  const bool divides = merges_blocks
                           ? whole >= merged.threads
                           : whole % merged.threads == 0 && threads_in(shape.block) % warp_threads == 0;
  return divides && has_room_to_merge(threads_in(shape.block), shape.shared_bytes) ? std::optional(shape)
                                                                                   : std::nullopt;
}

/// Whether the registers hold all of the merged threads' values, and enough warps fit to hide latency.
bool kernel_code::has_room_to_merge(unsigned threads, std::size_t shared_bytes) {
  constexpr unsigned fewest_resident_threads = 512;
  const std::uint64_t question = std::uint64_t{shared_bytes} << 16 | threads << 1;
  std::uint64_t verdict = last_verdict_.load(std::memory_order_relaxed);
  if ((verdict & ~std::uint64_t{1}) != question) {
    loaded_function& code = merged_.for_block(threads);
    const bool fits = code.local_bytes() == 0 &&
                      code.active_blocks(threads, shared_bytes) * threads >= fewest_resident_threads;
    verdict = question | (fits ? 1 : 0);
    last_verdict_.store(verdict, std::memory_order_relaxed);
  }
  return (verdict & 1) != 0;
}

} // namespace kernelc::detail::cuda
