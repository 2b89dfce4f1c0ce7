#include "interpose/allocator.hpp"

#include "interpose/block_map.hpp"
#include "interpose/large_blocks.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdlib>
#include <new>

namespace kernelc::interpose {
namespace {

constexpr std::size_t page_size = 4096;

void* first_malloc(std::size_t size);

/// The allocator underneath. The first allocation finds it, before the process has a second thread.
struct {
  void* (*malloc)(std::size_t) = first_malloc;
  void (*free)(void*) = nullptr;
  void* (*calloc)(std::size_t, std::size_t) = nullptr;
  void* (*realloc)(void*, std::size_t) = nullptr;
  int (*posix_memalign)(void**, std::size_t, std::size_t) = nullptr;
  std::size_t (*usable_size)(void*) = nullptr;
  /// Added to each size, so that a pointer just past a block is never the start of another. The C library's
  /// headers already see to that.
  std::size_t padding = 1;
} constinit underlying;

void find_underlying() {
  if (underlying.free != nullptr)
    return;
  const auto find = []<class Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(find_next(name));
  };
  find(underlying.malloc, "malloc");
  find(underlying.calloc, "calloc");
  find(underlying.realloc, "realloc");
  find(underlying.posix_memalign, "posix_memalign");
  find(underlying.usable_size, "malloc_usable_size");
  find(underlying.free, "free");
  Dl_info allocator{};
  Dl_info c_library{};
  if (dladdr(reinterpret_cast<void*>(underlying.malloc), &allocator) != 0 &&
      dladdr(find_next("gnu_get_libc_version"), &c_library) != 0 &&
      allocator.dli_fbase == c_library.dli_fbase)
    underlying.padding = 0;
}

void* first_malloc(std::size_t size) {
  find_underlying();
  return underlying.malloc(size);
}

/// Allocators align a block to 16 only from that size on.
std::size_t padded(std::size_t size) { return std::max(size + underlying.padding, block_map::granule); }

[[gnu::always_inline]] inline void* note_small(void* block, std::size_t size) {
  if (block == nullptr || block_map::add_small(address_of(block), size)) [[likely]]
    return block;
  underlying.free(block);
  errno = ENOMEM;
  return nullptr;
}

[[gnu::always_inline]] inline void* allocate(std::size_t size, const void* site) {
  if (size >= chunk_size) [[unlikely]]
    return allocate_large({.size = size, .site = site});
  return note_small(underlying.malloc(padded(size)), size);
}

void* allocate_aligned(std::size_t alignment, std::size_t size, const void* site) {
  if (alignment > ~std::size_t{0} / 2) {
    errno = EINVAL;
    return nullptr;
  }
  alignment = std::bit_ceil(std::max(alignment, block_map::granule));
  if (size >= chunk_size)
    return allocate_large({.size = size, .align = alignment, .site = site});
  find_underlying();
  void* block = nullptr;
  if (const int code = underlying.posix_memalign(&block, alignment, padded(size)); code != 0)
    errno = code;
  return note_small(block, size);
}

/// Takes what is no small block of ours: null, a large one, or one from the underlying allocator's own names.
[[gnu::noinline]] void release_other(void* block) {
  if (block == nullptr)
    return;
  if (large_block* large = block_map::find_large(address_of(block))) {
    if (large->start != address_of(block))
      refuse("a pointer into the middle of a heap block was freed");
    return free_large(*large);
  }
  find_underlying();
  underlying.free(block);
}

[[gnu::always_inline]] inline void release(void* block) {
  std::uint8_t* mark = block_map::small_mark(address_of(block));
  if (mark == nullptr) [[unlikely]]
    return release_other(block);
  *mark = block_map::gone;
  underlying.free(block);
}

/// The size that was asked for, which is all that a launch brings.
std::size_t size_of(void* block) {
  if (const std::uint8_t* mark = block_map::small_mark(address_of(block)))
    return block_map::size_at(mark);
  if (const large_block* large = block_map::find_large(address_of(block)))
    return large->size.load(std::memory_order_relaxed);
  find_underlying();
  return underlying.usable_size(block);
}

void* reallocate(void* block, std::size_t size, const void* site) {
  if (block == nullptr)
    return allocate(size, site);
  if (size == 0) {
    release(block);
    return nullptr;
  }
  const std::size_t old_size = size_of(block);
  if (std::uint8_t* mark = block_map::small_mark(address_of(block)); mark != nullptr && size < chunk_size) {
    *mark = block_map::gone; // Before another thread can be given the address.
    void* moved = underlying.realloc(block, padded(size));
    // A block that the map has no room for is still the caller's, though no launch will find it.
    block_map::add_small(address_of(moved != nullptr ? moved : block), moved != nullptr ? size : old_size);
    return moved;
  }
  large_block* large = block_map::find_large(address_of(block));
  if (large != nullptr && resize_large(*large, size))
    return block;
  void* moved = allocate(size, site);
  if (moved != nullptr) {
    if (large != nullptr && large->tracking.load() != nullptr)
      runtime->expose(*large, large->start, size, host_access::read);
    std::memcpy(moved, block, std::min(size, old_size));
    release(block);
  }
  return moved;
}

/// As `operator new` must: asks the program's handler for room until there is some.
template <class Allocate>
[[gnu::noinline]] void* retry_or_throw(Allocate allocate) {
  for (;;) {
    const std::new_handler handler = std::get_new_handler();
    if (handler == nullptr)
      throw std::bad_alloc();
    handler();
    if (void* block = allocate())
      return block;
  }
}

[[gnu::always_inline]] inline void* allocate_or_throw(std::size_t size, const void* site) {
  void* block = allocate(size, site);
  return block != nullptr ? block : retry_or_throw([=] { return allocate(size, site); });
}

} // namespace

