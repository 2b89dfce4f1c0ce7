// A stand-in for libcuda.so.1 with two GPUs whose memory is the host's. It runs no PTX. Enqueued work runs as
// late as CUDA allows, so that a missing wait shows, and any use that CUDA forbids aborts.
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
#include <utility>
#include <vector>

using namespace kernelc::detail::cuda;

namespace {

constexpr result invalid_value = 1;
constexpr result invalid_ptx = 218;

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

/// Stands for an object of any kind.
struct object {
  context* owner = nullptr;
  std::shared_ptr<queue> work{}; ///< A stream's, or the one that an event was recorded in.
  std::size_t position = 0;
  unsigned flags = 0;
  int priority = 0;
  bool is_capturing = false;
  work_list captured{};
  std::string text{};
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
  std::map<const char*, memory> allocations;
};
world& the = *new world;
thread_local context* current = nullptr;

void require(bool condition, const char* rule) {
  if (!condition) {
    std::fprintf(stderr, "fake driver: %s\n", rule);
    std::abort();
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
  object& target = get(stream);
  require(target.owner == current, "a stream is used in another context");
  if (target.is_capturing)
    target.captured.push_back(std::move(work));
  else
    target.work->pending.push_back(std::move(work));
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

result load(handle* out, const void* image, char* log) {
  const std::string text = static_cast<const char*>(image);
  if (text.find(".version 99") != std::string::npos)
    return error_unsupported_ptx_version;
  if (text.find(".version") == std::string::npos) {
    if (log != nullptr)
      std::sprintf(log, "ptxas fatal: missing .version directive");
    return invalid_ptx;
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

fake_driver::control* fake_driver_control() { return &the.control; }
handle fake_driver_other_context() { return &the.contexts[2]; }

result cuInit(unsigned) {
  ENTER();
  return the.control.init_result;
}
result cuGetErrorName(result, const char** text) { return give(text, "CUDA_ERROR_FAKE"); }
result cuGetErrorString(result, const char** text) { return give(text, "a failure of the stand-in"); }
result cuDriverGetVersion(int* version) { return give(version, 11080); }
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
  for (object* item : the.objects) {
    if (item->work && item->owner == current)
      item->work->run_until(item->work->end());
  }
  return success;
}
result cuCtxGetLimit(std::size_t* value, int) {
  ENTER_CONTEXT();
  return give(value, the.control.stack_size);
}
result cuCtxSetLimit(int, std::size_t value) {
  ENTER_CONTEXT();
  return give(&the.control.stack_size, value);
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
  made.flags = flags;
  return give(&made.priority, priority);
}
result cuStreamDestroy_v2(handle stream) { return destroy(__func__, stream, the.control.streams); }
result cuStreamSynchronize(handle stream) {
  ENTER_CONTEXT();
  queue& work = *get(stream).work;
  work.run_until(work.end());
  return success;
}
result cuStreamQuery(handle stream) {
  ENTER_CONTEXT();
  return poll(get(stream).work.get(), get(stream).work->end());
}
result cuStreamWaitEvent(handle stream, handle event, unsigned) {
  ENTER_CONTEXT();
  return enqueue(stream, [work = get(event).work, position = get(event).position] {
    if (work)
      work->run_until(position);
  });
}
result cuStreamGetPriority(handle stream, int* priority) {
  ENTER_CONTEXT();
  return give(priority, get(stream).priority);
}
result cuStreamGetFlags(handle stream, unsigned* flags) {
  ENTER_CONTEXT();
  return give(flags, get(stream).flags);
}
result cuStreamGetCtx(handle stream, handle* out) {
  ENTER_CONTEXT();
  return give(out, get(stream).owner);
}
result cuStreamBeginCapture_v2(handle stream, int) {
  ENTER_CONTEXT();
  return give(&get(stream).is_capturing, true);
}
result cuStreamEndCapture(handle stream, handle* graph) {
  ENTER_CONTEXT();
  make(graph, the.control.graphs).captured = std::move(get(stream).captured);
  return give(&get(stream).is_capturing, false);
}

result cuEventCreate(handle* out, unsigned flags) {
  ENTER_CONTEXT();
  return give(&make(out, the.control.events).flags, flags);
}
result cuEventDestroy_v2(handle event) { return destroy(__func__, event, the.control.events); }
result cuEventRecord(handle event, handle stream) {
  ENTER_CONTEXT();
  require(get(event).owner == get(stream).owner, "an event is recorded in another context");
  get(event).work = get(stream).work;
  return give(&get(event).position, get(stream).work->end());
}
result cuEventQuery(handle event) {
  ENTER_CONTEXT();
  return poll(get(event).work.get(), get(event).position);
}
result cuEventSynchronize(handle event) {
  ENTER_CONTEXT();
  if (get(event).work)
    get(event).work->run_until(get(event).position);
  return success;
}
result cuEventElapsedTime(float* elapsed, handle start, handle stop) {
  ENTER_CONTEXT();
  require(((get(start).flags | get(stop).flags) & event_disable_timing) == 0,
          "an event without timing is timed");
  return give(elapsed, 1);
}

result cuGraphInstantiateWithFlags(handle* out, handle graph, unsigned long long) {
  ENTER_CONTEXT();
  make(out, the.control.graphs).captured = get(graph).captured;
  return success;
}
result cuGraphLaunch(handle graph, handle stream) {
  ENTER_CONTEXT();
  return enqueue(stream, [all = get(graph).captured] {
    for (const auto& work : all)
      work();
  });
}
result cuGraphDestroy(handle graph) { return destroy(__func__, graph, the.control.graphs); }
result cuGraphExecDestroy(handle graph) { return destroy(__func__, graph, the.control.graphs); }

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
result cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, handle, int threads, std::size_t) {
  ENTER_CONTEXT();
  return give(blocks, 1024 / threads);
}
result cuLaunchKernel(handle function, unsigned, unsigned, unsigned, unsigned x, unsigned y, unsigned z,
                      unsigned shared, handle stream, void** parameters, void**) {
  ENTER_CONTEXT();
  const object& entry = *static_cast<object*>(function);
  require(get(entry.module).owner == current, "a function is launched in another context");
  if (shared > static_cast<unsigned>(entry.dynamic_shared))
    return invalid_value;
  return the.control.on_launch
             ? enqueue(stream, the.control.on_launch({entry.module->text, entry.text, x * y * z, parameters}))
             : success;
}
}
// NOLINTEND(readability-identifier-naming)
