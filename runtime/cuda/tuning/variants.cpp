#include "cuda/tuning/variants.hpp"

#include "cuda/code/module_code.hpp"
#include "cuda/ptx/approximations.hpp"
#include "cuda/ptx/reshape.hpp"
#include "cuda/ptx/variant.hpp"
#include "device/launch_transform.hpp"

#include <algorithm>

namespace kernelc::detail::cuda {
namespace {

// These bound the memory of all variants.
constinit std::atomic<std::ptrdiff_t> source_bytes_left = std::ptrdiff_t{64} << 20;
constexpr std::ptrdiff_t least_bytes_counted = 16 << 10;
constexpr std::size_t max_source_bytes = std::size_t{2} << 20;
/// How much more local memory a register budget may cost. More than that never pays.
constexpr std::size_t max_spilled_bytes = 96;

std::vector<std::size_t> specializable_inputs(const format::entry& entry) {
  std::vector<std::size_t> found;
  for (std::size_t index = 0; index < entry.inputs.size() && found.size() < workload::max_values; ++index) {
    if (entry.inputs[index].is_specializable && entry.inputs[index].size <= sizeof(std::uint64_t))
      found.push_back(index);
  }
  return found;
}

} // namespace

variant_maker::variant_maker(context& owner, const registered_kernel& described, const format::entry& chosen,
                             loaded_function& function)
    : gpu(owner), kernel(described), code(kernel.compiled_for(module_code::of(gpu, kernel.module).target())),
      entry(chosen),
      plain{{.entry = static_cast<std::uint32_t>(&entry - code.entries.data())}, &entry, &function},
      value_inputs(specializable_inputs(entry)) {}

const std::string& variant_maker::source_of(const format::entry& which) const {
  return module_code::of(gpu, kernel.module).source_of(which.symbol);
}

bool variant_maker::do_entries_agree() const {
  const ptx::outline& module = module_code::of(gpu, kernel.module).outline();
  return !code.may_reorder_math && std::ranges::none_of(code.entries, [&](const format::entry& each) {
    return ptx::approximates_constants(module.extract(each.symbol));
  });
}

std::size_t variant_maker::fingerprint() const {
  const ptx::outline& module = module_code::of(gpu, kernel.module).outline();
  std::size_t all = 0;
  for (const format::entry& each : code.entries) {
    const ptx::entry* text = module.find(each.symbol);
    all = all * 31 + (text != nullptr ? std::hash<std::string_view>{}(text->body) : 0);
  }
  return all;
}

/// `own` is the launch that the recipe's entry expects. `bound` limits the registers to a block of that size.
std::optional<std::string> variant_maker::write(const recipe& way, const workload& launches,
                                                const config& own, unsigned bound) const {
  const format::entry& which = code.entries[way.entry];
  const std::string& source = source_of(which);
  const ptx::outline module(source);
  const ptx::entry* text = module.find(which.symbol);
  if (text == nullptr || source.size() > max_source_bytes ||
      (way.min_blocks != 0 && ptx::has_fixed_resources(*text)) ||
      (way.block && (code.needs.cooperates || own.shared_bytes != 0 ||
                     !ptx::has_independent_threads(source, which.symbol))))
    return std::nullopt;

  ptx::assumptions assumed{.max_threads = bound, .min_blocks = way.min_blocks};
  if (way.is_specialized) {
    assumed.block = own.block;
    for (std::size_t index = 0; launches.has_values && index < value_inputs.size(); ++index)
      assumed.parameters[value_inputs[index]] = launches.values[index];
  }
  ptx::variant changed = *ptx::make_variant(source, which.symbol, assumed);
  if (way.block)
    return ptx::reshape_blocks(changed.text, which.symbol, own.block, *way.block);
  if (changed.replaced == 0 && way.min_blocks == 0 && &which == &entry)
    return std::nullopt;
  return std::move(changed.text);
}

loaded_function* variant_maker::compile(const std::string& source, const format::entry& which) {
  std::unique_ptr<compiled_ptx> compiled;
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = functions_.find(source); known != functions_.end())
      return known->second.get();
    if (auto earlier = postponed_.extract(source))
      compiled = std::move(earlier.mapped());
  }
  if (!compiled) {
    gpu.gate.close(gpu).unlock(); // A driver that is told to load eagerly does so as it compiles.
    if ((source_bytes_left -= std::max(std::ssize(source), least_bytes_counted)) < 0)
      return nullptr;
    compiled = std::make_unique<compiled_ptx>(gpu, source, "a variant");
  }
  try {
    const std::unique_lock closed = gpu.gate.close(gpu);
    auto function = std::make_unique<loaded_function>(
        std::make_shared<loaded_module>(std::move(compiled), "a variant"), which.symbol);
    const std::lock_guard lock(mutex_);
    return functions_.try_emplace(source, std::move(function)).first->second.get();
  } catch (const loading_postponed&) {
    const std::lock_guard lock(mutex_);
    postponed_.emplace(source, std::move(compiled));
    throw;
  }
}

/// Blocks that wait for each other must all run at once. A program sizes such a grid for the plain code, so
/// where that may hold a whole grid of this workload, a variant must too.
bool variant_maker::keeps_grid_resident(loaded_function& function, const workload& launches,
                                        const config& own) const {
  const auto capacity = [&](loaded_function& of) {
    return static_cast<std::uint64_t>(of.active_blocks(threads_in(own.block), own.shared_bytes)) *
           static_cast<std::uint64_t>(gpu.properties.multiprocessors);
  };
  const std::uint64_t fewest_blocks = std::uint64_t{1} << (launches.size_class - 1);
  const std::uint64_t before = capacity(*plain.function);
  return fewest_blocks > before || capacity(function) >= std::min(before, 2 * fewest_blocks - 1);
}

const variant* variant_maker::make(const recipe& way, const workload& launches, const config& example) {
  const format::entry& which = code.entries[way.entry];
  if (!can_replace(which, entry, example))
    return nullptr;
  const config own = transformed(example, which.transform);
  const unsigned threads = threads_in(way.block.value_or(own.block));
  if (way == plain.way)
    return plain.function->max_threads() >= threads ? &plain : nullptr;

  // The JIT compiler does not know the block's size, and may use more registers than the block can have.
  loaded_function* function = nullptr;
  for (const unsigned bound : {way.min_blocks != 0 ? threads : 0, threads}) {
    if (function != nullptr && function->max_threads() >= threads)
      break;
    const std::optional<std::string> source = write(way, launches, own, bound);
    if (!source || (function = compile(*source, which)) == nullptr)
      return nullptr;
  }
  // Unrolling or merging that spills registers costs more than it gains.
  const std::size_t most_local_bytes =
      plain.function->local_bytes() + (way.min_blocks != 0 ? max_spilled_bytes : 0);
  // A kernel that has a merged entry, or whose blocks can be reshaped, waits for no other block.
  const bool may_wait = !way.block && std::ranges::find(code.entries, format::entry_kind::merged,
                                                        &format::entry::kind) == code.entries.end();
  if (function->max_threads() < threads || function->local_bytes() > most_local_bytes ||
      (may_wait && !keeps_grid_resident(*function, launches, own)))
    return nullptr;
  const std::lock_guard lock(mutex_);
  return &variants_.emplace_back(variant{way, &which, function});
}

} // namespace kernelc::detail::cuda
