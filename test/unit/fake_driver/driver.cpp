// A stand-in for libcuda.so.1 with two GPUs whose memory is the host's. It runs no PTX. Enqueued work runs as
// late as CUDA allows, so that a missing wait shows, and any use that CUDA forbids aborts. That includes
// what would invalidate the capture of a graph.
#include "cuda/driver.hpp"
#include "control.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <fstream>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

using namespace kernelc::detail::cuda;

namespace {

constexpr result invalid_ptx = 218;
constexpr int capture_global = 0;
/// What the linker puts before PTX to make a cubin of it.
constexpr std::string_view linked_mark = "\177ELF";

struct context {
  int device;
};
using work_list = std::vector<std::function<void()>>;

struct queue {
  void run_until(std::size_t position) {
    while (completed < position) {
      const std::function<void()> next = std::move(pending.front());
      pending.pop_front();
      next();
      ++completed;
    }
  }
  std::size_t end() const { return completed + pending.size(); }

  std::deque<std::function<void()>> pending;
  std::size_t completed = 0;
};

struct object;

/// Lasts from `cuStreamBeginCapture` to `cuStreamEndCapture`.
struct capture {
  std::uint64_t id;
  int mode;
  std::thread::id thread;
  object* graph;
};

/// Stands for an object of any kind.
struct object {
  context* owner = nullptr;
  std::shared_ptr<queue> work{}; ///< A stream's, or the one that an event was recorded in.
  std::size_t position = 0;
  double milliseconds = 0;
  unsigned flags = 0;
  int priority = 0;
  bool is_stream = false;
  /// The one that a stream is part of, or that an event was recorded in.
  std::weak_ptr<capture> in_capture{};
  bool was_captured = false; ///< An event's last recording.
  work_list captured{};
  std::vector<std::shared_ptr<void>> user_objects{};
  std::string text{};
  char* log = nullptr;
  object* module = nullptr;
  int dynamic_shared = 48 * 1024;
  std::map<std::string, std::unique_ptr<object>> functions{};
};

struct memory {
  std::size_t size;
  int device; ///< Negative for pinned memory.
  bool is_placed;
};

struct world {
  std::recursive_mutex mutex;
  fake_driver::control control;
  std::array<context, 3> contexts{{{0}, {1}, {0}}}; ///< The last is not a primary one.
  std::set<object*> objects;
  std::map<context*, object*> legacy_streams;
  std::vector<std::shared_ptr<capture>> captures;
  std::uint64_t last_capture_id = 0;
  std::map<const char*, memory> allocations;
};
world& the = *new world;
thread_local context* current = nullptr;
thread_local std::array<object*, 3> per_thread_streams{}; ///< For each context.
thread_local int capture_mode = capture_global;

void require(bool condition, const char* rule) {
  if (!condition) {
    std::fprintf(stderr, "fake driver: %s\n", rule);
    std::abort();
  }
}

/// For the calls that do not go into a graph, although one might depend on them.
void require_allowed_during_captures() {
  for (const std::shared_ptr<capture>& active : the.captures) {
    const bool is_banned = active->thread == std::this_thread::get_id()
                               ? active->mode != capture_relaxed && capture_mode != capture_relaxed
                               : active->mode == capture_global && capture_mode == capture_global;
    require(!is_banned, "a call that is unsafe during a capture is made without the relaxed mode");
  }
}

bool should_fail(const char* name) {
  if (the.control.fail_in == 0 || --the.control.fail_in != 0)
    return false;
  the.control.failed_call = name;
  return true;
}

#define ENTER()                                                                                              \
  const std::lock_guard lock(the.mutex);                                                                     \
  if (should_fail(__func__))                                                                                 \
  return the.control.failure
#define ENTER_CONTEXT()                                                                                      \
  ENTER();                                                                                                   \
  require(current != nullptr, "no context is current")

object& get(handle item) {
  require(the.objects.contains(static_cast<object*>(item)), "an object is used that does not exist");
  return *static_cast<object*>(item);
}

object& make(handle* out, std::atomic<int>& count) {
  auto* made = new object{current};
  the.objects.insert(made);
  ++count;
  *out = made;
  return *made;
}

object& get_stream(handle stream) {
  if (stream != nullptr && stream != legacy_stream() && stream != per_thread_stream())
    return get(stream);
  object*& known = stream == per_thread_stream()
                       ? per_thread_streams.at(static_cast<std::size_t>(current - the.contexts.data()))
                       : the.legacy_streams[current];
  if (known == nullptr) {
    known = new object{.owner = current, .work = std::make_shared<queue>(), .is_stream = true};
    the.objects.insert(known);
  }
  return *known;
}

bool is_legacy(const object& stream) { return &stream == the.legacy_streams[stream.owner]; }

/// The legacy stream is ordered with all blocking streams, and they with it.
std::vector<object*> streams_ordered_with(const object& stream) {
  std::vector<object*> found;
  for (object* other : the.objects) {
    if (other->is_stream && other->owner == stream.owner && is_legacy(*other) != is_legacy(stream) &&
        ((other->flags | stream.flags) & stream_non_blocking) == 0)
      found.push_back(other);
  }
  return found;
}

bool is_blocked_by_capture(const object& stream) {
  return is_legacy(stream) && std::ranges::any_of(streams_ordered_with(stream), [](const object* other) {
           return !other->in_capture.expired();
         });
}

/// The stream's queue, which from here on follows the work of the streams that it is ordered with.
queue& live_queue(handle stream) {
  object& target = get_stream(stream);
  require(target.in_capture.expired(), "a stream that is being captured is waited for or asked about");
  require(!is_blocked_by_capture(target), "the legacy stream is used while a blocking one is being captured");
  for (const object* other : streams_ordered_with(target)) {
    if (!other->work->pending.empty())
      target.work->pending.emplace_back(
          [work = other->work, end = other->work->end()] { work->run_until(end); });
  }
  return *target.work;
}

object& described_stream(handle stream) {
  require(get_stream(stream).in_capture.expired(), "a stream's properties are asked for during its capture");
  return get_stream(stream);
}

object& live_event(handle event) {
  require_allowed_during_captures();
  require(!get(event).was_captured, "an event that was recorded in a capture is waited for or asked about");
  return get(event);
}

/// A destructor has no remedy for a failure, so the object goes either way.
result destroy(const char* name, handle item, std::atomic<int>& count) {
  const std::lock_guard lock(the.mutex);
  if (object& doomed = get(item); &count == &the.control.streams)
    doomed.work->run_until(doomed.work->end());
  the.objects.erase(static_cast<object*>(item));
  delete static_cast<object*>(item);
  --count;
  return should_fail(name) ? the.control.failure : success;
}

result enqueue(handle stream, std::function<void()> work) {
  const object& target = get_stream(stream);
  require(target.owner == current, "a stream is used in another context");
  if (const std::shared_ptr<capture> active = target.in_capture.lock())
    active->graph->captured.push_back(std::move(work));
  else
    live_queue(stream).pending.push_back(std::move(work));
  return success;
}

result poll(queue* work, std::size_t position) {
  if (work != nullptr && !the.control.is_slow)
    work->run_until(position);
  return work == nullptr || work->completed >= position ? success : error_not_ready;
}

auto find_allocation(const void* pointer) {
  const auto* byte = static_cast<const char*>(pointer);
  auto after = the.allocations.upper_bound(byte);
  if (after == the.allocations.begin())
    return the.allocations.end();
  --after;
  return byte < after->first + after->second.size ? after : the.allocations.end();
}

result allocate(void** out, std::size_t size, int device) {
  require_allowed_during_captures();
  fake_driver::control& control = the.control;
  if (device >= 0 && size > control.free_bytes)
    return error_out_of_memory;
  *out = std::exchange(control.next_address, nullptr);
  const bool is_placed = *out != nullptr;
  require(size != 0 && (is_placed || posix_memalign(out, 256, size) == 0),
          "an allocation is empty or absurd");
  the.allocations[static_cast<char*>(*out)] = {size, device, is_placed};
  ++control.allocations;
  if (device >= 0)
    control.free_bytes -= size;
  else
    control.peak_pinned_bytes = std::max(control.peak_pinned_bytes, control.pinned_bytes += size);
  return success;
}

result deallocate(const char* name, void* pointer, bool is_pinned) {
  const std::lock_guard lock(the.mutex);
  require_allowed_during_captures();
  const auto found = the.allocations.find(static_cast<char*>(pointer));
  require(found != the.allocations.end() && (found->second.device < 0) == is_pinned,
          "memory is freed twice or wrongly");
  if (is_pinned)
    the.control.pinned_bytes -= found->second.size;
  else
    the.control.free_bytes += found->second.size;
  if (!found->second.is_placed)
    std::free(pointer);
  the.allocations.erase(found);
  --the.control.allocations;
  return should_fail(name) ? the.control.failure : success;
}

result check_ptx(const std::string& text, char* log) {
  if (text.find(".version 99") != std::string::npos)
    return error_unsupported_ptx_version;
  if (text.find(".version") == std::string::npos) {
    if (log != nullptr)
      std::sprintf(log, "ptxas fatal: missing .version directive");
    return invalid_ptx;
  }
  return success;
}

result load(handle* out, const void* image, char* log) {
  require_allowed_during_captures();
  std::string text = static_cast<const char*>(image);
  if (const result code = check_ptx(text, log); code != success)
    return code;
  if (text.starts_with(linked_mark)) {
    text.erase(0, linked_mark.size());
  } else {
    ++the.control.compilations;
    ++the.control.compilations_that_block;
  }
  make(out, the.control.modules).text = text;
  if (const char* prefix = std::getenv("FAKE_DRIVER_SAVES_PTX"))
    std::ofstream(prefix + std::to_string(the.control.modules) + ".ptx") << text;
  return success;
}

template <class T, class Value>
result give(T* out, Value value) {
  *out = static_cast<T>(value);
  return success;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

// Declared from the runtime's own list, so that a definition that differs does not compile.
#define DECLARE(name, suffix, ...) result name##suffix(__VA_ARGS__);
KERNELC_CUDA_FUNCTIONS(DECLARE)
KERNELC_CUDA_LIBRARY_FUNCTIONS(DECLARE)

fake_driver::control* fake_driver_control() { return &the.control; }
handle fake_driver_other_context() { return &the.contexts[2]; }

result cuInit(unsigned) {
  ENTER();
  return the.control.init_result;
}
result cuGetErrorName(result, const char** text) { return give(text, "CUDA_ERROR_FAKE"); }
result cuGetErrorString(result, const char** text) { return give(text, "a failure of the stand-in"); }
result cuDriverGetVersion(int* version) { return give(version, the.control.version); }
result cuDeviceGetCount(int* count) {
  ENTER();
  return give(count, 2);
}
result cuDeviceGet(int* device, int index) {
  ENTER();
  return give(device, index);
}
result cuDeviceGetName(char* name, int size, int device) {
  ENTER();
  std::snprintf(name, static_cast<std::size_t>(size), "Fake %d", device);
  return success;
}
result cuDeviceGetAttribute(int* value, int which, int) {
  ENTER();
  const std::map<int, int> values{{device_compute_major, 8},
                                  {device_compute_minor, 6},
                                  {device_multiprocessors, 10},
                                  {device_max_shared_bytes, 99 * 1024}};
  return give(value, values.contains(which) ? values.at(which) : 1024);
}
result cuDeviceTotalMem_v2(std::size_t* bytes, int) {
  ENTER();
  return give(bytes, std::size_t{1} << 30);
}
result cuDevicePrimaryCtxRetain(handle* out, int device) {
  ENTER();
  return give(out, &the.contexts.at(static_cast<std::size_t>(device)));
}
result cuDevicePrimaryCtxRelease_v2(int) {
  ENTER();
  return success;
}
result cuDevicePrimaryCtxGetState(int, unsigned*, int* is_active) {
  ENTER();
  return give(is_active, 1);
}
result cuCtxGetCurrent(handle* out) {
  ENTER();
  return give(out, current);
}
result cuCtxSetCurrent(handle wanted) {
  ENTER();
  return give(&current, wanted);
}
result cuCtxGetDevice(int* device) {
  ENTER_CONTEXT();
  return give(device, current->device);
}
result cuCtxSynchronize() {
  ENTER_CONTEXT();
  require(the.captures.empty(), "the context is waited for during a capture");
  for (object* item : the.objects) {
    if (item->work && item->owner == current)
      item->work->run_until(item->work->end());
  }
  return success;
}
result cuCtxGetLimit(std::size_t* value, int which) {
  ENTER_CONTEXT();
  return give(value, which == limit_stack_size ? the.control.stack_size : the.control.print_buffer_size);
}
result cuCtxSetLimit(int which, std::size_t value) {
  ENTER_CONTEXT();
  require(which != limit_stack_size || the.captures.empty(), "stacks are resized during a capture");
  return give(which == limit_stack_size ? &the.control.stack_size : &the.control.print_buffer_size, value);
}
result cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  ENTER_CONTEXT();
  *least = 0;
  return give(greatest, -5);
}
result cuProfilerStart() {
  ENTER_CONTEXT();
  return success;
}
result cuProfilerStop() {
  ENTER_CONTEXT();
  return success;
}

result cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  ENTER_CONTEXT();
  *total = std::size_t{1} << 30;
  return give(free, the.control.free_bytes);
}
result cuMemAlloc_v2(address* out, std::size_t size) {
  ENTER_CONTEXT();
  return allocate(out, size, current->device);
}
result cuMemFree_v2(address pointer) { return deallocate(__func__, pointer, false); }
result cuMemHostAlloc(void** out, std::size_t size, unsigned) {
  ENTER_CONTEXT();
  return allocate(out, size, -1);
}
result cuMemFreeHost(void* pointer) { return deallocate(__func__, pointer, true); }
result cuMemcpyAsync(address to, const void* from, std::size_t size, handle stream) {
  ENTER_CONTEXT();
  require(find_allocation(to) != the.allocations.end() && find_allocation(from) != the.allocations.end(),
          "pageable memory is not staged");
  return enqueue(stream, [=] { std::memcpy(to, from, size); });
}
result cuMemsetD8Async(address to, unsigned char byte, std::size_t size, handle stream) {
  ENTER_CONTEXT();
  return enqueue(stream, [=] { std::memset(to, byte, size); });
}
result cuPointerGetAttributes(unsigned count, int* names, void** values, const void* pointer) {
  ENTER_CONTEXT();
  const auto found = find_allocation(pointer);
  for (unsigned index = 0; index < count && found != the.allocations.end(); ++index) {
    const auto [size, device, is_placed] = found->second;
    if (names[index] == pointer_memory_type)
      give(static_cast<unsigned*>(values[index]), device < 0 ? memory_type_host : memory_type_device);
    else if (names[index] == pointer_device)
      give(static_cast<int*>(values[index]), device);
    else if (names[index] == pointer_range_start)
      give(static_cast<const char**>(values[index]), found->first);
    else if (names[index] == pointer_range_size)
      give(static_cast<std::size_t*>(values[index]), size);
  }
  return success;
}

