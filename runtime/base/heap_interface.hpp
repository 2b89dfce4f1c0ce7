// What the library behind `--track-memory` (runtime/interpose) and the runtime know of each other. The first
// stands in for the C library's functions, and so learns of every heap block and of every way in which the
// host gets at one. The second decides where a block's contents are.
//
// A program holds its own copy of that library, and may meet a later libkernelc.so. So all of this is stored
// interface: members may be added at the ends of the two tables, with a new `version`.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace kernelc::detail {

/// A heap block of this size or more has pages of its own, and can stay on the device. It starts at a
/// multiple of this, and moves in chunks of this size.
inline constexpr std::size_t chunk_size = std::size_t{64} << 10;
inline constexpr std::size_t huge_page_size = std::size_t{2} << 20;

class mirror;

/// The pages of a large heap block. The record and its addresses last for ever, and serve one block after
/// another, so it can be used without a lock.
struct large_block {
  const std::uintptr_t start;
  const std::size_t capacity;        ///< Whole chunks, and more than `size`.
  std::atomic<std::size_t> size = 0; ///< As asked for; zero while the pages are free.
  /// How many system calls and copies are using the pages, which must not be protected meanwhile.
  std::atomic<std::uint32_t> pins = 0;
  std::atomic<bool> is_registered = false; ///< With CUDA or the system, which cannot take a fault.
  std::atomic<mirror*> tracking = nullptr; ///< Set by the first launch that uses these pages, for good.
};

/// A live heap block of any size, or with a `start` of zero, none.
struct heap_block {
  std::uintptr_t start = 0;
  std::size_t size = 0;

  explicit operator bool() const { return start != 0; }
  std::uintptr_t end() const { return start + size; }
};

enum class host_access : int { read, write };

/// The library's part.
struct heap_services {
  int version = 1;
  /// The block that `location` lies in or just past. The cost does not depend on the number of blocks.
  heap_block (*find)(std::uintptr_t location) noexcept;
  /// The pages that hold `location`, live or free; or null.
  large_block* (*find_large)(std::uintptr_t location) noexcept;
  /// Whether a block lies, or once lay, at `location` or a little before it.
  bool (*has_been_near)(std::uintptr_t location) noexcept;
  /// The signals that can arrive at any time and have had a handler of the program's, as the kernel's mask.
  const std::atomic<std::uint64_t>* handled_signals;
};

/// The runtime's part. Those that take a block are called only once it has `tracking`.
struct tracking_services {
  /// Called in a signal handler. Returns false if the fault is the program's own.
  bool (*serve_fault)(large_block& block, std::uintptr_t location, host_access access) noexcept;
  /// Allows the access to as much of the range as lies in the block.
  void (*expose)(large_block& block, std::uintptr_t start, std::size_t size, host_access access) noexcept;
  /// The block is being freed. Returns whether its pages stay protected, with their device memory, for a
  /// block that will be used in the same way.
  bool (*park)(large_block& block) noexcept;
  /// Parked pages hold a new block, which must read as zeros if `is_zeroed`.
  void (*reuse)(large_block& block, bool is_zeroed) noexcept;
  /// Makes the pages ordinary, and drops what the device holds of them.
  void (*forget)(large_block& block) noexcept;
  /// The code at `caller` is about to read a clock. `allocator` is a function of the allocator underneath.
  void (*before_clock)(const void* caller, const void* allocator) noexcept;
};

/// Turns tracking on. `heap` must last.
const tracking_services& attach_heap(const heap_services& heap) noexcept;

} // namespace kernelc::detail
