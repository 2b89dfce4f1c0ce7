// The code of the kernels that kernelc compiled, loaded for each context when it is first launched there.
#pragma once

#include "cuda/code/loaded_code.hpp"
#include "cuda/code/specializer.hpp"
#include "module/registry.hpp"

#include <optional>

namespace kernelc::detail::cuda {

/// One of a kernel's entries, and its variants. The context must be current.
class entry_code {
public:
  entry_code(context& owner, const registered_kernel& kernel, const format::entry& entry,
             const std::string& symbol) noexcept;

  /// Code that can run blocks of this size.
  loaded_function& for_block(unsigned threads);
  /// `shape` is the real one, which differs from the launch's for a merged entry.
  void launch(const kernel_launch& work, const config& shape, bool passes_grid, handle stream);

private:
  loaded_function& load(std::size_t tier);

  context& context_;
  const registered_kernel& kernel_;
  const format::entry& entry_;
  const std::string& symbol_;

  /// As compiled, and then with registers limited for blocks of 512 and 1024 threads.
  std::array<std::atomic<loaded_function*>, 3> tiers_{};
  std::mutex mutex_;
  std::array<std::unique_ptr<loaded_function>, 3> owners_;
  std::shared_ptr<specializer> specializer_; ///< Set before the first tier, if at all.
};

/// Chooses among a kernel's entries. The context must be current.
class kernel_code final : public attachment {
public:
  static kernel_code& of(context& owner, const registered_kernel& kernel);
  kernel_code(context& owner, const registered_kernel& kernel) noexcept;

  /// Code that can run blocks of this size, with a thread for each of the kernel's.
  loaded_function& for_block(bool is_tuned, unsigned threads) {
    return (is_tuned ? tuned_ : general_).for_block(threads);
  }
  /// Loads all that `launch` will need.
  void prepare(const kernel_launch& work);
  void launch(const kernel_launch& work, handle stream);

private:
  /// The shape for the merged entry, if that is to run.
  std::optional<config> merged_shape(const kernel_launch& work);
  bool has_room_to_merge(unsigned threads, std::size_t shared_bytes);

  context& context_;
  const format::kernel& info_;
  entry_code general_;
  entry_code tuned_;
  entry_code merged_;
  std::atomic<std::uint64_t> last_verdict_ =
      0; ///< Of `has_room_to_merge`: its arguments, and the lowest bit.
};

} // namespace kernelc::detail::cuda