result cuStreamCreateWithPriority(handle* out, unsigned flags, int priority) {
  ENTER_CONTEXT();
  object& made = make(out, the.control.streams);
  made.work = std::make_shared<queue>();
  made.is_stream = true;
  made.flags = flags;
  return give(&made.priority, priority);
}
result cuStreamDestroy_v2(handle stream) { return destroy(__func__, stream, the.control.streams); }
result cuStreamSynchronize(handle stream) {
  ENTER_CONTEXT();
  require_allowed_during_captures();
  queue& work = live_queue(stream);
  work.run_until(work.end());
  return success;
}
result cuStreamQuery(handle stream) {
  ENTER_CONTEXT();
  require_allowed_during_captures();
  queue& work = live_queue(stream);
  return poll(&work, work.end());
}
result cuStreamWaitEvent(handle stream, handle event, unsigned) {
  ENTER_CONTEXT();
  object& waiting = get_stream(stream);
  if (get(event).was_captured) {
    const std::shared_ptr<capture> joined = get(event).in_capture.lock();
    require(joined && !is_legacy(waiting) &&
                (waiting.in_capture.expired() || waiting.in_capture.lock() == joined),
            "a stream waits for an event of a capture that it cannot join");
    waiting.in_capture = joined;
    return success;
  }
  require(waiting.in_capture.expired(), "a capture waits for work outside it");
  return enqueue(stream, [work = get(event).work, position = get(event).position] {
    if (work)
      work->run_until(position);
  });
}
result cuStreamGetPriority(handle stream, int* priority) {
  ENTER_CONTEXT();
  return give(priority, described_stream(stream).priority);
}
result cuStreamGetFlags(handle stream, unsigned* flags) {
  ENTER_CONTEXT();
  return give(flags, described_stream(stream).flags);
}
result cuStreamGetCtx(handle stream, handle* out) {
  ENTER_CONTEXT();
  return give(out, described_stream(stream).owner);
}
result cuStreamBeginCapture_v2(handle stream, int mode) {
  ENTER_CONTEXT();
  object& origin = get_stream(stream);
  require(!is_legacy(origin) && origin.in_capture.expired(), "a stream cannot be captured");
  handle graph = nullptr;
  origin.in_capture = the.captures.emplace_back(new capture{
      ++the.last_capture_id, mode, std::this_thread::get_id(), &make(&graph, the.control.graphs)});
  return success;
}
result cuStreamEndCapture(handle stream, handle* graph) {
  const std::lock_guard lock(the.mutex);
  const std::shared_ptr<capture> ended = get_stream(stream).in_capture.lock();
  require(ended != nullptr, "a capture is ended that has not begun");
  std::erase(the.captures, ended);
  if (!should_fail(__func__))
    return give(graph, ended->graph);
  cuGraphDestroy(ended->graph);
  return the.control.failure;
}
result cuStreamGetCaptureInfo_v2(handle stream, int* state, std::uint64_t* id, handle* graph, const handle**,
                                 std::size_t*) {
  ENTER_CONTEXT();
  if (is_blocked_by_capture(get_stream(stream)))
    return error_capture_implicit;
  const std::shared_ptr<capture> active = get_stream(stream).in_capture.lock();
  if (active && id != nullptr)
    *id = active->id;
  if (active && graph != nullptr)
    *graph = active->graph;
  return give(state, active ? capture_active : capture_none);
}
result cuThreadExchangeStreamCaptureMode(int* mode) {
  std::swap(*mode, capture_mode);
  return success;
}

