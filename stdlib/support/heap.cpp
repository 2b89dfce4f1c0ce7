// Blocks come in size classes. A new block is cut from the top of the heap with one atomic addition; a freed
// one goes on a lock-free stack of its class. Each class has many stacks, chosen by thread, so that the lanes
// of a warp never meet. Neither path retries: with 100,000 threads running, a compare-and-swap loop makes
// quadratic work. Only once the top is used up does a thread search all the stacks, and split a larger block.
// Blocks never merge.

#include "heap.hpp"

#include <kernelc/detail/abi.hpp>

#include <bit>
#include <cstdint>
#include <iterator>

namespace kernelc::support {
namespace {

/// Names a free block: its header's position, counted in headers from one, under its generation. Zero is
/// none. The generation makes a stale pop fail when its block has since been taken and freed again.
using link = std::uint64_t;
constexpr unsigned position_bits = 36;
constexpr link position_mask = (link{1} << position_bits) - 1;
constexpr link not_yet_linked = ~link{0};

/// Precedes each block. Its place never becomes part of another block, so a stale pop may safely read it.
struct header {
  link next; ///< While free. In a forwarding header, the distance back to the real one.
  std::uint32_t generation;
  std::uint32_t size_class;
};
static_assert(sizeof(header) == heap_align);

/// Marks a header inside a block, before an address that was rounded up for alignment.
constexpr std::uint32_t forwarding = ~std::uint32_t{0};

// Sixteen classes are 16 bytes apart; after those, eight share each doubling, which wastes at most an eighth.
constexpr unsigned linear_classes = 16;
constexpr unsigned linear_bits = 8;
constexpr unsigned step_bits = 3;
constexpr unsigned largest_bits = 39;
constexpr unsigned class_count = linear_classes + ((largest_bits - linear_bits) << step_bits);

constexpr unsigned class_of(std::size_t bytes) {
  if (bytes <= linear_classes * heap_align)
    return bytes == 0 ? 0 : static_cast<unsigned>((bytes - 1) / heap_align);
  const auto shift = static_cast<unsigned>(std::bit_width(bytes - 1)) - 1 - step_bits;
  const auto step = static_cast<unsigned>((bytes - 1) >> shift) - (1U << step_bits);
  return linear_classes + ((shift + step_bits - linear_bits) << step_bits) + step;
}

constexpr std::size_t size_of(unsigned size_class) {
  if (size_class < linear_classes)
    return (size_class + 1) * heap_align;
  const unsigned rank = size_class - linear_classes;
  const std::size_t steps = (1U << step_bits) + rank % (1U << step_bits) + 1;
  return steps << ((rank >> step_bits) + linear_bits - step_bits);
}

constexpr std::size_t largest_block = size_of(class_count - 1);
static_assert(size_of(class_of(257)) == 288 && size_of(class_of(512)) == 512 &&
              size_of(class_of(513)) == 576);
static_assert(class_of(largest_block) == class_count - 1);

/// Fewer threads can hold larger blocks, so those need fewer stacks.
constexpr unsigned medium_classes = class_of(16 * 1024) + 1;
struct free_stacks {
  link small[linear_classes][1024];
  link medium[medium_classes - linear_classes][256];
  link large[class_count - medium_classes][8];
};
static_assert(sizeof(detail::heap_control) + sizeof(free_stacks) + spare_control_bytes <=
              detail::heap_control_bytes);

struct stack_group {
  link* heads;
  unsigned count; ///< A power of two.

