#include "device/foreign_capture.hpp"

#include "base/hand_over.hpp"
#include "device/capture.hpp"

#include <kernelc/error.hpp>

#include <algorithm>
#include <cassert>
#include <cstdlib>
#include <list>
#include <mutex>
#include <thread>

namespace kernelc::detail {

/// What one thread has enqueued on one stream of a capture. The graph's other branches may run at the same
/// time, so they cannot share its heap.
struct foreign_graph {
  const std::uint64_t capture_id;
  void* const stream_handle;
  const std::thread::id thread;
  capture work;
  std::atomic<bool> is_gone = false;
  std::shared_ptr<failure_channel> failures{}; ///< That of `work`, for other threads, under the list's lock.
};

namespace {

struct graph_list {
  std::mutex mutex;
  std::list<std::shared_ptr<foreign_graph>> graphs; ///< The newest first.
};

graph_list& known() {
  return immortal([] { return new graph_list; });
}

void print_unreported(const foreign_graph& graph) noexcept {
  if (graph.failures)
    graph.failures->print_unreported("a kernel in another library's graph had");
}

void print_all_unreported() noexcept {
  if (is_forked())
    return;
  const std::lock_guard lock(known().mutex);
  for (const std::shared_ptr<foreign_graph>& graph : known().graphs)
    print_unreported(*graph);
}

std::shared_ptr<foreign_graph> find_graph(std::uint64_t capture_id, void* stream_handle) {
  const std::lock_guard lock(known().mutex);
  for (const std::shared_ptr<foreign_graph>& graph : known().graphs) {
    if (graph->capture_id == capture_id && graph->stream_handle == stream_handle &&
        graph->thread == std::this_thread::get_id())
      return graph;
  }
  return nullptr;
}

std::shared_ptr<foreign_graph> add_graph(std::uint64_t capture_id, device_state& device,
                                         native_stream& stream) {
  release_ended_graphs();
  [[maybe_unused]] static const int once = std::atexit(print_all_unreported);
  // All is allocated first: once the driver has the flag's address, the graph must get into the list.
  std::list<std::shared_ptr<foreign_graph>> added;
  added.emplace_back(
      new foreign_graph{capture_id, stream.handle(), std::this_thread::get_id(), capture(device)});
  stream.set_when_graph_is_gone(added.front()->is_gone);
  const std::lock_guard lock(known().mutex);
  known().graphs.splice(known().graphs.begin(), added);
  return known().graphs.front();
}

} // namespace

void foreign_capture_scope::enter(stream_state& stream) {
  const std::uint64_t capture_id = is_capturing() ? 0 : active_capture_of(stream);
  if (capture_id == 0)
    return;
  native_stream& native = stream.native_even_if_captured();
  graph_ = find_graph(capture_id, native.handle());
  if (!graph_)
    graph_ = add_graph(capture_id, stream.device, native);
  graph_->work.captured_stream = &native;
  active_capture() = &graph_->work;
}

void foreign_capture_scope::leave() noexcept {
  assert(active_capture() == &graph_->work);
  active_capture() = nullptr;
  graph_->work.captured_stream = nullptr;
  const std::lock_guard lock(known().mutex);
  graph_->failures = graph_->work.failures;
}

std::uint64_t active_capture_of(const stream_state& stream) {
  const capture_status status = stream.foreign_capture();
  if (status.state != capture_status::none && status.state != capture_status::active)
    refuse_captured_stream(status);
  return status.id;
}

void wait_in_capture(stream_state& waiting, native_event& marker, std::uint64_t capture_id) {
  const std::uint64_t own_capture = active_capture_of(waiting);
  if (own_capture != 0 && own_capture != capture_id)
    throw error("a stream that is being captured into one graph cannot wait for work in another");
  if (own_capture == 0 && !waiting.native().can_be_captured())
    throw error("CUDA's null stream cannot wait for work that another library is capturing into a graph");
  if (own_capture == 0 && !waiting.pending_work())
    waiting.note_idle_before(capture_id);
  waiting.expose();
  waiting.native_even_if_captured().wait_for(marker);
}

void refuse_captured_stream(capture_status status) {
  assert(status.state != capture_status::none);
  if (status.state == capture_status::invalidated)
    throw error("another library is capturing the stream into a graph, and an earlier error has invalidated "
                "that capture; end it before using the stream");
  if (status.state == capture_status::blocked)
    throw error("CUDA's null stream cannot be used while another library is capturing a blocking stream into "
                "a graph; use the stream that is being captured");
  throw error(
      "another library is capturing the stream into a graph, which can take launches and asynchronous "
      "copies and fills, but nothing that waits and no other graph; do this before or after the capture");
}

std::vector<std::shared_ptr<failure_channel>> foreign_graph_channels(const device_state& device) {
  std::vector<std::shared_ptr<failure_channel>> channels;
  const std::lock_guard lock(known().mutex);
  for (const std::shared_ptr<foreign_graph>& graph : known().graphs) {
    if (graph->failures && &graph->work.device == &device)
      channels.push_back(graph->failures);
  }
  return channels;
}

void release_ended_graphs() noexcept {
  std::list<std::shared_ptr<foreign_graph>> ended; // Freeing takes other locks, so it comes after this one.
  {
    graph_list& list = known();
    const std::lock_guard lock(list.mutex);
    for (auto next = list.graphs.begin(); next != list.graphs.end();) {
      if (const auto graph = next++; (*graph)->is_gone)
        ended.splice(ended.end(), list.graphs, graph);
    }
  }
  for (const std::shared_ptr<foreign_graph>& graph : ended)
    print_unreported(*graph);
}

} // namespace kernelc::detail
