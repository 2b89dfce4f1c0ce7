// The code of the kernels that kernelc compiled, loaded for each context when it is first launched there.
#pragma once

#include "cuda/code/loaded_code.hpp"
#include "cuda/tuning/tuner.hpp"
#include "module/registry.hpp"

#include <deque>

namespace kernelc::detail::cuda {

/// One of a kernel's entries, and its variants. The context must be current.
class entry_code {
public:
  entry_code(context& owner, const registered_kernel& kernel, const format::entry& entry) noexcept;

  /// Code that can run blocks of this size.
  loaded_function& for_block(unsigned threads);
  /// Loads all that `launch` will need.
  void prepare(const kernel_launch& work);
  /// Whether the kernel may wait for something outside itself. Loads its code, if this is its first launch.
  bool may_wait(const kernel_launch& work);
  void launch(const kernel_launch& work, handle stream);
  /// As `backend::has_room_for`. Makes the context current if it has to.
  bool has_room(unsigned threads, std::size_t shared_bytes);

private:
  loaded_function& load(std::size_t tier);
  /// Does nothing if there was a launch before.
  void load_for_first(const kernel_launch& work);
  /// Through the plain code if `code` is null.
  void enqueue(const kernel_launch& work, const variant* code, handle stream);
  std::unique_lock<std::mutex> hold_stacks(const kernel_launch& work, const loaded_function& code,
                                           handle stream);

  context& context_;
  const registered_kernel& kernel_;
  const format::entry& entry_;

  /// As compiled, and then with registers limited for blocks of 384, 512 and 1024 threads.
  std::array<std::atomic<loaded_function*>, 4> tiers_{};
  std::atomic<bool> has_first_ = false;
  std::mutex mutex_;
  std::array<std::unique_ptr<loaded_function>, 4> owners_;
  bool may_wait_ = false;                       ///< Set before the first tier.
  std::unique_ptr<tuner> tuner_;                ///< Set before the first tier, if at all.
  std::atomic<std::uint64_t> last_verdict_ = 0; ///< Of `has_room`: its arguments, and the lowest bit.
};

/// The code of each of a kernel's entries.
class kernel_code final : public attachment {
public:
  /// `entry` is one of the kernel's in the target that the context runs.
  static entry_code& of(context& owner, const registered_kernel& kernel, const format::entry& entry);
  kernel_code(context& owner, const registered_kernel& kernel);

private:
  const std::vector<format::entry>& described_;
  std::deque<entry_code> entries_;
};

} // namespace kernelc::detail::cuda
