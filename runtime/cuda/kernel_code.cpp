#include "cuda/kernel_code.hpp"

#include "cuda/ptx.hpp"
#include "device/settings.hpp"

#include <kernelc/error.hpp>

namespace kernelc::detail::cuda {
namespace {

constexpr unsigned warp_threads = 32;
constexpr std::array<unsigned, 3> tier_threads{0, 512, 1024};

unsigned architecture_of(const context& owner) {
  return static_cast<unsigned>(owner.properties.compute_major * 10 + owner.properties.compute_minor);
}

/// The one for the newest architecture that the GPU can run.
const format::image& best_image(const context& owner, const format::module& module) {
  const unsigned card = architecture_of(owner);
  const format::image* best = nullptr;
  for (const format::image& image : module.images) {
    const bool runs = image.is_exact ? image.architecture == card : image.architecture <= card;
    if (runs && (best == nullptr || image.architecture > best->architecture || image.is_exact))
      best = &image;
  }
  if (best != nullptr)
    return *best;
  std::string targets;
  for (const format::image& image : module.images)
    targets += " sm_" + std::to_string(image.architecture) + (image.is_exact ? "a" : "");
  throw driver_error("the kernels of '" + module.source + "' were compiled for" +
                     (targets.empty() ? " no GPU" : targets) + ", which " + owner.properties.name +
                     " cannot run; compile with --gpu-arch=sm_" + std::to_string(card));
}

unsigned threads_in(dim3 block) { return block.x * block.y * block.z; }

/// How many times over the launch's threads would fill the GPU.
double waves_of(const context& owner, const config& shape) {
  return 1.0 * shape.grid.x * shape.grid.y * shape.grid.z * threads_in(shape.block) /
         (owner.properties.multiprocessors * owner.properties.max_threads_per_multiprocessor);
}

class module_code final : public attachment {
public:
  std::shared_ptr<loaded_module> get(context& owner, const format::module& module) {
    const std::lock_guard lock(mutex_);
    if (!loaded_)
      loaded_ = load(owner, module);
    return loaded_;
  }

private:
  static std::shared_ptr<loaded_module> load(context& owner, const format::module& module) {
    const format::image& image = best_image(owner, module);
    const std::string origin = "the kernels of '" + module.source + "'";
    // Machine code runs only within its major version, and only under a driver as new as its toolkit.
    if (!image.cubin.empty() && image.architecture / 10 == architecture_of(owner) / 10) {
      try {
        return std::make_shared<loaded_module>(owner, image.cubin, origin);
      } catch (const driver_error&) {
        if (image.ptx.empty())
          throw;
      }
    }
    return std::make_shared<loaded_module>(owner, image.ptx, origin);
  }

  std::mutex mutex_;
  std::shared_ptr<loaded_module> loaded_;
};

} // namespace

entry_code::entry_code(context& owner, const registered_kernel& kernel, const format::entry& entry,
                       const std::string& symbol) noexcept
    : context_(owner), kernel_(kernel), entry_(entry), symbol_(symbol) {}

loaded_function& entry_code::load(std::size_t tier) {
  const std::lock_guard lock(mutex_);
  if (owners_[tier])
    return *owners_[tier];
  const registered_module& module = kernel_.module;
  const std::string& text = best_image(context_, module.info).ptx;
  std::shared_ptr<loaded_module> code;
  if (tier == 0) {
    code = module.code[context_.slot]
               .get<module_code>([] { return std::make_unique<module_code>(); })
               .get(context_, module.info);
  } else if (const auto variant = ptx::make_variant(text, symbol_, {.max_threads = tier_threads[tier]})) {
    code = std::make_shared<loaded_module>(context_, variant->text, "kernel '" + kernel_.info.name + "'");
  } else {
    return *owners_[0]; // Whose launch says what the limit is.
  }
  auto function = std::make_unique<loaded_function>(std::move(code), symbol_);
  if (kernel_.info.needs_stack)
    context_.reserve_stack(stack_bytes() + function->local_bytes());
  if (tier == 0 && specializing_enabled())
    specializer_ = specializer::make(context_, kernel_, entry_, symbol_, text, function->local_bytes());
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

void entry_code::launch(const kernel_launch& work, dim3 block, handle stream) {
  loaded_function* function = &for_block(threads_in(block));
  if (loaded_function* special = specializer_ ? specializer_->choose(block, work.parameters) : nullptr)
    function = special;

  parameter_list parameters(entry_.inputs.size() + 2);
  for (const format::input& input : entry_.inputs)
    parameters.add(work.parameters.data() + input.position);
  if (entry_.block_address_position != format::no_offset)
    parameters.add(work.parameters.data() + entry_.block_address_position);
  config shape = work.shape;
  shape.block = block;
  if (entry_.coarsening != 0) {
    parameters.add(reinterpret_cast<const std::byte*>(&work.shape.grid.x));
    if (shape.grid.x >= entry_.coarsening && waves_of(context_, shape) >= 2.0 * entry_.coarsening)
      shape.grid.x = (shape.grid.x - 1) / entry_.coarsening + 1;
  }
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
  if (!merged_block(work))
    for_block(work.is_tuned, threads_in(work.shape.block));
}

void kernel_code::launch(const kernel_launch& work, handle stream) {
  if (const std::optional<dim3> block = merged_block(work))
    merged_.launch(work, *block, stream);
  else
    (work.is_tuned ? tuned_ : general_).launch(work, work.shape.block, stream);
}

std::optional<dim3> kernel_code::merged_block(const kernel_launch& work) {
  const format::merged_entry& merged = info_.merged;
  if (!work.is_tuned || merged.symbol.empty())
    return std::nullopt;
  dim3 block = work.shape.block;
  unsigned& extent = merged.is_along_y ? block.y : block.x;
  if (extent % merged.threads != 0)
    return std::nullopt;
  extent /= merged.threads;
  // The real threads must still make whole warps, and fill half of the GPU.
  if (threads_in(block) % warp_threads != 0 || 2 * waves_of(context_, work.shape) < merged.threads ||
      !has_room_to_merge(threads_in(block), work.shape.shared_bytes))
    return std::nullopt;
  return block;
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
