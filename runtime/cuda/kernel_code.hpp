// The code of the kernels that kernelc compiled, loaded for each context when it is first launched there.
#pragma once

#include "cuda/loaded_code.hpp"
#include "cuda/specializer.hpp"
#include "module/registry.hpp"

namespace kernelc::detail::cuda {

/// One of a kernel's two entries, and its variants. The context must be current.
class entry_code {
public:
  entry_code(context& owner, const registered_kernel& kernel, bool is_tuned) noexcept;

  /// Code that can run blocks of this size.
  loaded_function& for_block(unsigned threads);
  void launch(const kernel_launch& work, handle stream);

private:
  loaded_function& load(std::size_t tier);

  context& context_;
  const registered_kernel& kernel_;
  const format::entry& entry_;

  /// As compiled, and then with registers limited for blocks of 512 and 1024 threads.
  std::array<std::atomic<loaded_function*>, 3> tiers_{};
  std::mutex mutex_;
  std::array<std::unique_ptr<loaded_function>, 3> owners_;
  std::shared_ptr<specializer> specializer_; ///< Set before the first tier, if at all.
};

entry_code& code_of(context& owner, const registered_kernel& kernel, bool is_tuned);

} // namespace kernelc::detail::cuda
