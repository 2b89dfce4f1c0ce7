#include "launch/trace.hpp"

#include "base/hand_over.hpp"

#include <kernelc/error.hpp>

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string>
#include <system_error>

namespace kernelc::detail {
namespace {

/// Written after every launch and overwritten by the next, so that the file is valid however the program
/// ends.
constexpr std::string_view json_end = "\n]}\n";

struct destination {
  bool is_on = false;
  std::FILE* timeline = nullptr;
  std::mutex mutex;
};

destination* open_destination() {
  const char* setting = std::getenv("KERNELC_TRACE"); // NOLINT(concurrency-mt-unsafe)
  const std::string value = setting != nullptr ? setting : "";
  std::FILE* timeline = nullptr;
  if (value.ends_with(".json")) {
    timeline = std::fopen(value.c_str(), "we");
    if (timeline == nullptr)
      throw error("KERNELC_TRACE: cannot write " + value + ": " + std::generic_category().message(errno));
    std::fprintf(timeline,
                 R"({"traceEvents":[)"
                 "\n"
                 R"({"name":"process_name","ph":"M","pid":%d,"args":{"name":"kernelc"}}%s)",
                 getpid(), json_end.data());
    std::fflush(timeline);
  } else if (!value.empty() && value != "0" && value != "1") {
    throw error("KERNELC_TRACE is '" + value + "'; it must be 0, 1 or the name of a .json file");
  }
  return new destination{!value.empty() && value != "0", timeline, {}};
}

destination& the_destination() {
  return immortal([] { return open_destination(); });
}

double microseconds(std::chrono::steady_clock::duration span) {
  return std::chrono::duration<double, std::micro>(span).count();
}

void write_line(const launch_trace& launch) {
  auto milliseconds = [&](int phase) {
    return microseconds(launch.times[phase + 1] - launch.times[phase]) / 1000;
  };
  const config& shape = launch.shape;
  std::fprintf(stderr,
               "kernelc: %.*s: up %zu bytes in %.3f ms, kernel %s%.3f ms, down %zu bytes in %.3f ms "
               "(grid %ux%ux%u, block %ux%ux%u, %s entry%s)\n",
               static_cast<int>(launch.kernel.size()), launch.kernel.data(), launch.bytes_up,
               milliseconds(launch_trace::started), launch.waits ? "" : "enqueued in ",
               milliseconds(launch_trace::uploaded), launch.bytes_down, milliseconds(launch_trace::ran),
               shape.grid.x, shape.grid.y, shape.grid.z, shape.block.x, shape.block.y, shape.block.z,
               launch.entry, launch.has_failed ? ", failed" : "");
}

/// Leaves the event's arguments open. Times are printed as integers, which no locale gives a decimal comma.
void begin_event(std::FILE* file, std::string_view name, const launch_trace& launch, int from, int to) {
  std::fputs(",\n{\"name\":\"", file);
  for (const unsigned char c : name) {
    if (c < ' ' || c == '"' || c == '\\')
      std::fprintf(file, "\\u%04x", c);
    else
      std::fputc(c, file);
  }
  const long long start = std::chrono::nanoseconds(launch.times[from].time_since_epoch()).count();
  const long long length = std::chrono::nanoseconds(launch.times[to] - launch.times[from]).count();
  std::fprintf(file, R"(","ph":"X","pid":%d,"tid":%d,"ts":%lld.%03lld,"dur":%lld.%03lld,"args":{)", getpid(),
               gettid(), start / 1000, start % 1000, length / 1000, length % 1000);
}

void write_events(std::FILE* file, const launch_trace& launch) {
  const config& shape = launch.shape;
  std::fseek(file, -static_cast<long>(json_end.size()), SEEK_END);
  begin_event(file, launch.kernel, launch, launch_trace::started, launch_trace::ended);
  std::fprintf(file, R"("grid":[%u,%u,%u],"block":[%u,%u,%u],"entry":"%s","memo":%s,"failed":%s}})",
               shape.grid.x, shape.grid.y, shape.grid.z, shape.block.x, shape.block.y, shape.block.z,
               launch.entry, launch.is_repeat ? "true" : "false", launch.has_failed ? "true" : "false");
  begin_event(file, "up", launch, launch_trace::started, launch_trace::uploaded);
  std::fprintf(file, R"("bytes":%zu}})", launch.bytes_up);
  begin_event(file, launch.waits ? "kernel" : "enqueue", launch, launch_trace::uploaded, launch_trace::ran);
  std::fputs("}}", file);
  if (launch.waits) {
    begin_event(file, "down", launch, launch_trace::ran, launch_trace::ended);
    std::fprintf(file, R"("bytes":%zu}})", launch.bytes_down);
  }
  std::fputs(json_end.data(), file);
  std::fflush(file);
}

} // namespace

void launch_trace::mark(moment now) {
  std::fill(times.begin() + now, times.end(), std::chrono::steady_clock::now());
}

bool is_tracing() { return the_destination().is_on; }

void write_trace(const launch_trace& launch) noexcept {
  destination& out = the_destination();
  if (out.timeline == nullptr)
    return write_line(launch);
  const std::scoped_lock lock(out.mutex);
  write_events(out.timeline, launch);
}

} // namespace kernelc::detail
