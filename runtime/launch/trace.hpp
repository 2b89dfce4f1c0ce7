// KERNELC_TRACE: what each launch moved, and how long its phases took.
#pragma once

#include <kernelc/config.hpp>

#include <array>
#include <chrono>
#include <cstddef>
#include <string_view>

namespace kernelc::detail {

struct object_graph;
struct routes;

struct launch_trace {
  using clock = std::chrono::steady_clock;

  enum moment { started, uploaded, ran, ended, moment_count };
  struct reading {
    clock::time_point time;
    clock::duration loading; ///< How long the thread had waited for code until then.
  };
  /// From one moment to a later one. Code is loaded as a phase begins, so that part comes first.
  struct interval {
    clock::time_point start;
    clock::time_point loaded;
    clock::time_point end;

    clock::duration loading_time() const { return loaded - start; }
    clock::duration own_time() const { return end - loaded; }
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
  /// What the walk found, and which of it moved. Both are null in a repeat.
  const object_graph* arguments = nullptr;
  const routes* ways = nullptr;

  /// Also sets the later moments, which a launch that fails does not reach.
  void mark(moment now);
  interval between(moment from, moment to) const;
  /// From that moment to the next.
  interval phase(moment from) const { return between(from, static_cast<moment>(from + 1)); }
  interval whole() const { return between(started, ended); }
};

inline double milliseconds(launch_trace::clock::duration span) {
  return std::chrono::duration<double, std::milli>(span).count();
}

/// Throws `error` if the variable's value is not understood, or its file cannot be written.
bool is_tracing();
void write_trace(const launch_trace& launch) noexcept;

} // namespace kernelc::detail
