// The loads of the parameters become constants in the PTX text, from which the driver's JIT compiler unrolls
// loops, folds strides and replaces divisions. Only integers change, and the PTX fixes the rounding of each
// floating-point operation, so results keep every bit.
#include "cuda/code/specializer.hpp"

#include "cuda/code/background.hpp"
#include "cuda/code/module_code.hpp"
#include "cuda/code/ptx.hpp"

#include <algorithm>
#include <cstring>

namespace kernelc::detail::cuda {
namespace {

/// With the limit on the size of its source, this bounds the memory of all variants.
constinit std::atomic<int> variants_left_in_process = 512;
constexpr std::size_t max_text_size = std::size_t{2} << 20;

} // namespace

specializer::specializer(context& owner, const registered_kernel& kernel, const format::entry& entry,
                         std::string_view text, std::size_t local_bytes)
    : context_(owner), module_(kernel.module.weak_from_this()), entry_(entry), symbol_(entry.symbol),
      text_(text), local_bytes_(local_bytes) {
  for (std::size_t index = 0; index < entry.inputs.size() && inputs_.size() < max_values; ++index) {
    if (entry.inputs[index].is_specializable && entry.inputs[index].size <= sizeof(std::uint64_t))
      inputs_.push_back(index);
  }
}

std::shared_ptr<specializer> specializer::make(context& owner, const registered_kernel& kernel,
                                               const format::target& target, const format::entry& entry,
                                               std::size_t local_bytes) {
  if (!can_stand_alone(kernel.compiled_for(target)))
    return nullptr;
  std::shared_ptr<specializer> made(new specializer(owner, kernel, entry, target.ptx, local_bytes));
  return kernel.compiled_for(target).is_straight && made->inputs_.empty() ? nullptr : made;
}

loaded_function* specializer::choose(dim3 block, std::span<const std::byte> parameters) noexcept {
  key seen{block};
  for (std::size_t index = 0; index < inputs_.size(); ++index) {
    const format::input& input = entry_.inputs[inputs_[index]];
    std::memcpy(&seen.values[index], parameters.data() + input.position, input.size);
  }
  const std::size_t count = variant_count_.load(std::memory_order_acquire);
  for (std::size_t index = 0; index < count; ++index) {
    if (variants_[index].wanted == seen)
      return variants_[index].ready.load(std::memory_order_acquire);
  }
  if (count < max_variants)
    note(seen, count);
  return nullptr;
}

void specializer::note(const key& seen, std::size_t variants) noexcept {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || variant_count_.load(std::memory_order_relaxed) != variants)
    return;
  const auto found = std::ranges::find(candidates_, seen, &candidate::wanted);
  if (found == candidates_.end()) {
    candidates_[next_candidate_++ % candidates_.size()] = {seen, 1};
    return;
  }
  // Each variant must have recurred twice as often as the last, so values that drift soon stop costing
  // anything.
  if (++found->sightings < 2U << variants || variants_left_in_process <= 0)
    return;
  variants_[variants].wanted = seen;
  if (!run_in_background({shared_from_this(), compile, variants}))
    return;
  --variants_left_in_process;
  variant_count_.store(variants + 1, std::memory_order_release);
}

void specializer::compile(void* self, std::size_t index) noexcept {
  auto& owner = *static_cast<specializer*>(self);
  const std::shared_ptr<const registered_module> module = owner.module_.lock();
  if (!module)
    return;
  variant& made = owner.variants_[index];
  try {
    made.owner = owner.build(made.wanted);
  } catch (const std::exception&) {
    return; // Launches go on with the entry as it was compiled.
  }
  made.ready.store(made.owner.get(), std::memory_order_release);
}

std::unique_ptr<loaded_function> specializer::build(const key& wanted) const {
  ptx::assumptions assumed{.block = wanted.block};
  for (std::size_t index = 0; index < inputs_.size(); ++index)
    assumed.parameters[inputs_[index]] = wanted.values[index];
  const unsigned threads = wanted.block.x * wanted.block.y * wanted.block.z;
  const context_scope scope(context_);
  for (const unsigned bound : {0U, threads}) {
    assumed.max_threads = bound;
    const std::optional<ptx::variant> source = ptx::make_variant(text_, symbol_, assumed);
    if (!source || source->replaced == 0 || source->text.size() > max_text_size)
      return nullptr;
    const std::string cubin = compile_ptx(context_, source->text, "a variant");
    auto function = std::make_unique<loaded_function>(
        std::make_shared<loaded_module>(context_, cubin, "a variant"), std::string(symbol_));
    // Unrolling that spills registers costs more than it gains.
    if (function->local_bytes() > local_bytes_)
      return nullptr;
    if (function->max_threads() >= threads)
      return function;
  }
  return nullptr;
}

} // namespace kernelc::detail::cuda
