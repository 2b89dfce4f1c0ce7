// Data counts as the same if it has the same address and size. Its contents are not compared, so the advice
// says that it holds only for data which the host leaves alone.
#include "launch/trace_summary.hpp"

#include "base/tracked_heap.hpp"
#include "marshal/move/routes.hpp"
#include "marshal/object_graph.hpp"
#include "residency/tracked/mirror.hpp"

#include <algorithm>
#include <cstdio>
#include <vector>

namespace kernelc::detail {
namespace {

constexpr std::size_t smallest_tracked_array = std::size_t{64} << 10;
/// Following fewer pointers costs less than the rest of a launch.
constexpr std::size_t fewest_pointers_of_structure = 256;
constexpr std::size_t uploads_of_habit = 3;
/// Bounds the memory that a long run takes. Data that keeps going up is soon counted again.
constexpr std::size_t most_places = std::size_t{1} << 16;

} // namespace

void trace_summary::add(const launch_trace& launch) {
  const std::lock_guard lock(mutex_);
  kernel_totals& totals = kernels_[std::string(launch.kernel)];
  ++totals.launches;
  totals.bytes_up += launch.bytes_up;
  totals.bytes_down += launch.bytes_down;
  totals.up += launch.phase(launch_trace::started).own_time();
  totals.kernel += launch.phase(launch_trace::uploaded).own_time();
  totals.down += launch.phase(launch_trace::ran).own_time();
  totals.loading += launch.whole().loading_time();
  totals.has_enqueued = totals.has_enqueued || !launch.waits;
  if (launch.arguments != nullptr)
    count_uploads(launch, totals);
}

void trace_summary::count_uploads(const launch_trace& launch, kernel_totals& totals) {
  const object_graph& graph = *launch.arguments;
  std::size_t structure_bytes = 0;
  for (index i = 0; i < graph.segments.size(); ++i) {
    const segment& whole = graph.segments[i];
    if (const segment_route way = launch.ways->segments[i]; !way.uploads || way.is_outside_image)
      continue;
    if (!whole.has_slots && whole.used >= smallest_tracked_array)
      count_upload(whole.start, whole.used, totals.arrays);
    else
      structure_bytes += whole.used;
  }
  // The walk is the same each time, so a pointer from its middle stands for the whole structure.
  if (graph.slots.size() >= fewest_pointers_of_structure)
    count_upload(graph.slots[graph.slots.size() / 2].at, structure_bytes, totals.structures);
}

void trace_summary::count_upload(address place, std::size_t bytes, resent_data& resent) {
  if (uploads_.size() == most_places)
    uploads_.clear();
  const std::size_t times = ++uploads_[{place, bytes}];
  resent.bytes += times > 1 ? bytes : 0;
  resent.is_habit = resent.is_habit || times >= uploads_of_habit;
}

void trace_summary::print() {
  const std::lock_guard lock(mutex_);
  std::vector<std::pair<std::string, kernel_totals>> sorted(kernels_.begin(), kernels_.end());
  std::ranges::sort(sorted, std::greater(), [](const auto& named) {
    return named.second.up + named.second.kernel + named.second.down;
  });
  for (const auto& [name, totals] : sorted)
    print(name, totals);
  if (all_fetches.bytes != 0)
    std::fprintf(stderr, "kernelc: in all, the host fetched %zu bytes of tracked blocks, in %zu transfers\n",
                 all_fetches.bytes.load(), all_fetches.transfers.load());
}

void trace_summary::print(const std::string& name, const kernel_totals& totals) {
  std::fprintf(stderr,
               "kernelc: summary of %s: %zu launch%s; %zu bytes sent in %.3f ms, %.3f ms %s, %zu bytes "
               "returned in %.3f ms, %.3f ms compiling\n",
               name.c_str(), totals.launches, totals.launches == 1 ? "" : "es", totals.bytes_up,
               milliseconds(totals.up), milliseconds(totals.kernel),
               totals.has_enqueued ? "running or enqueuing" : "running", totals.bytes_down,
               milliseconds(totals.down), milliseconds(totals.loading));
  if (totals.arrays.is_habit)
    std::fprintf(stderr,
                 "kernelc:   the same arrays went up again and again (%zu bytes after the first time). If "
                 "the host seldom changes them, %s\n",
                 totals.arrays.bytes,
                 tracked_heap == nullptr ? "link with --track-memory, which keeps heap arrays on the device"
                                         : "keep them in a kernelc::buffer");
  if (totals.structures.is_habit)
    std::fprintf(
        stderr,
        "kernelc:   the same structure of pointers was walked and sent again and again (%zu bytes after "
        "the first time). If the host seldom changes it, keep it in a kernelc::resident\n",
        totals.structures.bytes);
}

} // namespace kernelc::detail
