#include "cuda/code/kernel_code.hpp"

#include "base/settings.hpp"
#include "cuda/code/module_code.hpp"
#include "cuda/ptx/reshape.hpp"
#include "cuda/ptx/waiting.hpp"
#include "device/launch_transform.hpp"
#include "device/stacks.hpp"

#include <algorithm>
#include <cassert>

namespace kernelc::detail::cuda {
namespace {

/// Tiles count on the registers that these leave, in `fits_warpgroups`.
constexpr std::array<unsigned, 4> tier_threads{0, 384, 512, 1024};

} // namespace

entry_code::entry_code(context& owner, const registered_kernel& kernel, const format::entry& entry) noexcept
    : context_(owner), kernel_(kernel), entry_(entry) {}

loaded_function& entry_code::load(std::size_t tier) {
  const std::lock_guard lock(mutex_);
  if (owners_[tier])
    return *owners_[tier];
  const context_scope scope(context_);
  module_code& file = module_code::of(context_, kernel_.module);
  std::shared_ptr<loaded_module> code = tier == 0
                                            ? file.load(kernel_, entry_.symbol)
                                            : file.load_bounded(kernel_, entry_.symbol, tier_threads[tier]);
  if (!code)
    return *owners_[0]; // Whose launch says what the limit is.
  auto function = std::make_unique<loaded_function>(std::move(code), entry_.symbol);
  // A variant's frames could differ from those that the stacks are sized for. And it could need more
  // registers, and then not hold a cooperative grid that the launch has accepted.
  const format::compiled_kernel& compiled = kernel_.compiled_for(file.target());
  if (tier == 0 && specializing_enabled() && !compiled.needs.stack && !compiled.needs.syncs_grid &&
      std::ranges::all_of(compiled.entries,
                          [&](const format::entry& each) { return file.can_vary(compiled, each.symbol); }))
    tuner_ = std::make_unique<tuner>(context_, kernel_, entry_, *function);
  if (tier == 0 && specializing_enabled() && !compiled.is_straight)
    may_wait_ = file.target().ptx.empty() || ptx::may_poll(file.outline().extract(entry_.symbol));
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
  return threads <= compiled.max_threads() ? compiled
                                           : get(threads <= tier_threads[1]   ? 1
                                                 : threads <= tier_threads[2] ? 2
                                                                              : 3);
}

std::unique_lock<std::mutex> entry_code::hold_stacks(const kernel_launch& work, const loaded_function& code,
                                                     handle stream) {
  const format::needs& needs = kernel_.compiled_for(*work.target).needs;
  if (!needs.stack)
    return {};
  const context_scope scope(context_);
  return context_.stacks.hold(
      code.local_bytes() + stack_bytes_for(needs, context_.properties) + needs.stack_margin_bytes, stream);
}

void entry_code::load_for_first(const kernel_launch& work) {
  if (has_first_.load(std::memory_order_acquire))
    return;
  load(0);
  if (tuner_)
    tuner_->recall(work.shape, work.parameters);
  has_first_.store(true, std::memory_order_release);
}

void entry_code::prepare(const kernel_launch& work) {
  load_for_first(work);
  hold_stacks(work, for_block(threads_in(transformed(work.shape, entry_.transform).block)), nullptr);
}

bool entry_code::may_wait(const kernel_launch& work) {
  load_for_first(work);
  return may_wait_;
}

void entry_code::launch(const kernel_launch& work, handle stream) {
  load_for_first(work);
  const auto run = [&](const variant* code) { enqueue(work, code, stream); };
  if (search* tuning = tuner_ ? tuner_->find(work.shape, work.parameters) : nullptr)
    tuning->launch(work.shape, stream, launcher(run));
  else
    run(nullptr);
}

void entry_code::enqueue(const kernel_launch& work, const variant* code, handle stream) {
  const format::entry& entry = code != nullptr ? *code->entry : entry_;
  const config seen = transformed(work.shape, entry.transform);
  const bool is_reshaped = code != nullptr && code->way.block;
  const std::optional<config> shape = is_reshaped ? ptx::reshaped(seen, *code->way.block) : seen;
  if (!shape)
    return enqueue(work, nullptr, stream);
  loaded_function& function = code != nullptr ? *code->function : for_block(threads_in(seen.block));

  parameter_list parameters(entry.inputs.size() + 5);
  for (const format::input& input : entry.inputs)
    parameters.add(work.parameters.data() + input.position);
  if (entry.block_address_position != format::no_offset)
    parameters.add(work.parameters.data() + entry.block_address_position);
  if (takes_extent(entry))
    parameters.add(&work.shape.grid.x);
  if (is_reshaped) {
    for (const unsigned* extent : {&seen.grid.x, &seen.grid.y, &seen.grid.z})
      parameters.add(extent);
  }
  const std::unique_lock stacks = hold_stacks(work, function, stream);
  function.launch(kernel_.info.name, *shape, parameters.data(), stream,
                  kernel_.compiled_for(*work.target).needs.syncs_grid);
  if (work.entry_used != nullptr)
    *work.entry_used = &entry;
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