#define KERNELC_SITE __builtin_return_address(0)

extern "C" {
// These have second names, by which the library can tell whether the program has replaced them in turn.
void* kernelc_malloc(std::size_t size) { return allocate(size, KERNELC_SITE); }
void* kernelc_new(std::size_t size) { return allocate_or_throw(size, KERNELC_SITE); }
void kernelc_delete(void* block) noexcept { release(block); }
}

[[gnu::weak, gnu::visibility("default"), gnu::alias("kernelc_malloc")]] void*
replaced_malloc(std::size_t size) __asm__("malloc");

bool owns_malloc() noexcept { return library_dlsym()(RTLD_DEFAULT, "malloc") == kernelc_malloc; }

const void* underlying_malloc() noexcept { return reinterpret_cast<const void*>(underlying.malloc); }

KERNELC_REPLACE(void, free, void* block) { release(block); }

KERNELC_REPLACE(void*, calloc, std::size_t count, std::size_t element_size) {
  std::size_t size = 0;
  if (__builtin_mul_overflow(count, element_size, &size))
    size = ~std::size_t{0};
  if (size >= chunk_size)
    return allocate_large({.size = size, .is_zeroed = true, .site = KERNELC_SITE});
  find_underlying();
  return note_small(underlying.calloc(1, padded(size)), size);
}

KERNELC_REPLACE(void*, realloc, void* block, std::size_t size) {
  return reallocate(block, size, KERNELC_SITE);
}

KERNELC_REPLACE(void*, reallocarray, void* block, std::size_t count, std::size_t element_size) {
  std::size_t size = 0;
  return reallocate(block, __builtin_mul_overflow(count, element_size, &size) ? ~std::size_t{0} : size,
                    KERNELC_SITE);
}

KERNELC_REPLACE(int, posix_memalign, void** result, std::size_t alignment, std::size_t size) {
  if (!std::has_single_bit(alignment) || alignment < sizeof(void*))
    return EINVAL;
  void* block = allocate_aligned(alignment, size, KERNELC_SITE);
  if (block == nullptr)
    return ENOMEM;
  *result = block;
  return 0;
}

KERNELC_REPLACE(void*, aligned_alloc, std::size_t alignment, std::size_t size) {
  return allocate_aligned(alignment, size, KERNELC_SITE);
}
KERNELC_REPLACE(void*, memalign, std::size_t alignment, std::size_t size) {
  return allocate_aligned(alignment, size, KERNELC_SITE);
}
KERNELC_REPLACE(void*, valloc, std::size_t size) { return allocate_aligned(page_size, size, KERNELC_SITE); }
KERNELC_REPLACE(void*, pvalloc, std::size_t size) {
  return allocate_aligned(page_size, std::max(size, size + -size % page_size), KERNELC_SITE);
}
KERNELC_REPLACE(std::size_t, malloc_usable_size, void* block) {
  return block != nullptr ? size_of(block) : 0;
}

} // namespace kernelc::interpose

