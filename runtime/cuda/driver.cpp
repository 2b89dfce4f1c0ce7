#include "cuda/driver.hpp"

#include "base/hand_over.hpp"

#include <kernelc/error.hpp>

#include <dlfcn.h>

#include <string_view>
#include <type_traits>

namespace kernelc::detail::cuda {

constinit driver_table driver;

namespace {

constexpr std::string_view library_name = "libcuda.so.1";

bool is_fault_of_a_kernel(result code) {
  return code == error_illegal_address || code == error_assert ||
         (code >= error_hardware_stack && code <= error_launch_failed);
}

std::string describe(result code) {
  const auto ask = [&](const auto& function, const char* otherwise) -> std::string {
    const char* text = nullptr;
    const bool is_known =
        function.unchecked != nullptr && function.unchecked(code, &text) == success && text != nullptr;
    return is_known ? text : otherwise;
  };
  return ask(driver.cuGetErrorName, "CUDA error") + " (" + std::to_string(code) +
         "): " + ask(driver.cuGetErrorString, "no description");
}

std::string advice(result code) {
  if (is_fault_of_a_kernel(code))
    return ". A kernel caused a hardware fault, after which the GPU is unusable until this process restarts. "
           "To find an index out of bounds, compile with --check, or run with KERNELC_DEVICE=cpu and "
           "-fsanitize=address; if the kernel is recursive, raise KERNELC_STACK";
  if (code == error_launch_timeout)
    return ". The watchdog of a GPU that drives a display ended a kernel that ran for too long, after which "
           "the GPU is unusable until this process restarts. Split the work into shorter launches, or use a "
           "GPU without a display";
  if (code == error_uncorrectable)
    return ". The GPU's memory has a defect that its error correction could not mend, which is no fault of "
           "the program. The GPU is unusable until this process restarts";
  if (code == error_deinitialized)
    return ". The process is exiting, and the driver has already shut down. Only statics and atexit handlers "
           "that were set up after the first use of the GPU can still use it";
  int version = 0;
  if (code == error_unsupported_ptx_version && driver.cuDriverGetVersion.unchecked(&version) == success)
    return ". The PTX is too new for this driver, which supports CUDA " + std::to_string(version / 1000) +
           "." + std::to_string(version % 1000 / 10) +
           ": update the driver, or compile for an older --gpu-arch";
  return {};
}

/// Returns the name of a required symbol that the library lacks, or null.
const char* resolve_functions(void* library) {
  const char* missing = nullptr;
  const auto resolve = [&](auto& function, const char* symbol) {
    function.unchecked = reinterpret_cast<decltype(function.unchecked)>(dlsym(library, symbol));
    if (function.unchecked == nullptr && missing == nullptr)
      missing = symbol;
  };
#define KERNELC_RESOLVE(name, suffix, ...) resolve(driver.name, #name #suffix);
  KERNELC_CUDA_FUNCTIONS(KERNELC_RESOLVE)
  const char* const needed = missing;
  KERNELC_CUDA_LIBRARY_FUNCTIONS(KERNELC_RESOLVE)
#undef KERNELC_RESOLVE
  return needed;
}

census load_driver() {
  void* library =
      dlopen(library_name.data(), RTLD_NOW | RTLD_LOCAL); // NOLINT(bugprone-suspicious-stringview-data-usage)
  if (library == nullptr) {
    const char* text = dlerror();
    const std::string cause = text != nullptr ? text : "";
    // Of a file that it has found, the loader gives the path; of a missing dependency, that one's name.
    if (!cause.starts_with(library_name))
      throw driver_error("the CUDA driver is installed, but cannot be loaded: " + cause);
    return {.why_none = "the CUDA driver, libcuda.so.1, is not installed"};
  }
  const char* missing = resolve_functions(library);
  const result code = driver.cuInit.unchecked != nullptr ? driver.cuInit.unchecked(0) : success;
  if (code == error_stub_library)
    return {0, "libcuda.so.1 is the CUDA toolkit's stub, not a driver", code};
  if (code == error_no_device)
    return {0, "the CUDA driver reports CUDA_ERROR_NO_DEVICE", code};
  if (code != success)
    throw driver_error("the CUDA driver is installed, but cuInit failed with " + describe(code) +
                           ". KERNELC_DEVICE=cpu runs without it",
                       code);
  if (missing != nullptr)
    throw driver_error(std::string("the CUDA driver is too old or damaged: it lacks ") + missing +
                       ". kernelc needs one for CUDA 11.8 or later");
  census found;
  driver.cuDeviceGetCount(&found.count);
  if (found.count == 0)
    found.why_none = "the CUDA driver finds no device";
  return found;
}

} // namespace

void throw_failure(const std::string& operation, result code, const std::string& log) {
  std::string text = operation + " failed with " + describe(code) + advice(code);
  if (!log.empty())
    text += "\n" + log;
  if (code == error_out_of_memory)
    throw out_of_memory(text);
  throw driver_error(text, code);
}

census count_gpus() {
  return immortal([] { return new census(load_driver()); });
}

} // namespace kernelc::detail::cuda
