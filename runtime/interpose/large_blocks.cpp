// Pages come in size classes, four to each doubling, and are cut from regions that are never unmapped. Freed
// pages keep their addresses for the next block of their class, and give only their memory back.
//
// A loop that allocates a temporary, has kernels fill and read it, and frees it, would protect and upload new
// pages at each step. So a block that is freed while the device holds its contents is *parked*: its pages
// stay protected and keep their device memory. Only the code that allocated it gets them again, since other
// code may hand what it allocates to a system call that this library does not see.
#include "interpose/large_blocks.hpp"

#include "interpose/block_map.hpp"
#include "interpose/call_path.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <mutex>
#include <new>
#include <utility>

namespace kernelc::interpose {
namespace {

using detail::huge_page_size;

constexpr std::size_t largest_block = std::size_t{1} << 46;
constexpr std::size_t region_size = std::size_t{64} << 20;
/// Freed pages keep their memory up to this much in all, which saves their next block the page faults.
constexpr std::size_t most_dirty_bytes = std::size_t{256} << 20;
constexpr std::size_t most_parked_blocks = 512;
constexpr std::size_t most_parked_bytes = std::size_t{16} << 30;

struct record : large_block {
  record* next = nullptr;
  address path = 0; ///< Of the code that allocated it.
  std::size_t parked_size = 0;
};

/// With room for a byte more, so that a pointer just past a block is never the start of another.
std::size_t capacity_for(std::size_t size) {
  const std::size_t step =
      std::max(std::bit_floor(size) / 4, size >= huge_page_size ? huge_page_size : chunk_size);
  return (size / step + 1) * step;
}

constexpr std::size_t class_count = std::size_t{4} * 48;

std::size_t class_of(std::size_t capacity) {
  const auto bits = static_cast<std::size_t>(std::bit_width(capacity)) - 1;
  return 4 * bits + (capacity >> (bits - 2)) % 4;
}

address align_up(address value, std::size_t alignment) { return (value + alignment - 1) & ~(alignment - 1); }

/// The system is not asked to promise memory for these, since much of a size class may never be touched.
void* map_pages(std::size_t size) {
  void* pages =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return pages != MAP_FAILED ? pages : nullptr;
}

/// Whether the C library's `malloc` could have had this much.
bool would_system_grant(std::size_t size) {
  if (size <= region_size)
    return true;
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages != MAP_FAILED && munmap(pages, size) == 0;
}

/// Addresses that no block has had yet.
class region {
public:
  explicit constexpr region(int huge_page_advice) : advice_(huge_page_advice) {}

  /// Zero if there is no memory.
  address cut(std::size_t size, std::size_t alignment) {
    if (align_up(next_, alignment) + size > end_ &&
        !replace(std::max(region_size, size + alignment + 2 * margin)))
      return 0;
    const address start = align_up(next_, alignment);
    next_ = start + size;
    return start;
  }

private:
  /// Left free at both ends. A GPU's memory may be mapped right beside the region, and the end of a buffer
  /// there must not be the start of a block, nor the other way round.
  static constexpr std::size_t margin = chunk_size;

  bool replace(std::size_t size) {
    void* pages = map_pages(size);
    if (pages == nullptr)
      return false;
    if (!block_map::cover(address_of(pages), size)) {
      munmap(pages, size);
      return false;
    }
    // Linux joins the parts of a mapping again only if it was written before it was first split.
    madvise(pages, size, MADV_NOHUGEPAGE);
    *static_cast<volatile char*>(pages) = 0;
    madvise(pages, size, advice_);
    next_ = address_of(pages) + margin;
    end_ = address_of(pages) + size - margin;
    return true;
  }

  int advice_;
  address next_ = 0;
  address end_ = 0;
};

/// Unlinks the first record of a list that `suits`, or returns null.
template <class Suits>
record* take_from(record*& list, Suits suits) {
  for (record** link = &list; *link != nullptr; link = &(*link)->next)
    if (suits(**link))
      return std::exchange(*link, (*link)->next);
  return nullptr;
}

void push(record*& list, record& block) { block.next = std::exchange(list, &block); }

/// The runtime is never called under this lock, since it allocates.
class page_store {
public:
  std::mutex mutex;

  /// Prefers one of the same size, whose device memory is certain to fit.
  record* take_parked(const large_request& request, address path, std::size_t capacity) {
    const auto suits = [&](const record& block) {
      return block.path == path && block.capacity == capacity && block.start % request.align == 0;
    };
    record* found = take_from(
        parked_, [&](const record& block) { return suits(block) && block.parked_size == request.size; });
    if (found == nullptr)
      found = take_from(parked_, suits);
    return note_unparked(found);
  }

  void park(record& block) {
    push(parked_, block);
    ++parked_count_;
    parked_bytes_ += block.capacity;
  }

  /// The one that was parked first, if there are too many.
  record* take_excess() {
    if (parked_count_ <= most_parked_blocks && parked_bytes_ <= most_parked_bytes)
      return nullptr;
    return note_unparked(take_from(parked_, [](const record& block) { return block.next == nullptr; }));
  }

