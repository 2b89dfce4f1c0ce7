// Untyped device memory, and pinned host memory.
#pragma once

#include <kernelc/stream.hpp>

#include <cstddef>
#include <span>

namespace kernelc {
namespace detail {

// The device support library defines these two for device code.
void* pinned_allocate(std::size_t bytes, std::size_t align);
void pinned_free(void* address) noexcept;

} // namespace detail

/// Memory on the current device, aligned to 256 bytes; null for no bytes.
void* mem_alloc(std::size_t bytes);
/// Page-locked host memory, aligned to 256 bytes; null for no bytes.
void* mem_alloc_pinned(std::size_t bytes);
/// Takes null, or what `mem_alloc`, `mem_alloc_pinned` or `buffer::release` gave. Does not wait: the memory
/// is reused only once the work that was enqueued on any stream has ended.
void mem_free(void* address);
/// Copies in any direction, also between devices, after the current stream's work. Complete on return.
void mem_copy(void* destination, const void* source, std::size_t bytes);
/// Fills device memory after the current stream's work. Complete on return.
void mem_set(void* address, int byte, std::size_t bytes);

/// Memory for work enqueued on `on` from now, which may reuse what that stream has just freed.
void* mem_alloc_async(std::size_t bytes, const stream& on);
/// Frees memory that only work on `on` still uses.
void mem_free_async(void* address, const stream& on);
/// Enqueues a copy. Pinned host memory is used when the copy runs. Other host memory is read before this
/// returns; if it is the destination, this waits.
void mem_copy_async(void* destination, const void* source, std::size_t bytes, const stream& on);
void mem_set_async(void* address, int byte, std::size_t bytes, const stream& on);

/// Gives the memory that the pools hold unused back to the system, and returns its size.
std::size_t mem_trim();

/// With `--track-memory`, makes the host's copy of this memory current and ordinary until a kernel next uses
/// it. That is needed only before something other than the processor uses it. Without the option, does
/// nothing.
void to_host(const void* address, std::size_t bytes);

/// The same for the elements of a contiguous range.
template <class Range>
  requires requires(Range& range) { std::span(range); }
void to_host(Range&& range) {
  kernelc::to_host(std::span(range).data(), std::span(range).size_bytes());
}

/// Page-locked host memory, which the device copies at the speed of the bus: `std::vector<T,
/// pinned_allocator<T>>`.
template <class T>
struct pinned_allocator {
  using value_type = T;

  constexpr pinned_allocator() noexcept = default;
  template <class U>
  constexpr pinned_allocator(const pinned_allocator<U>&) noexcept {}

  T* allocate(std::size_t count) {
    // A size that overflows becomes one that no allocation can meet.
    const std::size_t bytes = count > ~std::size_t{0} / sizeof(T) ? ~std::size_t{0} : count * sizeof(T);
    return static_cast<T*>(detail::pinned_allocate(bytes, alignof(T)));
  }
  void deallocate(T* address, std::size_t) noexcept { detail::pinned_free(address); }

  friend constexpr bool operator==(const pinned_allocator&, const pinned_allocator&) noexcept { return true; }
};

} // namespace kernelc
