#include "cuda/stream.hpp"

#include "cuda/code/kernel_code.hpp"
#include "cuda/code/user_module.hpp"
#include "cuda/per_thread_order.hpp"
#include "cuda/stream_capture.hpp"
#include "device/command_list.hpp"

#include <kernelc/error.hpp>

#include <algorithm>

namespace kernelc::detail::cuda {
namespace {

bool query(const driver_function<result(handle)>& function, handle object) {
  const result code = function.unchecked(object);
  if (code != success && code != error_not_ready)
    throw_failure(function.name, code);
  return code == success;
}

class cuda_event final : public native_event {
public:
  cuda_event(context& owner, event_options options) : event_(owner, driver.cuEventDestroy) {
    const context_scope scope(owner);
    void* made = nullptr;
    driver.cuEventCreate(&made, (options.timing ? 0U : event_disable_timing) |
                                    (options.blocking ? event_blocking_sync : 0U));
    event_.set(made);
  }

  void wait() override {
    const context_scope scope(event_.owner());
    driver.cuEventSynchronize(handle());
  }
  bool is_done() override {
    const context_scope scope(event_.owner());
    return query(driver.cuEventQuery, handle());
  }
  float milliseconds_since(native_event& start) override {
    const context_scope scope(event_.owner());
    float elapsed = 0;
    driver.cuEventElapsedTime(&elapsed, start.handle(), handle());
    return elapsed;
  }
  void* handle() noexcept override { return event_.get(); }

private:
  owned event_;
};

struct cuda_graph final : native_graph {
  cuda_graph(context& owner, std::shared_ptr<const command_list> source)
      : commands(std::move(source)), executable(owner, driver.cuGraphExecDestroy) {}

  std::shared_ptr<const command_list> commands; ///< Keeps the code loaded.
  owned executable;
  std::mutex launching; ///< The driver leaves it to its callers to serialise their use of a graph.
};

class cuda_stream final : public native_stream {
public:
  /// Refers to `stream`.
  cuda_stream(context& owner, void* stream)
      : context_(owner), owned_(owner, driver.cuStreamDestroy), stream_(stream) {
    if (stream == per_thread_stream())
      per_thread_.emplace(owner);
  }

  cuda_stream(context& owner, stream_options& options) : cuda_stream(owner, nullptr) {
    const context_scope scope(owner);
    // CUDA's priorities go down from zero.
    int least = 0;
    int greatest = 0;
    if (options.priority > 0)
      driver.cuCtxGetStreamPriorityRange(&least, &greatest);
    options.priority = std::clamp(options.priority, 0, std::max(0, -greatest));
    driver.cuStreamCreateWithPriority(&stream_, options.blocking ? 0 : stream_non_blocking,
                                      -options.priority);
    owned_.set(stream_);
  }

  ~cuda_stream() override { context_.gate.forget(*this); }

  void copy(void* destination, const void* source, std::size_t bytes) override {
    const use_scope scope(*this);
    driver.cuMemcpyAsync(destination, source, bytes, stream_);
  }
  void fill(void* destination, unsigned char byte, std::size_t bytes) override {
    const use_scope scope(*this);
    driver.cuMemsetD8Async(destination, byte, bytes, stream_);
  }
  void launch(const kernel_launch& work) override {
    const current_context current(context_.get());
    entry_code* code =
        work.function == nullptr ? &kernel_code::of(context_, *work.kernel, *work.entry) : nullptr;
    std::shared_lock<std::shared_timed_mutex> passing;
    if (code == nullptr || code->may_wait(work))
      passing = context_.gate.pass(*this);
    const std::unique_lock turn = follow_other_threads();
    if (code == nullptr)
      launch_user_function(work, stream_);
    else
      code->launch(work, stream_);
  }
  void replay(const std::shared_ptr<native_graph>& graph) override {
    auto& replayed = static_cast<cuda_graph&>(*graph);
    const std::shared_lock passing = context_.gate.pass(*this);
    const use_scope scope(*this);
    const std::lock_guard lock(replayed.launching);
    driver.cuGraphLaunch(replayed.executable.get(), stream_);
  }
  void record(native_event& marker) override {
    const use_scope scope(*this);
    driver.cuEventRecord(marker.handle(), stream_);
  }
  void wait_for(native_event& marker) override {
    const use_scope scope(*this);
    driver.cuStreamWaitEvent(stream_, marker.handle(), 0);
  }
  void wait() override {
    const context_scope scope(context_);
    follow_other_threads(); // They may go on meanwhile.
    driver.cuStreamSynchronize(stream_);
  }
  bool is_done() override {
    const use_scope scope(*this);
    return query(driver.cuStreamQuery, stream_);
  }

