// Finds the heap block that holds an address, with a table over the address space. It has a leaf for each
// gigabyte that the heap has reached, of which only the pages in use take memory.
//
// A leaf names the large block of each chunk. For small blocks it has a mark for every 16 bytes:
//
//   0            no block has started here
//   1 to 126     a block starts here, whose size is one less
//   127          a block starts here, whose size is in the low seven bits of the next three marks
//   128 to 255   such a part of a size, or what is left of a block that is gone
//
// So allocating and freeing each store once and take no lock, and a search goes back over at most the marks
// of one chunk. This asks nothing of the allocator underneath but that blocks start at multiples of 16.
#pragma once

#include "interpose/replace.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace kernelc::interpose {

class block_map {
public:
  static constexpr std::size_t granule = 16;
  static constexpr std::uint8_t gone = 128;

  /// Returns false if there is no memory for the table.
  static bool add_small(address start, std::size_t size) noexcept {
    leaf* home = leaf_of(start);
    if (home == nullptr && (home = make_leaf(start)) == nullptr) [[unlikely]]
      return false;
    std::uint8_t* mark = home->mark_of(start);
    // Without a branch, which mixed sizes would mispredict.
    const auto long_marks = static_cast<std::uint32_t>(long_mark | 0x80808000 | (size & 0x7f) << 8 |
                                                       (size >> 7 & 0x7f) << 16 | size >> 14 << 24);
    std::uint32_t ignored = 0;
    std::array<void*, 2> targets{&ignored, mark};
    std::size_t is_long = size + 1 >= long_mark ? 1 : 0;
    __asm__("" : "+r"(is_long)); // Or the optimiser makes a branch of it again.
    std::memcpy(targets[is_long], &long_marks, sizeof long_marks);
    *mark = static_cast<std::uint8_t>(std::min<std::size_t>(size + 1, long_mark));
    return true;
  }

  /// The mark of the small block that starts at `start`, or null. Setting it to `gone` removes the block.
  static std::uint8_t* small_mark(address start) noexcept {
    leaf* home = leaf_of(start);
    std::uint8_t* mark = home != nullptr ? home->mark_of(start) : nullptr;
    return mark != nullptr && is_start(*mark) ? mark : nullptr;
  }
  static std::size_t size_at(const std::uint8_t* mark) noexcept {
    return *mark != long_mark ? *mark - 1U
                              : (mark[1] & 0x7fU) | (mark[2] & 0x7fU) << 7 | (mark[3] & 0x7fU) << 14;
  }

  /// Makes the leaves for a range, so that `add_large` cannot fail there.
  static bool cover(address start, std::size_t size) noexcept;
  static void add_large(large_block& block) noexcept;

  static large_block* find_large(address location) noexcept {
    leaf* home = leaf_of(location);
    return home != nullptr ? std::atomic_ref(home->owner_of(location)).load(std::memory_order_acquire)
                           : nullptr;
  }
  static heap_block find(address location) noexcept;
  static bool has_been_near(address location) noexcept;

private:
  static constexpr std::size_t leaf_span = std::size_t{1} << 30;
  /// Linux gives higher addresses only to those who ask for them.
  static constexpr std::size_t leaf_count = (std::size_t{1} << 47) / leaf_span;
  static constexpr std::uint8_t long_mark = 127;

  struct leaf {
    std::array<large_block*, leaf_span / chunk_size> owners;
    /// The last ones are room for the size of a block that runs on into the next leaf.
    std::array<std::uint8_t, leaf_span / granule + 3> marks;

    large_block*& owner_of(address location) { return owners[location % leaf_span / chunk_size]; }
    std::uint8_t* mark_of(address location) { return &marks[location % leaf_span / granule]; }
  };

  static bool is_start(std::uint8_t mark) noexcept { return static_cast<std::int8_t>(mark) > 0; }
  static leaf* leaf_of(address location) noexcept {
    const std::size_t position = location / leaf_span;
    return position < leaf_count ? leaves_[position].load(std::memory_order_acquire) : nullptr;
  }
  static leaf* make_leaf(address location) noexcept;

  static inline constinit std::array<std::atomic<leaf*>, leaf_count> leaves_{};
};

} // namespace kernelc::interpose
