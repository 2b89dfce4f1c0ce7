#include "launch/trace.hpp"

#include "base/fork.hpp"
#include "base/hand_over.hpp"
#include "base/loading_timer.hpp"
#include "launch/timeline_file.hpp"
#include "launch/trace_summary.hpp"
#include "residency/tracked/mirror.hpp"

#include <kernelc/error.hpp>

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>

namespace kernelc::detail {
namespace {

using clock = launch_trace::clock;
using interval = launch_trace::interval;

struct destination {
  bool is_on = false;
  std::unique_ptr<timeline_file> timeline; ///< Otherwise the trace goes to standard error.
  trace_summary summary{};
};

destination* open_destination() {
  const char* setting = std::getenv("KERNELC_TRACE"); // NOLINT(concurrency-mt-unsafe)
  const std::string value = setting != nullptr ? setting : "";
  if (value.ends_with(".json"))
    return new destination{true, std::make_unique<timeline_file>(value)};
  if (!value.empty() && value != "0" && value != "1")
    throw error("KERNELC_TRACE is '" + value + "'; it must be 0, 1 or the name of a .json file");
  return new destination{value == "1", nullptr};
}

destination& the_destination() {
  return immortal([] { return open_destination(); });
}

constinit std::atomic<trace_summary*> summary_to_print = nullptr;

/// Runs after the program's static destructors and `atexit` handlers, which may launch too.
[[gnu::destructor]] void print_summary() noexcept {
  try {
    if (trace_summary* summary = take_over(summary_to_print.load()); summary != nullptr && !is_forked())
      summary->print();
  } catch (const std::exception& cause) {
    std::fprintf(stderr, "kernelc: the trace's summary is missing: %s\n", cause.what());
  }
}

/// A fetch cannot print its own line, since the thread that waits for it may hold the lock of `stderr`.
void write_new_fetches() {
  static constinit std::atomic<std::size_t> reported = 0;
  const std::size_t total = all_fetches.bytes;
  if (const std::size_t before = reported.exchange(total); total > before)
    std::fprintf(stderr, "kernelc: the host fetched %zu bytes of tracked blocks\n", total - before);
}

void write_line(const launch_trace& launch) {
  const auto own_time = [&](launch_trace::moment from) {
    return milliseconds(launch.phase(from).own_time());
  };
  std::array<char, 64> compiling{};
  if (const clock::duration loading = launch.whole().loading_time(); loading.count() != 0)
    std::snprintf(compiling.data(), compiling.size(), ", and %.3f ms to compile and load",
                  milliseconds(loading));
  const config& shape = launch.shape;
  std::fprintf(stderr,
               "kernelc: %.*s: up %zu bytes in %.3f ms, kernel %s%.3f ms, down %zu bytes in %.3f ms "
               "(grid %ux%ux%u, block %ux%ux%u, %s entry%s)%s\n",
               static_cast<int>(launch.kernel.size()), launch.kernel.data(), launch.bytes_up,
               own_time(launch_trace::started), launch.waits ? "" : "enqueued in ",
               own_time(launch_trace::uploaded), launch.bytes_down, own_time(launch_trace::ran), shape.grid.x,
               shape.grid.y, shape.grid.z, shape.block.x, shape.block.y, shape.block.z, launch.entry,
               launch.has_failed ? ", failed" : "", compiling.data());
}

/// Printed as two integers, which no locale gives a decimal comma.
std::string microseconds(clock::duration span) {
  const auto nanoseconds = std::chrono::nanoseconds(span).count();
  return std::to_string(nanoseconds / 1000) + "." + std::to_string(1000 + nanoseconds % 1000).substr(1);
}

std::string json_event(std::string_view name, clock::time_point start, clock::time_point end,
                       const std::string& arguments = {}) {
  return R"({"name":)" + json_string(name) + R"(,"ph":"X","pid":)" + std::to_string(getpid()) + R"(,"tid":)" +
         std::to_string(gettid()) + R"(,"ts":)" + microseconds(start.time_since_epoch()) + R"(,"dur":)" +
         microseconds(end - start) + R"(,"args":{)" + arguments + "}}";
}

std::string json_array(dim3 extents) {
  return "[" + std::to_string(extents.x) + "," + std::to_string(extents.y) + "," + std::to_string(extents.z) +
         "]";
}

std::string json_events(const launch_trace& launch) {
  const interval whole = launch.whole();
  std::string events = json_event(
      launch.kernel, whole.start, whole.end,
      R"("grid":)" + json_array(launch.shape.grid) + R"(,"block":)" + json_array(launch.shape.block) +
          R"(,"entry":)" + json_string(launch.entry) + R"(,"memo":)" + (launch.is_repeat ? "true" : "false") +
          R"(,"failed":)" + (launch.has_failed ? "true" : "false"));
  const auto add_phase = [&](const char* name, launch_trace::moment from, const std::string& arguments) {
    const interval phase = launch.phase(from);
    if (phase.loaded != phase.start)
      events += ",\n" + json_event("compile", phase.start, phase.loaded);
    events += ",\n" + json_event(name, phase.loaded, phase.end, arguments);
  };
  add_phase("up", launch_trace::started, R"("bytes":)" + std::to_string(launch.bytes_up));
  add_phase(launch.waits ? "kernel" : "enqueue", launch_trace::uploaded, {});
  if (launch.waits)
    add_phase("down", launch_trace::ran, R"("bytes":)" + std::to_string(launch.bytes_down));
  return events;
}

} // namespace

void launch_trace::mark(moment now) {
  std::fill(times.begin() + now, times.end(), reading{clock::now(), loading_timer::total_of_this_thread()});
}

interval launch_trace::between(moment from, moment to) const {
  return {times[from].time, times[from].time + (times[to].loading - times[from].loading), times[to].time};
}

bool is_tracing() { return the_destination().is_on; }

void write_trace(const launch_trace& launch) noexcept {
  try {
    destination& out = the_destination();
    if (out.timeline) {
      out.timeline->add(json_events(launch));
    } else {
      write_new_fetches();
      write_line(launch);
    }
    out.summary.add(launch);
    summary_to_print = hand_over(&out.summary);
  } catch (const std::exception& cause) {
    std::fprintf(stderr, "kernelc: a launch is missing from the trace: %s\n", cause.what());
  }
}

} // namespace kernelc::detail
