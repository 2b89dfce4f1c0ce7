// The part of CUDA's driver interface that kernelc uses, loaded at run time. It is declared here so that no
// toolkit is needed; a test compares it with cuda.h where there is one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace kernelc::detail::cuda {

using result = int;
using handle = void*;
using address = void*; ///< `CUdeviceptr`, which is as wide as a pointer.

// X(name, version suffix of the symbol, parameters...). Without its suffix, a name is the 32-bit interface.
#define KERNELC_CUDA_FUNCTIONS(X)                                                                            \
  X(cuInit, , unsigned)                                                                                      \
  X(cuGetErrorName, , result, const char**)                                                                  \
  X(cuGetErrorString, , result, const char**)                                                                \
  X(cuDriverGetVersion, , int*)                                                                              \
  X(cuDeviceGetCount, , int*)                                                                                \
  X(cuDeviceGet, , int*, int)                                                                                \
  X(cuDeviceGetName, , char*, int, int)                                                                      \
  X(cuDeviceGetAttribute, , int*, int, int)                                                                  \
  X(cuDeviceTotalMem, _v2, std::size_t*, int)                                                                \
  X(cuDevicePrimaryCtxRetain, , handle*, int)                                                                \
  X(cuDevicePrimaryCtxRelease, _v2, int)                                                                     \
  X(cuDevicePrimaryCtxGetState, , int, unsigned*, int*)                                                      \
  X(cuCtxGetCurrent, , handle*)                                                                              \
  X(cuCtxSetCurrent, , handle)                                                                               \
  X(cuCtxGetDevice, , int*)                                                                                  \
  X(cuCtxSynchronize, , void)                                                                                \
  X(cuCtxGetLimit, , std::size_t*, int)                                                                      \
  X(cuCtxSetLimit, , int, std::size_t)                                                                       \
  X(cuCtxGetStreamPriorityRange, , int*, int*)                                                               \
  X(cuProfilerStart, , void)                                                                                 \
  X(cuProfilerStop, , void)                                                                                  \
  X(cuMemGetInfo, _v2, std::size_t*, std::size_t*)                                                           \
  X(cuMemAlloc, _v2, address*, std::size_t)                                                                  \
  X(cuMemFree, _v2, address)                                                                                 \
  X(cuMemHostAlloc, , void**, std::size_t, unsigned)                                                         \
  X(cuMemFreeHost, , void*)                                                                                  \
  X(cuMemcpyAsync, , address, const void*, std::size_t, handle)                                              \
  X(cuMemsetD8Async, , address, unsigned char, std::size_t, handle)                                          \
  X(cuPointerGetAttributes, , unsigned, int*, void**, const void*)                                           \
  X(cuStreamCreateWithPriority, , handle*, unsigned, int)                                                    \
  X(cuStreamDestroy, _v2, handle)                                                                            \
  X(cuStreamSynchronize, , handle)                                                                           \
  X(cuStreamQuery, , handle)                                                                                 \
  X(cuStreamWaitEvent, , handle, handle, unsigned)                                                           \
  X(cuStreamGetPriority, , handle, int*)                                                                     \
  X(cuStreamGetFlags, , handle, unsigned*)                                                                   \
  X(cuStreamGetCtx, , handle, handle*)                                                                       \
  X(cuStreamBeginCapture, _v2, handle, int)                                                                  \
  X(cuStreamEndCapture, , handle, handle*)                                                                   \
  X(cuStreamGetCaptureInfo, _v2, handle, int*, std::uint64_t*, handle*, const handle**, std::size_t*)        \
  X(cuThreadExchangeStreamCaptureMode, , int*)                                                               \
  X(cuUserObjectCreate, , handle*, void*, void (*)(void*), unsigned, unsigned)                               \
  X(cuGraphRetainUserObject, , handle, handle, unsigned, unsigned)                                           \
  X(cuEventCreate, , handle*, unsigned)                                                                      \
  X(cuEventDestroy, _v2, handle)                                                                             \
  X(cuEventRecord, , handle, handle)                                                                         \
  X(cuEventQuery, , handle)                                                                                  \
  X(cuEventSynchronize, , handle)                                                                            \
  X(cuEventElapsedTime, , float*, handle, handle)                                                            \
  X(cuGraphInstantiateWithFlags, , handle*, handle, unsigned long long)                                      \
  X(cuGraphLaunch, , handle, handle)                                                                         \
  X(cuGraphDestroy, , handle)                                                                                \
  X(cuGraphExecDestroy, , handle)                                                                            \
  X(cuLinkCreate, _v2, unsigned, int*, void**, handle*)                                                      \
  X(cuLinkAddData, _v2, handle, int, void*, std::size_t, const char*, unsigned, int*, void**)                \
  X(cuLinkComplete, , handle, void**, std::size_t*)                                                          \
  X(cuLinkDestroy, , handle)                                                                                 \
  X(cuModuleLoadData, , handle*, const void*)                                                                \
  X(cuModuleLoadDataEx, , handle*, const void*, unsigned, int*, void**)                                      \
  X(cuModuleUnload, , handle)                                                                                \
  X(cuModuleGetFunction, , handle*, handle, const char*)                                                     \
  X(cuFuncGetAttribute, , int*, int, handle)                                                                 \
  X(cuFuncSetAttribute, , handle, int, int)                                                                  \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, , int*, handle, int, std::size_t)                           \
  X(cuLaunchCooperativeKernel, , handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,         \
    unsigned, handle, void**)                                                                                \
  X(cuLaunchKernel, , handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, handle,  \
    void**, void**)

