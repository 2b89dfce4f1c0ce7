// The runtime's own declarations of the driver's interface agree with cuda.h.
// REQUIRES: cuda-headers
// RUN: %cxx -fsyntax-only -I%root/runtime -isystem %cuda/include %s
#include "cuda/driver.hpp"

#include <cuda.h>

#include <string_view>
#include <type_traits>

// These two are in a header that not every toolkit has.
#if __has_include(<cudaProfiler.h>)
#include <cudaProfiler.h>
#else
extern "C" CUresult cuProfilerStart();
extern "C" CUresult cuProfilerStop();
#endif

/// Whether a value of `Ours` can be passed for `Theirs`, and what is written through it fits.
template <class Ours, class Theirs>
constexpr bool passes() {
  using pointee = std::remove_pointer_t<Ours>;
  if constexpr (std::is_function_v<pointee>)
    return std::is_same_v<Ours, Theirs>;
  else if constexpr (std::is_pointer_v<Ours> && !std::is_void_v<pointee>)
    return std::is_pointer_v<Theirs> && sizeof(pointee) == sizeof(std::remove_pointer_t<Theirs>);
  else
    return sizeof(Ours) == sizeof(Theirs) && !std::is_floating_point_v<Theirs>;
}

template <class... Ours, class... Theirs>
constexpr bool agree(int (*)(Ours...), CUresult (*)(Theirs...)) {
  return (passes<Ours, Theirs>() && ...);
}

#define SPELL(symbol) #symbol
// CUDA 13 gives this name to a later version, and declares the earlier one only for its own use.
#if CUDA_VERSION >= 13000
#undef cuStreamGetCaptureInfo
#define cuStreamGetCaptureInfo cuStreamGetCaptureInfo_v2
extern "C" CUresult cuStreamGetCaptureInfo(CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*,
                                           const CUgraphNode**, std::size_t*);
#endif
// The first version of cuEventElapsedTime is still there, and the second only from CUDA 12.8.
#define CHECK_FUNCTION(name, suffix, ...)                                                                    \
  static_assert(std::string_view(SPELL(name)) == #name #suffix ||                                            \
                std::string_view(#name) == "cuEventElapsedTime");                                            \
  static_assert(agree(static_cast<int (*)(__VA_ARGS__)>(nullptr), &name));
#define CHECK_CONSTANT(name, cuda_name, value) static_assert(cuda_name == value);

using namespace kernelc::detail::cuda;
KERNELC_CUDA_FUNCTIONS(CHECK_FUNCTION)
KERNELC_CUDA_CONSTANTS(CHECK_CONSTANT)
#if CUDA_VERSION >= 12000
KERNELC_CUDA_LIBRARY_FUNCTIONS(CHECK_FUNCTION)
#endif

// An older toolkit lacks the later attributes.
#if CUDA_VERSION >= 13000
#define X(name, number) static_assert(CU_DEVICE_ATTRIBUTE_##name == (number));
#include "device/attributes.def"
#endif
