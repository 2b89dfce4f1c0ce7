// KERNELC_TRACE: what each launch moved, and how long its phases took.
#pragma once

#include <kernelc/config.hpp>

#include <array>
#include <chrono>
#include <cstddef>
#include <string_view>

namespace kernelc::detail {

struct launch_trace {
  enum moment { started, uploaded, ran, ended, moment_count };
  struct reading {
    std::chrono::steady_clock::time_point time;
    std::chrono::steady_clock::duration loading; ///< How long the thread had waited for code until then.
  };

  std::string_view kernel{};
  config shape{};
  const char* entry = ""; ///< Its kind.
  bool is_repeat = false; ///< A launch memo stood in for the walk and the analysis.
  bool waits = false;     ///< Otherwise the kernel's time is that of enqueuing it.
  bool has_failed = false;
  std::size_t bytes_up = 0;
  std::size_t bytes_down = 0;
  std::array<reading, moment_count> times{};

  /// Also sets the later moments, which a launch that fails does not reach.
  void mark(moment now);
};

/// Throws `error` if the variable's value is not understood, or its file cannot be written.
bool is_tracing();
void write_trace(const launch_trace& launch) noexcept;

} // namespace kernelc::detail
