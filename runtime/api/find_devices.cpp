// Which devices the machine has. No other file names both back ends.
#include "base/fork.hpp"
#include "base/hand_over.hpp"
#include "base/settings.hpp"
#include "cpu/backend.hpp"
#include "cuda/backend.hpp"
#include "device/device_table.hpp"

#include <kernelc/device.hpp>
#include <kernelc/error.hpp>

#include <cstdio>
#include <map>
#include <mutex>

namespace kernelc {
namespace {

using namespace detail;

device_state& add_gpu(device_table& table, int index, void* supplied_context) {
  return table.add(index, [&](std::size_t table_position) {
    return cuda::make_backend(index, table_position, supplied_context);
  });
}

struct known_contexts {
  std::mutex mutex;
  std::map<void*, device_state*> devices;
};

} // namespace

int detail::find_devices(device_table& table) {
  const device_choice choice = chosen_device();
  const cuda::census gpus = choice.kind == device_choice::cpu ? cuda::census{} : cuda::count_gpus();
  if (choice.kind == device_choice::cuda && gpus.count == 0)
    throw driver_error("KERNELC_DEVICE asks for a CUDA GPU, but " + gpus.why_none, gpus.code);
  if (choice.kind == device_choice::cuda && choice.index >= gpus.count)
    throw driver_error("KERNELC_DEVICE asks for cuda:" + std::to_string(choice.index) +
                       ", but the driver finds " + std::to_string(gpus.count) + " GPU(s), numbered from 0");
  for (int index = 0; index < gpus.count; ++index)
    add_gpu(table, index, nullptr);
  if (gpus.count == 0)
    table.add(0, [](std::size_t) { return cpu::make_backend(); });
  if (gpus.count == 0 && choice.kind == device_choice::any)
    std::fprintf(stderr, "kernelc: no GPU found, so kernels run on the CPU device (%s)\n",
                 gpus.why_none.c_str());
  return choice.index;
}

device device::from_context(void* native_context) {
  device_table& table = device_table::instance();
  if (table.chosen().is_cpu)
    throw error("a CUDA context cannot be used on the CPU device");
  if (native_context == nullptr)
    throw error("the CUDA context is null");
  known_contexts& contexts = immortal([] { return new known_contexts; });
  const std::lock_guard lock(contexts.mutex);
  device_state*& known = contexts.devices[native_context];
  if (known == nullptr) {
    const cuda::context_info found = cuda::describe_context(native_context);
    known = found.is_primary ? &table.at(found.index) : &add_gpu(table, found.index, native_context);
  }
  return device(*known);
}

bool cuda_available() noexcept {
  try {
    watch_for_forks();
    return cuda::count_gpus().count != 0;
  } catch (const std::exception&) {
    return false;
  }
}

} // namespace kernelc