  bool can_be_captured() const noexcept override { return stream_ != nullptr && stream_ != legacy_stream(); }
  capture_status foreign_capture() override {
    const context_scope scope(context_);
    return capture_status_of(stream_);
  }
  bool record_unless_captured(native_event& marker) override {
    const context_scope scope(context_);
    return record_outside_capture(marker.handle(), per_thread_ ? per_thread_->stream_behind_all() : stream_);
  }
  void set_when_graph_is_gone(std::atomic<bool>& flag) override {
    const context_scope scope(context_);
    cuda::set_when_graph_is_gone(stream_, flag);
  }

  void* handle() noexcept override { return stream_; }

private:
  /// Stands around a use of `stream_`.
  struct use_scope {
    explicit use_scope(cuda_stream& stream) : current(stream.context_), turn(stream.follow_other_threads()) {}

    context_scope current;
    std::unique_lock<std::mutex> turn;
  };

  std::unique_lock<std::mutex> follow_other_threads() {
    return per_thread_ ? per_thread_->continue_here() : std::unique_lock<std::mutex>();
  }

  context& context_;
  owned owned_;
  void* stream_;
  std::optional<per_thread_order> per_thread_;
};

/// Loads what launches need, which is not allowed while a stream is captured.
class code_loader final : public work_sink {
public:
  explicit code_loader(context& owner) : context_(owner) {}

  void copy(void*, const void*, std::size_t) override {}
  void fill(void*, unsigned char, std::size_t) override {}
  void launch(const kernel_launch& work) override {
    if (work.kernel != nullptr)
      kernel_code::of(context_, *work.kernel, *work.entry).prepare(work);
  }

private:
  context& context_;
};

} // namespace

std::unique_ptr<native_stream> make_stream(context& owner, stream_options& options) {
  return std::make_unique<cuda_stream>(owner, options);
}

std::unique_ptr<native_stream> wrap_stream(context& owner, handle stream, stream_options& options) {
  const context_scope scope(owner);
  // The driver refuses to describe a stream that is being captured, and may spoil the capture.
  if (capture_status_of(stream).state != capture_status::none)
    return std::make_unique<cuda_stream>(owner, stream);
  handle home = nullptr;
  driver.cuStreamGetCtx(stream, &home);
  if (home != owner.get())
    throw error("stream::wrap: the stream belongs to another device or context than the current one; see "
                "set_device and device::from_context");
  int priority = 0;
  unsigned flags = 0;
  driver.cuStreamGetPriority(stream, &priority);
  driver.cuStreamGetFlags(stream, &flags);
  options = {.priority = -priority, .blocking = (flags & stream_non_blocking) == 0};
  return std::make_unique<cuda_stream>(owner, stream);
}

std::unique_ptr<native_event> make_event(context& owner, event_options options) {
  return std::make_unique<cuda_event>(owner, options);
}

std::shared_ptr<native_graph> make_graph(context& owner, std::shared_ptr<const command_list> commands) {
  const context_scope scope(owner);
  code_loader loader(owner);
  commands->enqueue_on(loader);

  // A stream of its own, not ordered with the null stream, leaves every other thread free to go on.
  stream_options options{.blocking = false};
  cuda_stream recorder(owner, options);
  owned graph(owner, driver.cuGraphDestroy);
  handle made = nullptr;
  driver.cuStreamBeginCapture(recorder.handle(), capture_relaxed);
  try {
    commands->enqueue_on(recorder);
  } catch (...) {
    if (driver.cuStreamEndCapture.unchecked(recorder.handle(), &made) == success)
      graph.set(made);
    throw;
  }
  driver.cuStreamEndCapture(recorder.handle(), &made);
  graph.set(made);

  auto instance = std::make_shared<cuda_graph>(owner, std::move(commands));
  driver.cuGraphInstantiateWithFlags(&made, graph.get(), 0);
  instance->executable.set(made);
  return instance;
}

} // namespace kernelc::detail::cuda
