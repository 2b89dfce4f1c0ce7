#include "device/capture.hpp"
#include "device/stream_state.hpp"

#include <kernelc/error.hpp>
#include <kernelc/graph.hpp>
#include <kernelc/memory.hpp>

namespace kernelc {

class detail::graph_state {
public:
  explicit graph_state(device_state& device) : captured(device) {}

  capture captured;
  std::shared_ptr<native_graph> native;
};

namespace {

detail::graph_state& usable_on(detail::graph_state* state, const stream& on) {
  if (state == nullptr)
    throw error("the graph was moved from");
  if (&state->captured.device != &detail::state_of(on).device)
    throw error("the graph was captured on " + state->captured.device.label() + ", but the stream is on " +
                detail::state_of(on).device.label());
  return *state;
}

} // namespace

graph::graph(void (*enqueue)(void*), void* function) {
  detail::check_not_capturing("capturing another graph");
  detail::device_state& device = detail::state_of(current_stream()).device;
  auto made = std::make_unique<detail::graph_state>(device);
  detail::active_capture() = &made->captured;
  try {
    enqueue(function);
  } catch (...) {
    detail::active_capture() = nullptr;
    throw;
  }
  detail::active_capture() = nullptr;
  made->native = device.native().make_graph(made->captured.commands);
  state_ = made.release();
}

graph::~graph() {
  if (!detail::is_forked())
    delete state_;
}

void graph::run(const stream& on) const {
  const detail::stream_turn turn(detail::state_of(on));
  run_async(on);
  on.synchronize();
}

void graph::run_async(const stream& on) const {
  detail::check_not_capturing("replaying another graph");
  const detail::graph_state& self = usable_on(state_, on);
  const detail::capture& captured = self.captured;
  detail::stream_state& target = detail::state_of(on);
  captured.commands->check_still_loaded();
  for (const std::function<void()>& prepare : captured.before_replay)
    prepare();
  if (captured.failures)
    captured.failures->arm(target);
  target.native().replay(self.native);
  target.note_work();
  if (captured.failures)
    target.watch(captured.failures);
  detail::count_replay(captured.per_replay);
}

void graph::set_bytes(std::span<std::byte> captured, std::span<const std::byte> values,
                      const stream& on) const {
  const detail::graph_state& self = usable_on(state_, on);
  if (captured.size() != values.size())
    throw error("graph::set_input: size mismatch: the input has " + std::to_string(captured.size()) +
                " bytes and the new values " + std::to_string(values.size()));
  if (!captured.empty() && !self.captured.keeps(captured.data(), captured.size()))
    throw error(
        "graph::set_input: the input is not a buffer that the graph uses; host data was copied at the "
        "capture, and cannot be replaced");
  mem_copy_async(captured.data(), values.data(), values.size(), on);
}

} // namespace kernelc