  link& operator[](unsigned thread) const { return heads[thread & (count - 1)]; }
};

std::byte* control_start() { return reinterpret_cast<std::byte*>(&__kernelc_heap); }
std::byte* blocks_start() { return control_start() + detail::heap_control_bytes; }

stack_group stacks_of(unsigned size_class) {
  auto& all = *reinterpret_cast<free_stacks*>(control_start() + sizeof(detail::heap_control));
  const auto group = [](auto& heads) { return stack_group{heads, static_cast<unsigned>(std::size(heads))}; };
  if (size_class < linear_classes)
    return group(all.small[size_class]);
  if (size_class < medium_classes)
    return group(all.medium[size_class - linear_classes]);
  return group(all.large[size_class - medium_classes]);
}

/// Differs between the lanes of a warp, and is spread across blocks.
unsigned thread_key() {
  using namespace detail;
  const unsigned row = __kernelc_special(special_thread + 1) +
                       __kernelc_special(special_block_dim + 1) * __kernelc_special(special_thread + 2);
  const unsigned block = __kernelc_special(special_block) + 61 * __kernelc_special(special_block + 1);
  return __kernelc_special(special_thread) + __kernelc_special(special_block_dim) * row + 353 * block;
}

void count_live(unsigned thread, std::int64_t change) {
  __atomic_fetch_add(&__kernelc_heap.live[thread % std::size(__kernelc_heap.live)], change, __ATOMIC_RELAXED);
}

/// The block is published before it is linked, which needs no retry. Until then nobody can pop it.
void push(header& block, unsigned thread) {
  const auto position = static_cast<link>(&block - reinterpret_cast<header*>(blocks_start())) + 1;
  const link self = link{++block.generation} << position_bits | position;
  __atomic_store_n(&block.next, not_yet_linked, __ATOMIC_RELAXED);
  const link below = __atomic_exchange_n(&stacks_of(block.size_class)[thread], self, __ATOMIC_RELEASE);
  __atomic_store_n(&block.next, below, __ATOMIC_RELAXED);
}

/// Null if the stack is empty, or if another thread got in the way, which sets `is_contended`.
header* try_pop(link& head, bool& is_contended) {
  // An acquiring load empties the GPU's first-level cache, so look first.
  if (__atomic_load_n(&head, __ATOMIC_RELAXED) == 0)
    return nullptr;
  link top = __atomic_load_n(&head, __ATOMIC_ACQUIRE);
  if (top == 0)
    return nullptr;
  header* block = reinterpret_cast<header*>(blocks_start()) + ((top & position_mask) - 1);
  const link below = __atomic_load_n(&block->next, __ATOMIC_RELAXED);
  if (below != not_yet_linked &&
      __atomic_compare_exchange_n(&head, &top, below, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    return block;
  is_contended = true;
  return nullptr;
}

header* make_header(std::byte* place, unsigned size_class) {
  auto* block = reinterpret_cast<header*>(place);
  block->generation = 0;
  block->size_class = size_class;
  return block;
}

header* cut_from_top(unsigned size_class) {
  const std::size_t bytes = sizeof(header) + size_of(size_class);
  // A large request that cannot be met must not use up what is left for small ones.
  if (size_class >= linear_classes &&
      __atomic_load_n(&__kernelc_heap.top, __ATOMIC_RELAXED) + bytes > __kernelc_heap.capacity)
    return nullptr;
  const std::uint64_t start = __atomic_fetch_add(&__kernelc_heap.top, bytes, __ATOMIC_RELAXED);
  return start + bytes <= __kernelc_heap.capacity ? make_header(blocks_start() + start, size_class) : nullptr;
}

/// Shrinks a block that is far too large for `size_class`, and frees the rest. Only one size in eight steps
/// of a doubling is a class, so the rest becomes several blocks.
void split(header& block, unsigned size_class, unsigned thread) {
  const std::size_t kept = size_of(size_class);
  std::size_t rest = size_of(block.size_class) - kept;
  if (rest < kept + sizeof(header))
    return;
  block.size_class = size_class;
  std::byte* place = reinterpret_cast<std::byte*>(&block + 1) + kept;
  while (rest > sizeof(header)) {
    const unsigned part = class_of(rest - sizeof(header) + 1) - 1;
    push(*make_header(place, part), thread);
    place += sizeof(header) + size_of(part);
    rest -= sizeof(header) + size_of(part);
  }
}

header* search_class(unsigned size_class, unsigned thread) {
  const stack_group stacks = stacks_of(size_class);
  for (bool is_contended = true; is_contended;) {
    is_contended = false;
#pragma nounroll
    for (unsigned step = 0; step < stacks.count; ++step)
      if (header* block = try_pop(stacks[thread + step], is_contended))
        return block;
  }
  return nullptr;
}

[[gnu::noinline, gnu::cold]] header* search_everywhere(unsigned wanted, unsigned thread) {
#pragma nounroll
  for (unsigned size_class = wanted; size_class < class_count; ++size_class) {
    // Once any thread has failed, the launch is lost, and the others need not search.
    if (size_of(size_class) > __kernelc_heap.capacity ||
        __atomic_load_n(&__kernelc_failure.claimed, __ATOMIC_RELAXED) != 0)
      break;
    if (header* block = search_class(size_class, thread)) {
      split(*block, wanted, thread);
      return block;
    }
  }
  return nullptr;
}

header* header_of(void* address) {
  const std::uintptr_t offset =
      reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(blocks_start());
  if (offset >= __kernelc_heap.capacity)
    return nullptr;
  header* block = static_cast<header*>(address) - 1;
  return block->size_class == forwarding ? block - block->next : block;
}

} // namespace

[[gnu::noinline]] void* heap_allocate(std::size_t bytes) noexcept {
  if (bytes > largest_block)
    return nullptr;
  const unsigned size_class = class_of(bytes);
  const unsigned thread = thread_key();
  bool is_contended = false;
  header* block = try_pop(stacks_of(size_class)[thread], is_contended);
  if (block == nullptr)
    block = cut_from_top(size_class);
  if (block == nullptr)
    block = search_everywhere(size_class, thread);
  if (block == nullptr)
    return nullptr;
  count_live(thread, 1);
  return block + 1;
}

void* heap_allocate_aligned(std::size_t bytes, std::size_t align) noexcept {
  if (align <= heap_align)
    return heap_allocate(bytes);
  auto* start = static_cast<header*>(bytes > largest_block ? nullptr : heap_allocate(bytes + align));
  const std::size_t skipped = (-reinterpret_cast<std::uintptr_t>(start) & (align - 1)) / sizeof(header);
  if (skipped != 0)
    start[skipped - 1] = {.next = skipped, .generation = 0, .size_class = forwarding};
  return start + skipped;
}

[[gnu::noinline]] void heap_free(void* address) noexcept {
  if (header* block = header_of(address)) {
    const unsigned thread = thread_key();
    count_live(thread, -1);
    push(*block, thread);
  }
}

std::size_t heap_usable_size(void* address) noexcept {
  header* block = header_of(address);
  if (block == nullptr)
    return 0;
  return size_of(block->size_class) -
         static_cast<std::size_t>(static_cast<header*>(address) - (block + 1)) * sizeof(header);
}

} // namespace kernelc::support