  record* take_dirty(std::size_t capacity, std::size_t alignment) {
    record* found = take_aligned(dirty_[class_of(capacity)], alignment);
    dirty_bytes_ -= found != nullptr ? capacity : 0;
    return found;
  }

  /// Pages that read as zeros, or null if there is no memory.
  record* take_clean(std::size_t capacity, std::size_t alignment) {
    if (record* found = take_aligned(clean_[class_of(capacity)], alignment))
      return found;
    if (spare_records_ == 0) {
      next_record_ = static_cast<record*>(map_pages(chunk_size));
      if (next_record_ == nullptr)
        return nullptr;
      spare_records_ = chunk_size / sizeof(record);
    }
    // Protecting a huge page is hundreds of times quicker than protecting as much in small ones.
    const address start = capacity > huge_page_size ? huge_.cut(capacity, std::max(alignment, huge_page_size))
                                                    : small_.cut(capacity, std::max(alignment, chunk_size));
    if (start == 0)
      return nullptr;
    --spare_records_;
    auto* made = new (next_record_++) record{{start, capacity}};
    block_map::add_large(*made);
    return made;
  }

  void put(record& block) {
    if (block.capacity > most_dirty_bytes / 4)
      return clean(block);
    if (dirty_bytes_ + block.capacity > most_dirty_bytes) {
      for (record*& list : dirty_)
        while (list != nullptr)
          clean(*std::exchange(list, list->next));
      dirty_bytes_ = 0;
    }
    push(dirty_[class_of(block.capacity)], block);
    dirty_bytes_ += block.capacity;
  }

private:
  static record* take_aligned(record*& list, std::size_t alignment) {
    return take_from(list, [&](const record& block) { return block.start % alignment == 0; });
  }

  record* note_unparked(record* block) {
    if (block != nullptr) {
      --parked_count_;
      parked_bytes_ -= block->capacity;
    }
    return block;
  }

  void clean(record& block) {
    // Pages that the program has locked cannot be dropped.
    if (madvise(pointer_to(block.start), block.capacity, MADV_DONTNEED) != 0)
      std::memset(pointer_to(block.start), 0, block.capacity);
    push(clean_[class_of(block.capacity)], block);
  }

  std::array<record*, class_count> clean_{};
  std::array<record*, class_count> dirty_{};
  std::size_t dirty_bytes_ = 0;
  record* parked_ = nullptr; ///< The latest first.
  std::size_t parked_count_ = 0;
  std::size_t parked_bytes_ = 0;
  region small_{MADV_NOHUGEPAGE};
  region huge_{MADV_HUGEPAGE};
  record* next_record_ = nullptr;
  std::size_t spare_records_ = 0;
};

constinit page_store store;

} // namespace

void* allocate_large(const large_request& request) noexcept {
  if (request.size > largest_block || request.align > largest_block) {
    errno = ENOMEM;
    return nullptr;
  }
  const std::size_t capacity = capacity_for(request.size);
  const address path = call_path(request.site);
  std::unique_lock lock(store.mutex);
  record* const parked = store.take_parked(request, path, capacity);
  record* const dirty = parked == nullptr ? store.take_dirty(capacity, request.align) : nullptr;
  record* block = parked != nullptr ? parked : dirty;
  if (block == nullptr && would_system_grant(request.size))
    block = store.take_clean(capacity, request.align);
  lock.unlock();
  if (block == nullptr) {
    errno = ENOMEM;
    return nullptr;
  }
  block->path = path;
  block->size.store(request.size, std::memory_order_relaxed);
  if (parked != nullptr)
    runtime->reuse(*block, request.is_zeroed);
  else if (dirty != nullptr && request.is_zeroed)
    std::memset(pointer_to(block->start), 0, request.size);
  return pointer_to(block->start);
}

void free_large(large_block& block) noexcept {
  const int saved_errno = errno;
  auto& freed = static_cast<record&>(block);
  freed.parked_size = block.size.load(std::memory_order_relaxed);
  if (freed.parked_size == 0)
    refuse("a heap block was freed twice");
  const bool is_parked = block.tracking.load() != nullptr && runtime->park(block);
  block.size.store(0, std::memory_order_relaxed);
  block.is_registered.store(false, std::memory_order_relaxed);

  std::unique_lock lock(store.mutex);
  if (is_parked)
    store.park(freed);
  else
    store.put(freed);
  while (record* oldest = store.take_excess()) {
    lock.unlock();
    runtime->forget(*oldest);
    lock.lock();
    store.put(*oldest);
  }
  errno = saved_errno;
}

bool resize_large(large_block& block, std::size_t size) noexcept {
  if (size < chunk_size || size >= block.capacity || size < block.capacity / 4)
    return false;
  if (block.tracking.load() != nullptr) {
    runtime->expose(block, block.start, size, host_access::read);
    runtime->forget(block);
  }
  block.size.store(size, std::memory_order_relaxed);
  return true;
}

void guard_large_blocks_at_fork() noexcept {
  const auto unlock = [] { store.mutex.unlock(); };
  pthread_atfork([] { store.mutex.lock(); }, unlock, unlock);
}

} // namespace kernelc::interpose
