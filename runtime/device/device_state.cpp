#include "device/device_state.hpp"

#include "base/hand_over.hpp"
#include "base/limits.hpp"
#include "base/settings.hpp"
#include "cpu/backend.hpp"
#include "cuda/backend.hpp"

#include <kernelc/error.hpp>

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <map>
#include <mutex>

namespace kernelc::detail {
namespace {

constinit std::atomic<bool> started = false;
constinit std::atomic<bool> forked = false;

void start() {
  check_not_forked();
  if (!started.exchange(true))
    pthread_atfork(nullptr, nullptr, [] { forked = true; });
}

class device_table {
public:
  device_table() {
    const device_choice choice = chosen_device();
    const cuda::census gpus = choice.kind == device_choice::cpu ? cuda::census{} : cuda::count_gpus();
    if (choice.kind == device_choice::cuda && gpus.count == 0)
      throw driver_error("KERNELC_DEVICE asks for a CUDA GPU, but " + gpus.why_none, gpus.code);
    if (choice.kind == device_choice::cuda && choice.index >= gpus.count)
      throw driver_error("KERNELC_DEVICE asks for cuda:" + std::to_string(choice.index) +
                         ", but the driver finds " + std::to_string(gpus.count) + " GPU(s), numbered from 0");
    for (int index = 0; index < gpus.count; ++index)
      add(cuda::make_backend(index, next_slot(), nullptr), index);
    if (gpus.count == 0)
      add(cpu::make_backend(), 0);
    if (gpus.count == 0 && choice.kind == device_choice::any)
      std::fprintf(stderr, "kernelc: no GPU found, so kernels run on the CPU device (%s)\n",
                   gpus.why_none.c_str());
    count = std::max(gpus.count, 1);
    chosen = slots[static_cast<std::size_t>(choice.index)].get();
  }

  device_state& for_context(void* context) {
    if (chosen->is_cpu)
      throw error("a CUDA context cannot be used on the CPU device");
    if (context == nullptr)
      throw error("the CUDA context is null");
    const std::lock_guard lock(mutex_);
    device_state*& known = by_context_[context];
    if (known == nullptr) {
      const cuda::context_info found = cuda::describe_context(context);
      known = found.is_primary ? slots[static_cast<std::size_t>(found.index)].get()
                               : &add(cuda::make_backend(found.index, next_slot(), context), found.index);
    }
    return *known;
  }

  std::array<std::unique_ptr<device_state>, max_devices> slots;
  int count = 0;
  device_state* chosen = nullptr;

private:
  std::size_t next_slot() const {
    if (used_ == max_devices)
      throw error("kernelc can use at most " + std::to_string(max_devices) + " GPUs and CUDA contexts");
    return used_;
  }

  device_state& add(std::unique_ptr<backend> native, int index) {
    slots[used_] = std::make_unique<device_state>(std::move(native), index, used_);
    return *slots[used_++];
  }

  std::mutex mutex_;
  std::size_t used_ = 0;
  std::map<void*, device_state*> by_context_;
};

device_table& devices() {
  check_not_forked();
  // Every use reports a bad setting or a broken driver anew.
  return immortal([] {
    start();
    return new device_table;
  });
}

} // namespace

backend& device_state::native() const {
  check_not_forked();
  return *native_;
}

std::string device_state::label() const { return is_cpu ? "cpu" : "cuda:" + std::to_string(index); }

device_state& default_device() { return *devices().chosen; }
int count_devices() { return devices().count; }
device_state& device_for_context(void* context) { return devices().for_context(context); }

device_state& device_at(int index) {
  if (index < 0 || index >= count_devices())
    throw error("there is no device " + std::to_string(index) + ": device_count() is " +
                std::to_string(count_devices()));
  return *devices().slots[static_cast<std::size_t>(index)];
}

bool is_forked() noexcept { return forked.load(std::memory_order_relaxed); }

void check_not_forked() {
  if (is_forked())
    throw driver_error("this process was forked after its parent had used a device, which a child cannot "
                       "inherit; fork before the first use, or exec");
}

} // namespace kernelc::detail

bool kernelc::cuda_available() noexcept {
  try {
    detail::start();
    return detail::cuda::count_gpus().count != 0;
  } catch (const std::exception&) {
    return false;
  }
}
