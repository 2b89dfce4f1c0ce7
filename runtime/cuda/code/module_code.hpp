// Has the driver compile the entries of one file, for one context, which must be current.
#pragma once

#include "cuda/code/loaded_code.hpp"
#include "cuda/code/ptx.hpp"
#include "module/registry.hpp"

namespace kernelc::detail::cuda {

/// Whether an entry behaves the same in any copy of its module. Modules have no mutable state, but each copy
/// has its own constants, whose addresses a kernel could store.
inline bool can_stand_alone(const format::compiled_kernel& kernel) {
  return !kernel.stores_pointers && !kernel.needs.stack;
}

class module_code final : public attachment {
public:
  /// Throws `driver_error` if the GPU runs none of the module's targets.
  static module_code& of(context& owner, const registered_module& module);
  module_code(context& owner, const format::module& module);

  const format::target& target() const noexcept { return target_; }
  std::string_view text() const noexcept { return target_.ptx; }
  /// A module that has the entry: the whole file, unless it is much less work to compile that entry alone.
  std::shared_ptr<loaded_module> load(const registered_kernel& kernel, std::string_view symbol);
  /// The entry alone, with few enough registers for blocks of `threads`. Null if there is no PTX for it.
  std::shared_ptr<loaded_module> load_bounded(const registered_kernel& kernel, std::string_view symbol,
                                              unsigned threads);

private:
  std::optional<ptx::variant> extract(std::string_view symbol, unsigned max_threads);
  std::shared_ptr<loaded_module> load_whole();
  bool has_machine_code() const noexcept;

  context& context_;
  const format::module& module_;
  const format::target& target_;

  std::mutex mutex_;
  std::vector<ptx::entry> entries_; ///< Found when first needed.
  std::shared_ptr<loaded_module> whole_;
};

} // namespace kernelc::detail::cuda
