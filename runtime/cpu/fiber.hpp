// A stack of its own, on which a function runs until it suspends itself.
#pragma once

#include <cstddef>

namespace kernelc::detail::cpu {

/// Tells the sanitizers about each switch, if the program has any.
class fiber {
public:
  /// `body` never returns. Throws `out_of_memory`.
  fiber(void (*body)(void*), void* argument);
  fiber(const fiber&) = delete;
  fiber& operator=(const fiber&) = delete;
  ~fiber();

  /// Runs the fiber until it calls `suspend`.
  void resume() noexcept;
  void suspend() noexcept;

private:
  static void start(void* self);
  void arrive(void* fake_stack) noexcept;

  void* other_side_; ///< Whichever of the fiber and its caller is not running.
  void (*body_)(void*);
  void* argument_;
  std::size_t size_;
  std::byte* stack_;
  bool has_guard_ = false;

  // For sanitizers.
  const void* caller_stack_ = nullptr;
  std::size_t caller_stack_size_ = 0;
  void* identity_ = nullptr;
  void* caller_identity_ = nullptr;
};

} // namespace kernelc::detail::cpu
