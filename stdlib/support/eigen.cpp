// With AVX, Eigen aligns its storage by hand, and keeps the address that `malloc` gave just before it. That
// word does not travel with a matrix. The device heap can align by itself, so these need no such word.

#include "failure.hpp"

#include <cstddef>

extern "C" {
void* aligned_alloc(std::size_t align, std::size_t bytes) noexcept;
void free(void* address) noexcept;

// The compiler calls these two in place of Eigen's larger `alloca`s. A function's blocks form a list.
KERNELC_IN_CALLER void* __kernelc_add_scratch(void** list, std::size_t bytes, std::size_t align) {
  const std::size_t header = align > sizeof(void*) ? align : sizeof(void*);
  void* block = aligned_alloc(header, header + bytes);
  *static_cast<void**>(block) = *list;
  *list = block;
  return static_cast<char*>(block) + header;
}

void __kernelc_free_scratch(void* list) {
  while (list != nullptr) {
    void* next = *static_cast<void**>(list);
    free(list);
    list = next;
  }
}
}

namespace Eigen::internal { // NOLINT(readability-identifier-naming)

KERNELC_IN_CALLER void* handmade_aligned_malloc(std::size_t size, std::size_t alignment) {
  return aligned_alloc(alignment, size);
}

void handmade_aligned_free(void* address) { free(address); }

/// Unlike `realloc`, this is told the old size, and so can also grow storage that came from the host.
KERNELC_IN_CALLER void* aligned_realloc(void* old, std::size_t size, std::size_t old_size) {
  constexpr std::size_t widest_vector = 64;
  void* fresh = aligned_alloc(widest_vector, size);
  if (old != nullptr)
    __builtin_memcpy(fresh, old, size < old_size ? size : old_size);
  free(old);
  return fresh;
}

template <bool IsAligned>
void* conditional_aligned_realloc(void* old, std::size_t size, std::size_t old_size);

/// The same for a matrix with `DontAlign`.
template <>
KERNELC_IN_CALLER void* conditional_aligned_realloc<false>(void* old, std::size_t size,
                                                           std::size_t old_size) {
  return aligned_realloc(old, size, old_size);
}

} // namespace Eigen::internal