result cuEventCreate(handle* out, unsigned flags) {
  ENTER_CONTEXT();
  return give(&make(out, the.control.events).flags, flags);
}
result cuEventDestroy_v2(handle event) { return destroy(__func__, event, the.control.events); }
result cuEventRecord(handle event, handle stream) {
  ENTER_CONTEXT();
  object& marker = get(event);
  const object& target = get_stream(stream);
  require(marker.owner == target.owner, "an event is recorded in another context");
  marker.in_capture = target.in_capture;
  marker.was_captured = !target.in_capture.expired();
  marker.work = target.work;
  marker.milliseconds = the.control.milliseconds;
  return marker.was_captured ? success : give(&marker.position, live_queue(stream).end());
}
result cuEventQuery(handle event) {
  ENTER_CONTEXT();
  return poll(live_event(event).work.get(), get(event).position);
}
result cuEventSynchronize(handle event) {
  ENTER_CONTEXT();
  if (live_event(event).work)
    get(event).work->run_until(get(event).position);
  return success;
}
result cuEventElapsedTime(float* elapsed, handle start, handle stop) {
  ENTER_CONTEXT();
  require(((get(start).flags | get(stop).flags) & event_disable_timing) == 0,
          "an event without timing is timed");
  return give(elapsed, get(stop).milliseconds - get(start).milliseconds + 0.001);
}

