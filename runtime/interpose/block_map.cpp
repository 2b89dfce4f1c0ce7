#include "interpose/block_map.hpp"

#include <sys/mman.h>

namespace kernelc::interpose {

block_map::leaf* block_map::make_leaf(address location) noexcept {
  if (location / leaf_span >= leaf_count)
    return nullptr;
  void* pages =
      mmap(nullptr, sizeof(leaf), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED)
    return nullptr;
  madvise(pages, sizeof(leaf), MADV_NOHUGEPAGE);
  leaf* earlier = nullptr;
  if (leaves_[location / leaf_span].compare_exchange_strong(earlier, static_cast<leaf*>(pages)))
    return static_cast<leaf*>(pages);
  munmap(pages, sizeof(leaf));
  return earlier;
}

bool block_map::cover(address start, std::size_t size) noexcept {
  for (address location = start - start % leaf_span; location < start + size; location += leaf_span)
    if (leaf_of(location) == nullptr && make_leaf(location) == nullptr)
      return false;
  return true;
}

void block_map::add_large(large_block& block) noexcept {
  for (address chunk = block.start; chunk < block.start + block.capacity; chunk += chunk_size)
    std::atomic_ref(leaf_of(chunk)->owner_of(chunk)).store(&block, std::memory_order_release);
}

heap_block block_map::find(address location) noexcept {
  if (const large_block* block = find_large(location)) {
    const std::size_t size = block->size.load(std::memory_order_relaxed);
    return size != 0 && location - block->start <= size ? heap_block{block->start, size} : heap_block{};
  }

  if (leaf_of(location) == nullptr && leaf_of(location - chunk_size) == nullptr)
    return {};

  // Eight marks at a time, from the group that holds the location's own.
  constexpr std::size_t group = sizeof(std::uint64_t) * granule;
  constexpr std::uint64_t high_bits = 0x8080808080808080;
  std::uint64_t wanted = ~std::uint64_t{0} >> (56 - location % group / granule * 8);
  for (address first = location - location % group; location - first < chunk_size + group; first -= group) {
    std::uint64_t marks = 0;
    leaf* home = leaf_of(first);
    if (home != nullptr)
      std::memcpy(&marks, home->mark_of(first), sizeof marks);
    // The high bit of each mark from 1 to 127.
    const std::uint64_t starts = ((marks & ~high_bits) + ~high_bits) & ~marks & high_bits & wanted;
    if (starts != 0) {
      const address start = first + static_cast<unsigned>(63 - __builtin_clzll(starts)) / 8 * granule;
      const std::size_t size = size_at(home->mark_of(start));
      return location - start <= size ? heap_block{start, size} : heap_block{};
    }
    wanted = ~std::uint64_t{0};
  }
  return {};
}

bool block_map::has_been_near(address location) noexcept {
  if (find_large(location) != nullptr)
    return true;
  // An allocator's own pointers lead to its headers, which lie just before a block.
  for (address next = location + 2 * granule; next + chunk_size > location && next >= granule;
       next -= granule)
    if (leaf* home = leaf_of(next); home != nullptr && *home->mark_of(next) != 0)
      return true;
  return false;
}

} // namespace kernelc::interpose
