// A child of `fork` has none of its parent's other threads, and the locks that they held stay locked. Once a
// device has been used, such a child may therefore touch nothing of the runtime or of the driver.
#pragma once

namespace kernelc::detail {

/// Comes before the first use of a device. Throws as `check_not_forked` does.
void watch_for_forks();
/// Whether this process was forked after `watch_for_forks`.
bool is_forked() noexcept;
/// Throws `driver_error` if it was.
void check_not_forked();

} // namespace kernelc::detail
