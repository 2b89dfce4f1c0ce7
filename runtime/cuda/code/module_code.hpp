// Has the driver compile the entries of one file, for one context, which must be current.
#pragma once

#include "cuda/code/background.hpp"
#include "cuda/code/loaded_code.hpp"
#include "cuda/ptx/outline.hpp"
#include "module/registry.hpp"

#include <deque>
#include <map>

namespace kernelc::detail::cuda {

class module_code final : public attachment {
public:
  /// Throws `driver_error` if the GPU runs none of the module's targets.
  static module_code& of(context& owner, const registered_module& module);
  /// Has the program's first few kernels compiled in the background. The context need not exist yet.
  static void compile_while_starting(context& owner) noexcept;
  module_code(context& owner, const registered_module& module);

  const format::target& target() const noexcept { return target_; }
  const ptx::outline& outline();
  /// A module with only that entry, as the driver is to compile it.
  const std::string& source_of(std::string_view symbol);
  /// Whether the entry and all variants of it are sure to give the same bits.
  bool can_vary(const format::compiled_kernel& kernel, std::string_view symbol);

  /// A module that has the entry, and as few others as may be. The first call also has the file's other
  /// kernels compiled in the background.
  std::shared_ptr<loaded_module> load(const registered_kernel& kernel, std::string_view symbol);
  /// The entry alone, with few enough registers for blocks of `threads`. Null if there is no PTX for it.
  std::shared_ptr<loaded_module> load_bounded(const registered_kernel& kernel, std::string_view symbol,
                                              unsigned threads);

private:
  /// One module's worth of entries.
  struct part {
    std::once_flag has_source;
    std::string source;
    std::mutex mutex;                       ///< Held while it is compiled.
    std::unique_ptr<compiled_ptx> compiled; ///< Until it is loaded.
    std::shared_ptr<loaded_module> loaded;
  };

  /// Takes entries from `upcoming_` until none is left.
  struct compiler_ahead final : background_task {
    explicit compiler_ahead(module_code& owner) : file(owner) {}
    bool step() noexcept override { return file.compile_next(); }

    module_code& file;
  };

  /// Whether an entry behaves the same in any copy of its module. Modules have no mutable state, but each
  /// copy has its own constants, whose addresses a kernel could store.
  bool can_stand_alone(const format::compiled_kernel& kernel, std::string_view symbol);
  part& part_for(std::string_view symbol);
  std::shared_ptr<loaded_module> load_machine_code();
  std::shared_ptr<loaded_module> load_sharers_of_constants();
  /// Takes `count` kernels from that position on, round the end. Only the first call does anything.
  void compile_ahead(std::size_t first, std::size_t count);
  bool compile_next() noexcept;

  context& context_;
  const registered_module& module_;
  const format::target& target_;

  std::once_flag is_outlined_;
  std::optional<ptx::outline> outline_;
  std::atomic<bool> has_looked_ahead_ = false;
  std::vector<std::pair<const format::compiled_kernel*, std::string_view>> upcoming_;
  std::atomic<std::size_t> next_upcoming_ = 0;
  std::deque<compiler_ahead> compilers_;

  part machine_code_;
  bool is_machine_code_refused_ = false; ///< Under that part's mutex.
  part sharers_;                         ///< All entries that cannot stand alone.
  std::mutex mutex_;                     ///< Guards the map, but not its parts.
  std::map<std::string_view, part> parts_;
};

} // namespace kernelc::detail::cuda