result cuGraphInstantiateWithFlags(handle* out, handle graph, unsigned long long) {
  ENTER_CONTEXT();
  object& made = make(out, the.control.graphs);
  made.captured = get(graph).captured;
  made.user_objects = get(graph).user_objects;
  return success;
}
result cuGraphLaunch(handle graph, handle stream) {
  ENTER_CONTEXT();
  require(get_stream(stream).in_capture.expired(), "a graph is launched into a capture");
  return enqueue(stream, [all = get(graph).captured, kept = get(graph).user_objects] {
    for (const auto& work : all)
      work();
  });
}
result cuGraphDestroy(handle graph) { return destroy(__func__, graph, the.control.graphs); }
result cuGraphExecDestroy(handle graph) { return destroy(__func__, graph, the.control.graphs); }

result cuUserObjectCreate(handle* out, void* argument, void (*release)(void*), unsigned, unsigned) {
  ENTER_CONTEXT();
  object& made = make(out, the.control.graphs);
  made.captured.emplace_back([=] { release(argument); });
  return success;
}
result cuGraphRetainUserObject(handle graph, handle user_object, unsigned, unsigned flags) {
  ENTER_CONTEXT();
  require(flags == user_object_move, "the stand-in can only move a user object");
  get(graph).user_objects.emplace_back(nullptr,
                                       [release = get(user_object).captured.at(0)](void*) { release(); });
  return destroy(__func__, user_object, the.control.graphs);
}

