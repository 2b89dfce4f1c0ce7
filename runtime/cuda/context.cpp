#include "cuda/context.hpp"

#include "base/settings.hpp"
#include "cuda/code/module_code.hpp"

#include <array>
#include <cstdio>

namespace kernelc::detail::cuda {
namespace {

int device_at_index(int index) {
  int device = 0;
  driver.cuDeviceGet(&device, index);
  return device;
}

device_properties properties_of(int device) {
  const auto attribute = [&](int which) {
    int value = 0;
    driver.cuDeviceGetAttribute(&value, which, device);
    return value;
  };
  std::array<char, 256> name{};
  driver.cuDeviceGetName(name.data(), static_cast<int>(name.size() - 1), device);
  std::size_t total_memory = 0;
  driver.cuDeviceTotalMem(&total_memory, device);
  return {.name = name.data(),
          .kind = device_kind::cuda,
          .compute_major = attribute(device_compute_major),
          .compute_minor = attribute(device_compute_minor),
          .multiprocessors = attribute(device_multiprocessors),
          .max_threads_per_block = attribute(device_max_threads_per_block),
          .max_threads_per_multiprocessor = attribute(device_max_threads_per_multiprocessor),
          .registers_per_multiprocessor = attribute(device_registers_per_multiprocessor),
          .max_shared_bytes = static_cast<std::size_t>(attribute(device_max_shared_bytes)),
          .l2_cache_bytes = static_cast<std::size_t>(attribute(device_l2_cache_size)),
          .total_memory = total_memory};
}

} // namespace

context::context(int index, std::size_t position, handle supplied)
    : table_position(position), device(device_at_index(index)), properties(properties_of(device)),
      handle_(supplied) {}

handle context::retain() {
  const std::lock_guard lock(mutex_);
  if (handle_ == nullptr) {
    module_code::compile_while_starting(*this);
    handle primary = nullptr;
    driver.cuDevicePrimaryCtxRetain(&primary, device);
    handle_ = primary;
  }
  return handle_;
}

void context::size_print_buffer() {
  const std::optional<std::size_t> bytes = print_buffer_bytes();
  if (!bytes)
    return;
  const std::lock_guard lock(mutex_);
  if (is_print_buffer_sized_)
    return;
  const result code = driver.cuCtxSetLimit.unchecked(limit_print_buffer_size, *bytes);
  // The size is fixed once any library's kernel has printed. An overflow is still reported.
  if (code == error_invalid_value)
    std::fprintf(stderr,
                 "kernelc: the driver does not accept KERNELC_PRINTF: it is too large, or a kernel of "
                 "another library has already printed\n");
  else if (code != success)
    throw_failure("giving printf a buffer of " + std::to_string(*bytes) + " bytes (see KERNELC_PRINTF)",
                  code);
  is_print_buffer_sized_ = true;
}

void destroy(context& owner, const destroy_function& function, handle object) noexcept {
  if (is_forked())
    return;
  try {
    const context_scope scope(owner);
    function.unchecked(object);
  } catch (const std::exception&) {
    function.unchecked(object); // Most objects know their context.
  }
}

} // namespace kernelc::detail::cuda
