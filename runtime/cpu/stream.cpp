// A stream is a ring of commands and a thread that runs them, both made when work is first enqueued that
// nobody waits for. Work that the caller is going to wait for runs on the calling thread, which saves two
// wake-ups and shows a debugger who launched it.
#include "cpu/stream.hpp"

#include "base/host_copy.hpp"
#include "base/settings.hpp"
#include "base/thread_pool.hpp"
#include "base/tracked_heap.hpp"
#include "cpu/grid.hpp"
#include "device/command_list.hpp"

#include <kernelc/error.hpp>

#include <algorithm>
#include <array>
#include <cassert>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <utility>
#include <variant>

namespace kernelc::detail::cpu {
namespace {

using clock = std::chrono::steady_clock;

/// How far a stream has got. Events refer to it, and may outlive the stream.
struct progress {
  // Only the count of references orders this after the last use, and ThreadSanitizer cannot see that.
  ~progress() { const std::lock_guard lock(mutex); }

  void wait_until(std::uint64_t position) {
    std::unique_lock lock(mutex);
    advanced.wait(lock, [&] { return completed >= position; });
  }
  bool has_reached(std::uint64_t position) {
    const std::lock_guard lock(mutex);
    return completed >= position;
  }

  std::mutex mutex;
  std::condition_variable advanced;
  std::uint64_t completed = 0;
};

struct point {
  std::shared_ptr<progress> stream;
  std::uint64_t position = 0;
  std::shared_ptr<clock::time_point> time;
};

class cpu_event final : public native_event {
public:
  explicit cpu_event(bool timing) : is_timed(timing) {}

  void set(point recorded) {
    const std::lock_guard lock(mutex_);
    point_ = std::move(recorded);
  }
  point get() {
    const std::lock_guard lock(mutex_);
    return point_;
  }

  void wait() override {
    if (const point recorded = get(); recorded.stream)
      recorded.stream->wait_until(recorded.position);
  }
  bool is_done() override {
    const point recorded = get();
    return !recorded.stream || recorded.stream->has_reached(recorded.position);
  }
  float milliseconds_since(native_event& start) override {
    const clock::duration span = *get().time - *static_cast<cpu_event&>(start).get().time;
    return std::chrono::duration<float, std::milli>(span).count();
  }
  void* handle() noexcept override { return nullptr; }

  const bool is_timed;

private:
  std::mutex mutex_;
  point point_;
};

struct cpu_graph final : native_graph {
  std::shared_ptr<const command_list> commands;
  std::mutex enqueuing;
  point last_replay; ///< As on a GPU, each replay follows the one before.
};

/// Does work at once.
class executor final : public work_sink {
public:
  void copy(void* destination, const void* source, std::size_t bytes) override {
    parallel_copy(destination, source, bytes);
  }
  void fill(void* destination, unsigned char byte, std::size_t bytes) override {
    std::memset(destination, byte, bytes);
  }
  void launch(const kernel_launch& work) override { run_grid(work); }
};

struct copy_command {
  void run() const { executor().copy(destination, source, bytes); }

  void* destination;
  const void* source;
  std::size_t bytes;
};

struct fill_command {
  void run() const { executor().fill(destination, byte, bytes); }

  void* destination;
  unsigned char byte;
  std::size_t bytes;
};

class launch_command {
public:
  explicit launch_command(const kernel_launch& work) : work_(work) {
    if (work.parameters.size() > small_.size())
      large_.assign(work.parameters.begin(), work.parameters.end());
    else
      std::ranges::copy(work.parameters, small_.begin());
  }
  void run() const {
    kernel_launch work = work_;
    work.parameters = {large_.empty() ? small_.data() : large_.data(), work_.parameters.size()};
    run_grid(work);
  }

private:
  kernel_launch work_;
  std::array<std::byte, 256> small_{};
  std::vector<std::byte> large_;
};

struct replay_command {
  void run() const {
    if (previous.stream)
      previous.stream->wait_until(previous.position);
    executor now;
    commands->enqueue_on(now);
  }

  std::shared_ptr<const command_list> commands;
  point previous;
};

struct wait_command {
  void run() const { awaited.stream->wait_until(awaited.position); }

  point awaited;
};

struct time_command {
  void run() const {
    const clock_exemption own_use;
    *time = clock::now();
  }

  std::shared_ptr<clock::time_point> time;
};

using command =
    std::variant<copy_command, fill_command, launch_command, replay_command, wait_command, time_command>;

class cpu_stream final : public native_stream {
public:
  ~cpu_stream() override {
    if (!worker_.joinable())
      return;
    {
      const std::lock_guard lock(progress_->mutex);
      is_closing_ = true;
    }
    has_work_.notify_one();
    worker_.join();
  }