result cuLinkCreate_v2(unsigned, int* options, void** values, handle* out) {
  ENTER_CONTEXT();
  return give(&make(out, the.control.modules).log, options[0] == jit_error_log ? values[0] : nullptr);
}
result cuLinkAddData_v2(handle linker, int, void* ptx, std::size_t size, const char*, unsigned, int*,
                        void**) {
  ENTER_CONTEXT();
  require(size == std::strlen(static_cast<char*>(ptx)) + 1, "the size of PTX leaves out its final null");
  get(linker).text = std::string(linked_mark) + static_cast<char*>(ptx);
  return check_ptx(get(linker).text, get(linker).log);
}
result cuLinkComplete(handle linker, void** cubin, std::size_t* size) {
  ENTER_CONTEXT();
  ++the.control.compilations;
  *size = get(linker).text.size();
  return give(cubin, get(linker).text.data());
}
result cuLinkDestroy(handle linker) { return destroy(__func__, linker, the.control.modules); }

// A library is its own module.
result cuLibraryLoadData(handle* out, const void* ptx, int*, void**, unsigned, int*, void**, unsigned) {
  ENTER();
  require(the.control.version >= 12000, "this driver has no libraries");
  ++the.control.compilations;
  return load(out, (std::string(linked_mark) + static_cast<const char*>(ptx)).c_str(), nullptr);
}
result cuLibraryGetModule(handle* out, handle library) {
  ENTER_CONTEXT();
  return give(out, library);
}
result cuLibraryUnload(handle library) { return destroy(__func__, library, the.control.modules); }

