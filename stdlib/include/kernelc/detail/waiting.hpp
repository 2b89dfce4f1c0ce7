// Waiting for another thread, which may have failed and so never come.
#pragma once

namespace kernelc::detail::parallel {

// The device support library defines these for device code. The first is a constant there.
bool launch_can_fail() noexcept;
bool launch_has_failed() noexcept;
/// Cheaper, but sure to see only a failure that came before the last `sync_grid`.
bool launch_had_failed() noexcept;
[[noreturn]] void end_thread() noexcept;

inline void end_if_failed() {
  if (launch_has_failed())
    end_thread();
}

/// To be called in each round of a loop that waits for another thread.
class patience {
public:
  void wait() {
    if (++rounds_ % rounds_between_looks == 0)
      end_if_failed();
  }

private:
  static constexpr unsigned rounds_between_looks = 32;
  unsigned rounds_ = 0;
};

} // namespace kernelc::detail::parallel