// Those that drivers before CUDA 12 lack.
#define KERNELC_CUDA_LIBRARY_FUNCTIONS(X)                                                                    \
  X(cuLibraryLoadData, , handle*, const void*, int*, void**, unsigned, int*, void**, unsigned)               \
  X(cuLibraryGetModule, , handle*, handle)                                                                   \
  X(cuLibraryUnload, , handle)

// X(our name, CUDA's name, value)
#define KERNELC_CUDA_CONSTANTS(X)                                                                            \
  X(success, CUDA_SUCCESS, 0)                                                                                \
  X(error_invalid_value, CUDA_ERROR_INVALID_VALUE, 1)                                                        \
  X(error_out_of_memory, CUDA_ERROR_OUT_OF_MEMORY, 2)                                                        \
  X(error_deinitialized, CUDA_ERROR_DEINITIALIZED, 4)                                                        \
  X(error_stub_library, CUDA_ERROR_STUB_LIBRARY, 34)                                                         \
  X(error_no_device, CUDA_ERROR_NO_DEVICE, 100)                                                              \
  X(error_uncorrectable, CUDA_ERROR_ECC_UNCORRECTABLE, 214)                                                  \
  X(error_unsupported_ptx_version, CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222)                                  \
  X(error_not_found, CUDA_ERROR_NOT_FOUND, 500)                                                              \
  X(error_not_ready, CUDA_ERROR_NOT_READY, 600)                                                              \
  X(error_illegal_address, CUDA_ERROR_ILLEGAL_ADDRESS, 700)                                                  \
  X(error_launch_timeout, CUDA_ERROR_LAUNCH_TIMEOUT, 702)                                                    \
  X(error_assert, CUDA_ERROR_ASSERT, 710)                                                                    \
  X(error_hardware_stack, CUDA_ERROR_HARDWARE_STACK_ERROR, 714)                                              \
  X(error_launch_failed, CUDA_ERROR_LAUNCH_FAILED, 719)                                                      \
  X(error_capture_implicit, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, 906)                                         \
  X(device_max_threads_per_block, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)                              \
  X(device_multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                                    \
  X(device_l2_cache_size, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38)                                             \
  X(device_max_threads_per_multiprocessor, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 39)           \
  X(device_compute_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                  \
  X(device_compute_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                                  \
  X(device_registers_per_multiprocessor, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 82)           \
  X(device_max_shared_bytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)                      \
  X(limit_stack_size, CU_LIMIT_STACK_SIZE, 0)                                                                \
  X(limit_print_buffer_size, CU_LIMIT_PRINTF_FIFO_SIZE, 1)                                                   \
  X(host_alloc_portable, CU_MEMHOSTALLOC_PORTABLE, 1)                                                        \
  X(host_alloc_mapped, CU_MEMHOSTALLOC_DEVICEMAP, 2)                                                         \
  X(pointer_memory_type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2)                                                \
  X(pointer_is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, 8)                                                  \
  X(pointer_device, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)                                                  \
  X(pointer_range_start, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, 11)                                          \
  X(pointer_range_size, CU_POINTER_ATTRIBUTE_RANGE_SIZE, 12)                                                 \
  X(memory_type_host, CU_MEMORYTYPE_HOST, 1)                                                                 \
  X(memory_type_device, CU_MEMORYTYPE_DEVICE, 2)                                                             \
  X(stream_non_blocking, CU_STREAM_NON_BLOCKING, 1)                                                          \
  X(capture_relaxed, CU_STREAM_CAPTURE_MODE_RELAXED, 2)                                                      \
  X(capture_none, CU_STREAM_CAPTURE_STATUS_NONE, 0)                                                          \
  X(capture_active, CU_STREAM_CAPTURE_STATUS_ACTIVE, 1)                                                      \
  X(user_object_no_destructor_sync, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC, 1)                                    \
  X(user_object_move, CU_GRAPH_USER_OBJECT_MOVE, 1)                                                          \
  X(event_blocking_sync, CU_EVENT_BLOCKING_SYNC, 1)                                                          \
  X(event_disable_timing, CU_EVENT_DISABLE_TIMING, 2)                                                        \
  X(jit_error_log, CU_JIT_ERROR_LOG_BUFFER, 5)                                                               \
  X(jit_error_log_size, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                                               \
  X(jit_input_ptx, CU_JIT_INPUT_PTX, 1)                                                                      \
  X(function_max_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)                                        \
  X(function_shared_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)                                           \
  X(function_local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, 3)                                             \
  X(function_registers, CU_FUNC_ATTRIBUTE_NUM_REGS, 4)                                                       \
  X(function_max_dynamic_shared_bytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)

#define KERNELC_DECLARE_CONSTANT(name, cuda_name, value) inline constexpr int name = value;
KERNELC_CUDA_CONSTANTS(KERNELC_DECLARE_CONSTANT)
#undef KERNELC_DECLARE_CONSTANT

// Handles that stand for a stream of the current context. A null handle is the legacy stream too.
// NOLINTBEGIN(performance-no-int-to-ptr)
inline handle legacy_stream() noexcept { return reinterpret_cast<handle>(1); }
inline handle per_thread_stream() noexcept { return reinterpret_cast<handle>(2); }
// NOLINTEND(performance-no-int-to-ptr)

/// Throws `out_of_memory` or `driver_error`. `log` is what the JIT compiler said, if anything.
[[noreturn]] void throw_failure(const std::string& operation, result code, const std::string& log = {});

template <class Signature>
struct driver_function;

/// A call that throws if it fails, unless it is made through `unchecked`.
template <class... Parameters>
struct driver_function<result(Parameters...)> {
  void operator()(Parameters... arguments) const {
    if (const result code = unchecked(arguments...); code != success) [[unlikely]]
      throw_failure(name, code);
  }

  const char* name;
  result (*unchecked)(Parameters...) = nullptr;
};

struct driver_table {
  // NOLINTBEGIN(readability-identifier-naming,bugprone-macro-parentheses)
#define KERNELC_DECLARE_FUNCTION(name, suffix, ...) driver_function<result(__VA_ARGS__)> name{#name};
  KERNELC_CUDA_FUNCTIONS(KERNELC_DECLARE_FUNCTION)
  KERNELC_CUDA_LIBRARY_FUNCTIONS(KERNELC_DECLARE_FUNCTION)
#undef KERNELC_DECLARE_FUNCTION
  // NOLINTEND(readability-identifier-naming,bugprone-macro-parentheses)
};

/// Filled in once `count_gpus` has found a GPU.
extern constinit driver_table driver;

struct census {
  int count = 0;
  std::string why_none{};
  result code = success;
};

/// Loads and initialises the driver. One that is there but does not work is a `driver_error`.
census count_gpus();

} // namespace kernelc::detail::cuda
