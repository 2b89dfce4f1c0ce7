// `new`, `malloc` and their relatives, on the device heap.

#include "failure.hpp"
#include "heap.hpp"

#include <bit>
#include <new>

namespace kernelc::support {
namespace {

/// Out of line, so that each `new` in a kernel is one call.
[[gnu::noinline, gnu::malloc, gnu::returns_nonnull, gnu::assume_aligned(heap_align)]] void*
allocate_at(const char* where, std::size_t bytes, std::size_t align) {
  void* address = heap_allocate_aligned(bytes, align);
  if (address == nullptr)
    fail_at(where, "std::bad_alloc: the device heap is exhausted; set KERNELC_HEAP to a larger size", "", "");
  return address;
}

KERNELC_IN_CALLER void* allocate(std::size_t bytes, std::size_t align = heap_align) {
  return allocate_at(__kernelc_where(), bytes, align);
}

} // namespace
} // namespace kernelc::support

using kernelc::support::allocate;
using kernelc::support::heap_allocate;
using kernelc::support::heap_allocate_aligned;
using kernelc::support::heap_free;
using std::align_val_t;
using std::nothrow_t;
using std::size_t;

const nothrow_t std::nothrow{};

#define KERNELC_ALLOCATION_OPERATORS(make, destroy)                                                          \
  KERNELC_IN_CALLER void* operator make(size_t bytes) { return allocate(bytes); }                            \
  KERNELC_IN_CALLER void* operator make(size_t bytes, align_val_t align) {                                   \
    return allocate(bytes, size_t(align));                                                                   \
  }                                                                                                          \
  void* operator make(size_t bytes, const nothrow_t&) noexcept { return heap_allocate(bytes); }              \
  void* operator make(size_t bytes, align_val_t align, const nothrow_t&) noexcept {                          \
    return heap_allocate_aligned(bytes, size_t(align));                                                      \
  }                                                                                                          \
  void operator destroy(void* address) noexcept { heap_free(address); }                                      \
  void operator destroy(void* address, size_t) noexcept { heap_free(address); }                              \
  void operator destroy(void* address, align_val_t) noexcept { heap_free(address); }                         \
  void operator destroy(void* address, size_t, align_val_t) noexcept { heap_free(address); }                 \
  void operator destroy(void* address, const nothrow_t&) noexcept { heap_free(address); }                    \
  void operator destroy(void* address, align_val_t, const nothrow_t&) noexcept { heap_free(address); }

KERNELC_ALLOCATION_OPERATORS(new, delete)
KERNELC_ALLOCATION_OPERATORS(new[], delete[])

// These fail rather than return null: few callers check, and a null access on a GPU ends the process's
// context.
extern "C" {

KERNELC_IN_CALLER void* malloc(size_t bytes) noexcept { return allocate(bytes); }
KERNELC_IN_CALLER void* aligned_alloc(size_t align, size_t bytes) noexcept {
  return allocate(bytes, std::bit_ceil(align));
}
void free(void* address) noexcept { heap_free(address); }

KERNELC_IN_CALLER void* calloc(size_t count, size_t size) noexcept {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes))
    bytes = ~size_t{0};
  return __builtin_memset(allocate(bytes), 0, bytes);
}

KERNELC_IN_CALLER void* realloc(void* old, size_t bytes) noexcept {
  if (old == nullptr)
    return allocate(bytes);
  const size_t usable = kernelc::support::heap_usable_size(old);
  if (usable == 0)
    kernelc::support::fail("realloc() of memory that this launch did not allocate, whose size is unknown");
  if (bytes <= usable)
    return old;
  void* fresh = __builtin_memcpy(allocate(bytes), old, usable);
  heap_free(old);
  return fresh;
}

KERNELC_IN_CALLER int posix_memalign(void** result, size_t align, size_t bytes) noexcept {
  *result = aligned_alloc(align, bytes);
  return 0;
}
}

namespace kernelc::detail {

KERNELC_IN_CALLER void* pinned_allocate(size_t bytes, size_t align) { return allocate(bytes, align); }
void pinned_free(void* address) noexcept { heap_free(address); }

} // namespace kernelc::detail
