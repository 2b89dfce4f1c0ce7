#include "cuda/code/module_code.hpp"

#include "base/loading_timer.hpp"
#include "base/settings.hpp"
#include "cuda/ptx/approximations.hpp"
#include "cuda/ptx/calls.hpp"
#include "cuda/ptx/rounding.hpp"
#include "cuda/ptx/variant.hpp"
#include "cuda/ptx/version.hpp"

#include <kernelc/error.hpp>

#include <tuple>
#include <utility>

namespace kernelc::detail::cuda {
namespace {

// These bound the work that goes into entries which may never run, and how long an exit may have to wait for
// it.
constexpr std::size_t most_entries_ahead = 96;
constexpr std::size_t most_kernels_while_starting = 48;
constexpr std::size_t most_bytes_ahead = std::size_t{64} << 10; ///< Of one entry's PTX.

unsigned architecture_of(const context& owner) {
  return static_cast<unsigned>(owner.properties.compute_major * 10 + owner.properties.compute_minor);
}

/// `a` for code that runs on its own architecture alone, and `f` for code that also runs on the later ones of
/// the same major version. The PTX says which.
std::string suffix_of(const format::target& target) {
  if (!target.is_exact)
    return "";
  return target.ptx.find("\n.target sm_" + std::to_string(target.architecture) + "f") != std::string::npos
             ? "f"
             : "a";
}

bool runs_on(const format::target& target, unsigned card) {
  if (target.architecture >= card || !target.is_exact)
    return target.architecture <= card;
  return target.architecture / 10 == card / 10 && suffix_of(target) == "f";
}

/// The one for the newest architecture that the GPU can run, preferring those whose PTX the driver can read.
/// Any other is chosen only so that its machine code is tried, or the driver says what it lacks.
const format::target& best_target(const context& owner, const format::module& module) {
  const unsigned card = architecture_of(owner);
  int driver_version = 0;
  driver.cuDriverGetVersion(&driver_version);
  const auto merit = [&](const format::target& target) {
    return std::tuple(ptx::oldest_driver_for(target.ptx) <= driver_version, target.architecture,
                      target.is_exact);
  };
  const format::target* best = nullptr;
  std::string targets;
  for (const format::target& target : module.targets) {
    if (target.kind != format::target_kind::gpu)
      continue;
    targets += " sm_" + std::to_string(target.architecture) + suffix_of(target);
    if (runs_on(target, card) && (best == nullptr || merit(target) > merit(*best)))
      best = &target;
  }
  if (best != nullptr)
    return *best;
  throw driver_error("the kernels of '" + module.source + "' were compiled for" +
                     (targets.empty() ? " no GPU" : targets) + ", which " + owner.properties.name +
                     " cannot run; compile with --gpu-arch=sm_" + std::to_string(card));
}

/// The driver shares out registers over a whole entry and all that it calls, in a time that grows faster than
/// their size. That is not worth the wait for code full of calls, such as what uses strings or containers.
std::shared_ptr<loaded_module> load_source(context& owner, const std::string& source,
                                           const format::needs& needs, const std::string& origin) {
  constexpr std::size_t many_calls = 48;
  return (needs.allocates || needs.stack) && ptx::count_calls(source) >= many_calls
             ? load_function_by_function(owner, source, needs.stack, origin)
             : load_best_code(owner, source, origin);
}

} // namespace

module_code& module_code::of(context& owner, const registered_module& module) {
  return module.code[owner.table_position].get<module_code>(
      [&] { return std::make_unique<module_code>(owner, module); });
}

// Only a library can be compiled without a context, and it cannot wait for the size of printf's buffer.
void module_code::compile_while_starting(context& owner) noexcept try {
  if (!has_libraries() || print_buffer_bytes() || !specializing_enabled())
    return;
  std::size_t kernels = 0;
  for (const std::shared_ptr<const registered_module>& module : list_modules()) {
    if ((kernels += module->kernels.size()) > most_kernels_while_starting)
      return;
    if (module_code& file = of(owner, *module); file.target_.cubin.empty())
      file.compile_ahead(0, module->kernels.size());
  }
} catch (const std::exception&) {
  return; // A launch will say what is wrong.
}

module_code::module_code(context& owner, const registered_module& module)
    : context_(owner), module_(module), target_(best_target(owner, module.info)) {}

const ptx::outline& module_code::outline() {
  std::call_once(is_outlined_, [&] { outline_.emplace(target_.ptx); });
  return *outline_;
}

bool module_code::can_stand_alone(const format::compiled_kernel& kernel, std::string_view symbol) {
  return !kernel.stores_pointers || !outline().uses_constants(symbol);
}

const std::string& module_code::source_of(std::string_view symbol) {
  part& own = part_for(symbol);
  std::call_once(own.has_source,
                 [&] { own.source = ptx::pin_approximations(ptx::pin_rounding(outline().extract(symbol))); });
  return own.source;
}

bool module_code::can_vary(const format::compiled_kernel& kernel, std::string_view symbol) {
  // Machine code was made from the PTX as it is.
  return can_stand_alone(kernel, symbol) &&
         (!load_machine_code() || source_of(symbol) == outline().extract(symbol));
}

module_code::part& module_code::part_for(std::string_view symbol) {
  const std::lock_guard lock(mutex_);
  return parts_[symbol];
}

std::shared_ptr<loaded_module> module_code::load(const registered_kernel& kernel, std::string_view symbol) {
  if (std::shared_ptr<loaded_module> whole = load_machine_code())
    return whole;
  compile_ahead(kernel.position + 1, target_.kernels.size() - 1);
  if (!can_stand_alone(kernel.compiled_for(target_), symbol))
    return load_sharers_of_constants();
  part& own = part_for(symbol);
  std::unique_lock lock(own.mutex, std::defer_lock);
  {
    const loading_timer timer;
    lock.lock();
  }
  const std::string origin = "kernel '" + kernel.info.name + "'";
  if (own.compiled)
    own.loaded = std::make_shared<loaded_module>(std::move(own.compiled), origin);
  else if (!own.loaded)
    own.loaded = load_source(context_, source_of(symbol), kernel.compiled_for(target_).needs, origin);
  return own.loaded;
}

std::shared_ptr<loaded_module> module_code::load_bounded(const registered_kernel& kernel,
                                                         std::string_view symbol, unsigned threads) {
  const std::optional<ptx::variant> alone =
      ptx::make_variant(source_of(symbol), symbol, {.max_threads = threads});
  return alone ? load_best_code(context_, alone->text, "kernel '" + kernel.info.name + "'") : nullptr;
}

/// Null if there is none that this GPU and its driver take. It runs only within its major version.
std::shared_ptr<loaded_module> module_code::load_machine_code() {
  if (target_.cubin.empty() || target_.architecture / 10 != architecture_of(context_) / 10)
    return nullptr;
  const std::lock_guard lock(machine_code_.mutex);
  try {
    if (!machine_code_.loaded && !is_machine_code_refused_)
      machine_code_.loaded = std::make_shared<loaded_module>(context_, target_.cubin,
                                                             "the kernels of '" + module_.info.source + "'");
  } catch (const driver_error&) { // It also needs a driver as new as its toolkit.
    if (target_.ptx.empty())
      throw;
    is_machine_code_refused_ = true;
  }
  return machine_code_.loaded;
}

std::shared_ptr<loaded_module> module_code::load_sharers_of_constants() {
  const std::lock_guard lock(sharers_.mutex);
  if (sharers_.loaded)
    return sharers_.loaded;
  std::vector<std::string_view> symbols;
  format::needs of_any;
  for (const format::compiled_kernel& kernel : target_.kernels) {
    for (const format::entry& entry : kernel.entries) {
      if (can_stand_alone(kernel, entry.symbol))
        continue;
      symbols.push_back(entry.symbol);
      of_any.allocates = of_any.allocates || kernel.needs.allocates;
      of_any.stack = of_any.stack || kernel.needs.stack;
    }
  }
  sharers_.loaded = load_source(context_, outline().extract(symbols), of_any,
                                "the kernels of '" + module_.info.source + "'");
  return sharers_.loaded;
}

/// Kernels tend to run in the order in which they are written. Most launches take the first entry that
/// changes nothing of the grid, and large ones an entry before that.
void module_code::compile_ahead(std::size_t first, std::size_t count) {
  if (!specializing_enabled() || has_looked_ahead_.exchange(true))
    return;
  for (std::size_t next = first; next < first + count && upcoming_.size() < most_entries_ahead; ++next) {
    const format::compiled_kernel& kernel = target_.kernels[next % target_.kernels.size()];
    for (const format::entry& entry : kernel.entries) {
      upcoming_.emplace_back(&kernel, entry.symbol);
      if (entry.transform.divisor == 1)
        break;
    }
  }
  while (compilers_.size() < std::min<std::size_t>(upcoming_.size(), background_threads()))
    run_in_background(module_.weak_from_this(), compilers_.emplace_back(*this), urgency::when_idle);
}

bool module_code::compile_next() noexcept {
  const std::size_t position = next_upcoming_++;
  if (position >= upcoming_.size())
    return false;
  try {
    const auto [kernel, symbol] = upcoming_[position];
    const std::string& source = source_of(symbol);
    part& own = part_for(symbol);
    const std::unique_lock lock(own.mutex, std::try_to_lock);
    if (lock && !own.loaded && source.size() <= most_bytes_ahead && can_stand_alone(*kernel, symbol)) {
      std::optional<context_scope> scope;
      if (context_.is_started())
        scope.emplace(context_);
      own.compiled = std::make_unique<compiled_ptx>(context_, source, "a kernel");
    }
    return true;
  } catch (const std::exception&) {
    return false; // A launch of that kernel will say what is wrong.
  }
}

} // namespace kernelc::detail::cuda