result cuModuleLoadData(handle* out, const void* image) {
  ENTER_CONTEXT();
  return load(out, image, nullptr);
}
result cuModuleLoadDataEx(handle* out, const void* image, unsigned, int* options, void** values) {
  ENTER_CONTEXT();
  return load(out, image, options[0] == jit_error_log ? static_cast<char*>(values[0]) : nullptr);
}
result cuModuleUnload(handle module) { return destroy(__func__, module, the.control.modules); }
result cuModuleGetFunction(handle* out, handle module, const char* name) {
  ENTER_CONTEXT();
  object& owner = get(module);
  if (owner.text.find(std::string(".entry ") + name) == std::string::npos)
    return error_not_found;
  const auto [found, is_new] = owner.functions.try_emplace(name, std::make_unique<object>());
  found->second->module = &owner;
  found->second->text = name;
  return give(out, found->second.get());
}
result cuFuncGetAttribute(int* value, int which, handle function) {
  ENTER_CONTEXT();
  const bool is_bounded = static_cast<object*>(function)->module->text.find(".maxntid") != std::string::npos;
  return give(value, which != function_max_threads ? 0 : is_bounded ? 1024 : the.control.max_threads);
}
result cuFuncSetAttribute(handle function, int, int value) {
  ENTER_CONTEXT();
  return give(&static_cast<object*>(function)->dynamic_shared, value);
}
result cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, handle function, int threads, std::size_t) {
  ENTER_CONTEXT();
  if (the.control.active_blocks)
    return give(blocks, the.control.active_blocks(static_cast<object*>(function)->module->text));
  return give(blocks, 1024 / threads);
}
result cuLaunchKernel(handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x,
                      unsigned y, unsigned z, unsigned shared, handle stream, void** parameters, void**) {
  ENTER_CONTEXT();
  const object& entry = *static_cast<object*>(function);
  require(get(entry.module).owner == current, "a function is launched in another context");
  if (shared > static_cast<unsigned>(entry.dynamic_shared))
    return error_invalid_value;
  return the.control.on_launch
             ? enqueue(stream, the.control.on_launch({entry.module->text, entry.text, x * y * z, parameters,
                                                      grid_x * grid_y * grid_z}))
             : success;
}
result cuLaunchCooperativeKernel(handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                 unsigned x, unsigned y, unsigned z, unsigned shared, handle stream,
                                 void** parameters) {
  return cuLaunchKernel(function, grid_x, grid_y, grid_z, x, y, z, shared, stream, parameters, nullptr);
}
}
// NOLINTEND(readability-identifier-naming)
