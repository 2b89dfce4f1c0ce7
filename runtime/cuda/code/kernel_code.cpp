#include "cuda/code/kernel_code.hpp"

#include "base/settings.hpp"
#include "cuda/code/module_code.hpp"
#include "device/launch_transform.hpp"
#include "device/stacks.hpp"

#include <cassert>

namespace kernelc::detail::cuda {
namespace {

constexpr std::array<unsigned, 3> tier_threads{0, 512, 1024};

} // namespace

entry_code::entry_code(context& owner, const registered_kernel& kernel, const format::entry& entry) noexcept
    : context_(owner), kernel_(kernel), entry_(entry) {}

loaded_function& entry_code::load(std::size_t tier) {
  const std::lock_guard lock(mutex_);
  if (owners_[tier])
    return *owners_[tier];
  module_code& file = module_code::of(context_, kernel_.module);
  std::shared_ptr<loaded_module> code = tier == 0
                                            ? file.load(kernel_, entry_.symbol)
                                            : file.load_bounded(kernel_, entry_.symbol, tier_threads[tier]);
  if (!code)
    return *owners_[0]; // Whose launch says what the limit is.
  auto function = std::make_unique<loaded_function>(std::move(code), entry_.symbol);
  // A variant could need more registers, and then not hold a grid that the launch has accepted.
  if (tier == 0 && specializing_enabled() && !kernel_.compiled_for(file.target()).needs.syncs_grid)
    specializer_ = specializer::make(context_, kernel_, file.target(), entry_, function->local_bytes());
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

std::unique_lock<std::mutex> entry_code::hold_stacks(const kernel_launch& work, const loaded_function& code,
                                                     handle stream) {
  const format::needs& needs = kernel_.compiled_for(*work.target).needs;
  if (!needs.stack)
    return {};
  return context_.stacks.hold(
      code.local_bytes() + stack_bytes_for(needs, context_.properties) + needs.stack_margin_bytes, stream);
}

void entry_code::prepare(const kernel_launch& work) {
  hold_stacks(work, for_block(threads_in(transformed(work.shape, entry_.transform).block)), nullptr);
}

void entry_code::launch(const kernel_launch& work, handle stream) {
  const config shape = transformed(work.shape, entry_.transform);
  loaded_function* function = &for_block(threads_in(shape.block));
  if (loaded_function* special = specializer_ ? specializer_->choose(shape.block, work.parameters) : nullptr)
    function = special;

  parameter_list parameters(entry_.inputs.size() + 2);
  for (const format::input& input : entry_.inputs)
    parameters.add(work.parameters.data() + input.position);
  if (entry_.block_address_position != format::no_offset)
    parameters.add(work.parameters.data() + entry_.block_address_position);
  if (takes_extent(entry_))
    parameters.add(reinterpret_cast<const std::byte*>(&work.shape.grid.x));
  const std::unique_lock stacks = hold_stacks(work, *function, stream);
  function->launch(kernel_.info.name, shape, parameters.data(), stream,
                   kernel_.compiled_for(*work.target).needs.syncs_grid);
}

bool entry_code::has_room(unsigned threads, std::size_t shared_bytes) {
  constexpr unsigned fewest_resident_threads = 512;
  const std::uint64_t question = std::uint64_t{shared_bytes} << 16 | threads << 1;
  std::uint64_t verdict = last_verdict_.load(std::memory_order_relaxed);
  if ((verdict & ~std::uint64_t{1}) != question) {
    const context_scope scope(context_);
    loaded_function& code = for_block(threads);
    const bool fits = code.local_bytes() == 0 &&
                      code.active_blocks(threads, shared_bytes) * threads >= fewest_resident_threads;
    verdict = question | (fits ? 1 : 0);
    last_verdict_.store(verdict, std::memory_order_relaxed);
  }
  return (verdict & 1) != 0;
}

entry_code& kernel_code::of(context& owner, const registered_kernel& kernel, const format::entry& entry) {
  auto& code = kernel.code[owner.table_position].get<kernel_code>(
      [&] { return std::make_unique<kernel_code>(owner, kernel); });
  const auto position = static_cast<std::size_t>(&entry - code.described_.data());
  assert(position < code.entries_.size());
  return code.entries_[position];
}

kernel_code::kernel_code(context& owner, const registered_kernel& kernel)
    : described_(kernel.compiled_for(module_code::of(owner, kernel.module).target()).entries) {
  for (const format::entry& entry : described_)
    entries_.emplace_back(owner, kernel, entry);
}

} // namespace kernelc::detail::cuda