  void copy(void* destination, const void* source, std::size_t bytes) override {
    submit(copy_command{destination, source, bytes});
  }
  void fill(void* destination, unsigned char byte, std::size_t bytes) override {
    submit(fill_command{destination, byte, bytes});
  }
  void launch(const kernel_launch& work) override {
    stack_bytes(); // A bad setting is this caller's error.
    submit(launch_command(work));
  }
  void replay(const std::shared_ptr<native_graph>& graph) override {
    auto& replayed = static_cast<cpu_graph&>(*graph);
    const std::lock_guard lock(replayed.enqueuing);
    replayed.last_replay = {progress_, submit(replay_command{replayed.commands, replayed.last_replay}),
                            nullptr};
  }
  void record(native_event& marker) override {
    auto& recorded = static_cast<cpu_event&>(marker);
    const auto time = recorded.is_timed ? std::make_shared<clock::time_point>() : nullptr;
    recorded.set({progress_, time ? submit(time_command{time}) : submitted(), time});
  }
  void wait_for(native_event& marker) override {
    if (point awaited = static_cast<cpu_event&>(marker).get(); awaited.stream)
      submit(wait_command{std::move(awaited)});
  }
  void wait() override { progress_->wait_until(submitted()); }
  bool is_done() override { return progress_->has_reached(submitted()); }
  std::optional<std::string> take_failure() override {
    const std::lock_guard lock(progress_->mutex);
    const std::exception_ptr failure = std::exchange(failure_, nullptr);
    try {
      if (failure)
        std::rethrow_exception(failure);
    } catch (const kernel_error& cause) {
      return cause.what();
    }
    return std::nullopt;
  }
  void expect_wait(bool will_wait) noexcept override {
    waiter_.store(will_wait ? std::this_thread::get_id() : std::thread::id(), std::memory_order_relaxed);
  }
  void* handle() noexcept override { return nullptr; }

private:
  /// As deep as CUDA's queue of launches; a host that gets further ahead waits.
  static constexpr std::size_t ring_size = 1024;

  std::uint64_t submitted() {
    const std::lock_guard lock(progress_->mutex);
    return submitted_;
  }

  /// Returns the position at which `work` will have ended.
  std::uint64_t submit(command work) {
    std::unique_lock lock(progress_->mutex);
    const bool will_wait = waiter_.load(std::memory_order_relaxed) == std::this_thread::get_id();
    if (submitted_ == progress_->completed && (will_wait || std::holds_alternative<time_command>(work))) {
      const std::uint64_t position = ++submitted_;
      run(work, lock);
      if (submitted_ != position)
        has_work_.notify_one();
      return position;
    }
    if (!worker_.joinable()) {
      ring_.resize(ring_size);
      worker_ = start_thread("kernelc-stream", [this] { serve(); });
    }
    progress_->advanced.wait(lock, [&] { return submitted_ - progress_->completed < ring_size; });
    ring_[submitted_ % ring_size] = std::move(work);
    has_work_.notify_one();
    return ++submitted_;
  }

  void serve() {
    std::unique_lock lock(progress_->mutex);
    for (;;) {
      if (!is_running_ && progress_->completed != submitted_)
        run(ring_[progress_->completed % ring_size], lock);
      else if (is_closing_)
        return;
      else
        has_work_.wait(lock);
    }
  }

  void run(command& work, std::unique_lock<std::mutex>& lock) {
    assert(!is_running_ && progress_->completed < submitted_);
    is_running_ = true;
    lock.unlock();
    std::exception_ptr failure;
    try {
      std::visit([](const auto& item) { item.run(); }, work);
    } catch (...) {
      failure = std::current_exception();
    }
    work = copy_command{}; // Lets go of what it refers to.
    lock.lock();
    if (!failure_)
      failure_ = std::move(failure);
    is_running_ = false;
    ++progress_->completed;
    progress_->advanced.notify_all();
  }

  const std::shared_ptr<progress> progress_ = std::make_shared<progress>();
  std::atomic<std::thread::id> waiter_;
  // The progress's lock guards the rest.
  std::condition_variable has_work_;
  std::vector<command> ring_;
  std::uint64_t submitted_ = 0;
  bool is_running_ = false;
  bool is_closing_ = false;
  std::exception_ptr failure_;
  std::thread worker_;
};

} // namespace

std::unique_ptr<native_stream> make_stream() { return std::make_unique<cpu_stream>(); }
std::unique_ptr<native_event> make_event(event_options options) {
  return std::make_unique<cpu_event>(options.timing);
}

std::shared_ptr<native_graph> make_graph(std::shared_ptr<const command_list> commands) {
  auto result = std::make_shared<cpu_graph>();
  result->commands = std::move(commands);
  return result;
}

} // namespace kernelc::detail::cpu
