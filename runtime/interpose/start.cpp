// Finding the functions that this library stands in for, and turning tracking on.
#include "interpose/allocator.hpp"
#include "interpose/block_map.hpp"
#include "interpose/large_blocks.hpp"
#include "interpose/signals.hpp"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <initializer_list>

namespace kernelc::interpose {

constinit const detail::tracking_services* runtime = nullptr;

void refuse(const char* reason, const char* detail) noexcept {
  // `write` may be the very function that was not found.
  for (const char* text : {"kernelc: --track-memory: ", reason, detail, "\n"})
    syscall(SYS_write, STDERR_FILENO, text, std::strlen(text));
  std::abort();
}

symbol_finder library_dlsym() noexcept {
  static constinit std::atomic<void*> known = nullptr;
  if (known.load(std::memory_order_relaxed) == nullptr)
    known.store(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"), std::memory_order_relaxed);
  if (known.load(std::memory_order_relaxed) == nullptr)
    refuse("the program must be linked with the shared GNU C library");
  return reinterpret_cast<symbol_finder>(known.load(std::memory_order_relaxed));
}

void* find_next(const char* name) noexcept {
  void* function = library_dlsym()(RTLD_NEXT, name);
  if (function == nullptr)
    refuse("the C library lacks ", name);
  return function;
}

} // namespace kernelc::interpose

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("default")]] std::size_t __sanitizer_get_allocated_size(const void*);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

/// The link asks for this name, which brings the whole library.
extern "C" [[gnu::constructor(101)]] void kernelc_track_memory() {
  using namespace kernelc::interpose;
  if (__sanitizer_get_allocated_size != nullptr)
    refuse("it cannot be combined with a sanitizer that has its own heap. Link without one of the two");
  if (!owns_malloc())
    refuse("the program defines its own malloc. Link that allocator as a shared library, or leave it out");
  static constexpr kernelc::detail::heap_services heap{.find = block_map::find,
                                                       .find_large = block_map::find_large,
                                                       .has_been_near = block_map::has_been_near,
                                                       .handled_signals = &handled_signals};
  guard_large_blocks_at_fork();
  install_fault_handler();
  runtime = &kernelc::detail::attach_heap(heap);
}
