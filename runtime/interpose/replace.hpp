// This folder is the library that `--track-memory` links into a program. What a program defines takes the
// place of the same function in every shared library, so it stands in for the C library's allocator, its
// input and output, its clocks and its signals, and for CUDA's copies. Each does what tracked memory needs,
// and then calls the function that the program would have had.
#pragma once

#include "base/heap_interface.hpp"

#include <atomic>

namespace kernelc::interpose {

using detail::chunk_size;
using detail::heap_block;
using detail::host_access;
using detail::large_block;

using address = std::uintptr_t;

inline address address_of(const void* pointer) { return reinterpret_cast<address>(pointer); }
inline void* pointer_to(address location) {
  return reinterpret_cast<void*>(location); // NOLINT(performance-no-int-to-ptr)
}

/// Null until this library's constructor has run; no block has `tracking` before that.
extern const detail::tracking_services* runtime;

using symbol_finder = void* (*)(void* library, const char* name);
/// The C library's own `dlsym`.
symbol_finder library_dlsym() noexcept;
/// The definition that follows the program's. Ends the process if there is none.
void* find_next(const char* name) noexcept;
/// Prints why the option cannot work in this process, and ends it.
[[noreturn]] void refuse(const char* reason, const char* detail = "") noexcept;

/// The function that `Replacement` stands in for.
template <auto& Replacement>
auto next(const char* name) noexcept {
  static constinit std::atomic<void*> known = nullptr;
  void* function = known.load(std::memory_order_relaxed);
  if (function == nullptr) [[unlikely]]
    known.store(function = find_next(name), std::memory_order_relaxed);
  return reinterpret_cast<decltype(&Replacement)>(function);
}

} // namespace kernelc::interpose

/// Begins the definition of the C function `name`, which gives way to one that the program defines itself.
/// It has another name in C++, and so need not match what some version of the system's headers declares.
#define KERNELC_REPLACE(result, name, ...)                                                                   \
  [[gnu::weak, gnu::visibility("default")]] result replaced_##name(__VA_ARGS__) __asm__(#name);              \
  result replaced_##name(__VA_ARGS__)

#define KERNELC_NEXT(name) next<replaced_##name>(#name)