// The standard library's operators would do, as they call `malloc`. But another allocator brings its own, and
// these see which code allocates. Each form calls the one that the standard names, which the program may have
// replaced.
#define KERNELC_OPERATOR [[gnu::weak, gnu::visibility("default")]]

using kernelc::interpose::kernelc_delete;
using kernelc::interpose::kernelc_new;

[[gnu::weak, gnu::visibility("default"), gnu::alias("kernelc_new")]] void* operator new(std::size_t size);
[[gnu::weak, gnu::visibility("default"), gnu::alias("kernelc_delete")]] void
operator delete(void* block) noexcept;

namespace {

/// The compiler takes an alias and its target for one function, whatever the linker makes of them.
template <class Function>
bool is_linked_as(Function* weak, Function* own) {
  __asm__("" : "+r"(weak));
  return weak == own;
}

template <class Allocate>
void* or_null(Allocate allocate) noexcept {
  try {
    return allocate();
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

} // namespace

KERNELC_OPERATOR void* operator new[](std::size_t size) {
  return is_linked_as(::operator new, kernelc_new) ? kernelc::interpose::allocate_or_throw(size, KERNELC_SITE)
                                                   : ::operator new(size);
}
KERNELC_OPERATOR void* operator new(std::size_t size, std::align_val_t alignment) {
  const auto allocate = [=, site = KERNELC_SITE] {
    return kernelc::interpose::allocate_aligned(static_cast<std::size_t>(alignment), size, site);
  };
  void* block = allocate();
  return block != nullptr ? block : kernelc::interpose::retry_or_throw(allocate);
}
KERNELC_OPERATOR void* operator new[](std::size_t size, std::align_val_t alignment) {
  return ::operator new(size, alignment);
}
KERNELC_OPERATOR void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
  return or_null([=] { return ::operator new(size); });
}
KERNELC_OPERATOR void* operator new[](std::size_t size, const std::nothrow_t&) noexcept {
  return or_null([=] { return ::operator new[](size); });
}
KERNELC_OPERATOR void* operator new(std::size_t size, std::align_val_t alignment,
                                    const std::nothrow_t&) noexcept {
  return or_null([=] { return ::operator new(size, alignment); });
}
KERNELC_OPERATOR void* operator new[](std::size_t size, std::align_val_t alignment,
                                      const std::nothrow_t&) noexcept {
  return or_null([=] { return ::operator new[](size, alignment); });
}

KERNELC_OPERATOR void operator delete(void* block, std::size_t) noexcept { ::operator delete(block); }
KERNELC_OPERATOR void operator delete(void* block, const std::nothrow_t&) noexcept {
  ::operator delete(block);
}
KERNELC_OPERATOR void operator delete[](void* block) noexcept { ::operator delete(block); }
KERNELC_OPERATOR void operator delete[](void* block, std::size_t) noexcept { ::operator delete[](block); }
KERNELC_OPERATOR void operator delete[](void* block, const std::nothrow_t&) noexcept {
  ::operator delete[](block);
}
KERNELC_OPERATOR void operator delete(void* block, std::align_val_t) noexcept { kernelc_delete(block); }
KERNELC_OPERATOR void operator delete(void* block, std::size_t, std::align_val_t alignment) noexcept {
  ::operator delete(block, alignment);
}
KERNELC_OPERATOR void operator delete(void* block, std::align_val_t alignment,
                                      const std::nothrow_t&) noexcept {
  ::operator delete(block, alignment);
}
KERNELC_OPERATOR void operator delete[](void* block, std::align_val_t alignment) noexcept {
  ::operator delete(block, alignment);
}
KERNELC_OPERATOR void operator delete[](void* block, std::size_t, std::align_val_t alignment) noexcept {
  ::operator delete[](block, alignment);
}
KERNELC_OPERATOR void operator delete[](void* block, std::align_val_t alignment,
                                        const std::nothrow_t&) noexcept {
  ::operator delete[](block, alignment);
}
