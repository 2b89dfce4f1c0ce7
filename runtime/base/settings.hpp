// The environment variables that the runtime reads, each once. A value that cannot be parsed is an `error`.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace kernelc::detail {

struct device_choice {
  enum { any, cpu, cuda } kind = any;
  int index = 0;
};

std::optional<device_choice> parse_device_choice(std::string_view text);
/// A positive number of bytes, with an optional `K`, `M` or `G`, and `B` or `iB` after that.
std::optional<std::size_t> parse_size(std::string_view text);

device_choice chosen_device();                   ///< KERNELC_DEVICE
std::size_t heap_bytes();                        ///< KERNELC_HEAP
std::optional<std::size_t> stack_bytes();        ///< KERNELC_STACK
std::optional<std::size_t> print_buffer_bytes(); ///< KERNELC_PRINTF
std::size_t library_cache_bytes();               ///< KERNELC_CACHE_SIZE
bool pooling_enabled();                          ///< KERNELC_POOL
bool specializing_enabled();                     ///< KERNELC_SPECIALIZE
bool emulating_gpu();                            ///< KERNELC_EMULATE_GPU

enum class tuning_mode { off, on, traced };
tuning_mode tuning(); ///< KERNELC_TUNE, and KERNELC_TRACE
/// Whether one of NVIDIA's profilers or sanitizers has started the process, which distort the times of
/// launches.
bool is_under_profiler();

enum class entry_preference { any, general, tuned, merged };
entry_preference preferred_entry(); ///< KERNELC_ENTRY

} // namespace kernelc::detail
