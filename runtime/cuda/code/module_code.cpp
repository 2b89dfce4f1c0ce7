#include "cuda/code/module_code.hpp"

#include <kernelc/error.hpp>

namespace kernelc::detail::cuda {
namespace {

/// Loading a module may wait for running kernels, so a file that compiles quickly is loaded in one go.
constexpr std::size_t largest_always_whole = std::size_t{48} << 10;
/// An entry is compiled alone if, with the tables and functions that all share, it is at most this part of
/// the file.
constexpr std::size_t parts_worth_splitting = 4;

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

/// The one for the newest architecture that the GPU can run.
const format::target& best_target(const context& owner, const format::module& module) {
  const unsigned card = architecture_of(owner);
  const format::target* best = nullptr;
  std::string targets;
  for (const format::target& target : module.targets) {
    if (target.kind != format::target_kind::gpu)
      continue;
    targets += " sm_" + std::to_string(target.architecture) + suffix_of(target);
    if (runs_on(target, card) && (best == nullptr || target.architecture > best->architecture ||
                                  (target.architecture == best->architecture && target.is_exact)))
      best = &target;
  }
  if (best != nullptr)
    return *best;
  throw driver_error("the kernels of '" + module.source + "' were compiled for" +
                     (targets.empty() ? " no GPU" : targets) + ", which " + owner.properties.name +
                     " cannot run; compile with --gpu-arch=sm_" + std::to_string(card));
}

} // namespace

module_code& module_code::of(context& owner, const registered_module& module) {
  return module.code[owner.table_position].get<module_code>(
      [&] { return std::make_unique<module_code>(owner, module.info); });
}

module_code::module_code(context& owner, const format::module& module)
    : context_(owner), module_(module), target_(best_target(owner, module)) {}

std::shared_ptr<loaded_module> module_code::load(const registered_kernel& kernel, std::string_view symbol) {
  const std::lock_guard lock(mutex_);
  if (!whole_ && !has_machine_code() && text().size() > largest_always_whole &&
      can_stand_alone(kernel.compiled_for(target_)))
    if (const auto alone = extract(symbol, 0);
        alone && alone->text.size() <= text().size() / parts_worth_splitting)
      return std::make_shared<loaded_module>(context_, alone->text, "kernel '" + kernel.info.name + "'");
  if (!whole_)
    whole_ = load_whole();
  return whole_;
}

std::shared_ptr<loaded_module> module_code::load_bounded(const registered_kernel& kernel,
                                                         std::string_view symbol, unsigned threads) {
  const std::lock_guard lock(mutex_);
  const std::optional<ptx::variant> alone = extract(symbol, threads);
  return alone ? std::make_shared<loaded_module>(context_, alone->text, "kernel '" + kernel.info.name + "'")
               : nullptr;
}

std::optional<ptx::variant> module_code::extract(std::string_view symbol, unsigned max_threads) {
  if (entries_.empty())
    entries_ = ptx::find_entries(text());
  return ptx::make_variant(text(), entries_, symbol, {.max_threads = max_threads});
}

std::shared_ptr<loaded_module> module_code::load_whole() {
  const std::string origin = "the kernels of '" + module_.source + "'";
  if (has_machine_code()) {
    try {
      return std::make_shared<loaded_module>(context_, target_.cubin, origin);
    } catch (const driver_error&) { // It also needs a driver as new as its toolkit.
      if (target_.ptx.empty())
        throw;
    }
  }
  return std::make_shared<loaded_module>(context_, target_.ptx, origin);
}

/// Machine code runs only within its major version.
bool module_code::has_machine_code() const noexcept {
  return !target_.cubin.empty() && target_.architecture / 10 == architecture_of(context_) / 10;
}

} // namespace kernelc::detail::cuda
