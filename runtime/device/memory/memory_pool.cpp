// Each block is one allocation of the back end, rounded up to a size class, so that tools which watch the
// driver still see where it ends. A freed block carries fences behind the work that was enqueued at that
// moment, and is reused when they have passed. The back end is never asked to allocate, free or wait under
// the lock.
#include "device/memory/memory_pool.hpp"

#include "base/hand_over.hpp"
#include "base/settings.hpp"
#include "device/foreign_capture.hpp"
#include "device/live_streams.hpp"
#include "device/stacks.hpp"
#include "device/stream_state.hpp"

#include <kernelc/error.hpp>

#include <algorithm>
#include <bit>
#include <cassert>

namespace kernelc::detail {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;
constexpr std::size_t staging_limit = 128 * mebibyte;
constexpr std::size_t largest_request = std::size_t{1} << 56;
/// How many blocks of a bin are tried. Each try may ask the driver about an event.
constexpr int reuse_tries = 8;

/// Wastes at most a quarter of a small block, and a sixty-fourth of a large one.
std::size_t size_class(std::size_t bytes) {
  const std::size_t step =
      std::max<std::size_t>(512, std::bit_floor(bytes) / (bytes < 128 * mebibyte ? 4 : 64));
  return (bytes + step - 1) / step * step;
}

/// How much freed memory a pool may hold.
std::size_t cache_limit(const device_state& device, memory_use use) {
  const std::size_t quarter = device.properties().total_memory / 4;
  return use == memory_use::device && !device.is_cpu ? quarter : std::min(quarter, 2048 * mebibyte);
}

bool is_ready(allocation& block) noexcept {
  while (!block.fences.empty() && block.fences.back()->has_passed())
    block.fences.pop_back();
  return block.fences.empty();
}

/// Not if a stream whose earlier work may use the block is being captured.
bool can_wait_for(allocation& block) noexcept {
  return std::ranges::all_of(block.fences,
                             [](const std::shared_ptr<fence>& item) { return item->can_wait(); });
}

/// Marks the work that may still use `block`, or failing that waits for it.
void guard(allocation& block, stream_state* only_user) noexcept {
  try {
    if (only_user == nullptr)
      block.fences = all_pending_work();
    else if (std::shared_ptr<fence> pending = only_user->pending_work())
      block.fences.push_back(std::move(pending));
  } catch (const std::exception&) {
    try {
      block.device.native().wait();
    } catch (const std::exception&) {
      return; // The device has faulted, so nothing runs on it.
    }
  }
}

[[noreturn]] void throw_exhausted(device_state& device, const memory_request& request) {
  std::string text = "out of memory: cannot allocate " + std::to_string(request.bytes) + " bytes ";
  if (request.use != memory_use::device)
    throw out_of_memory(text + "of pinned host memory");
  throw out_of_memory(text + "on " + device.label() + ", which has " +
                      std::to_string(device.native().free_memory()) + " of " +
                      std::to_string(device.properties().total_memory) + " free");
}

} // namespace

memory_pool& memory_pool::instance() {
  return immortal([] { return new memory_pool; });
}

void memory_pool::bin::unlink(allocation* block, allocation* previous) noexcept {
  assert((previous != nullptr ? previous->next : first) == block);
  (previous != nullptr ? previous->next : first) = block->next;
  if (last == block)
    last = previous;
  block->next = nullptr;
}

allocation* memory_pool::allocate(device_state& device, const memory_request& request) {
  const bool wants_pooling = device.native().wants_pooling() && pooling_enabled();
  if (request.bytes > largest_request)
    throw_exhausted(device, request);
  const bool is_pooled = wants_pooling || request.is_always_pooled;
  const std::size_t capacity = is_pooled ? size_class(request.bytes) : request.bytes;
  pool& home = pool_of(device, request.use);
  std::size_t keep = cache_limit(device, request.use);
  {
    const std::lock_guard lock(mutex_);
    if (allocation* block = is_pooled ? reuse(home, capacity, request) : nullptr)
      return block;
    if (request.use == memory_use::staging)
      keep = staging_limit - std::min(staging_limit, home.used + capacity);
  }
  // Waiting here is what stops a host that runs ahead of the device from piling up freed memory.
  evict(home, keep, true);
  allocation* block = make(device, request, capacity, is_pooled);
  if (block == nullptr) {
    trim();
    block = make(device, request, request.bytes, is_pooled && capacity == request.bytes);
  }
  while (block == nullptr && request.use == memory_use::device &&
         request.bytes <= device.properties().total_memory &&
         make_room(device, request.bytes - std::min(request.bytes - 1, device.native().free_memory())))
    block = make(device, request, request.bytes, is_pooled && capacity == request.bytes);
  if (block == nullptr)
    throw_exhausted(device, request);
  return block;
}

bool memory_pool::make_room(const device_state& device, std::size_t bytes) {
  const room_maker maker = room_maker_;
  if (maker == nullptr || !maker(device, bytes))
    return false;
  trim();
  return true;
}

allocation* memory_pool::reuse(pool& from, std::size_t capacity, const memory_request& request) {
  const auto found = from.bins.find(capacity);
  if (found == from.bins.end())
    return nullptr;
  allocation* previous = nullptr;
  allocation* block = found->second.first;
  for (int tries = 0; block != nullptr && tries < reuse_tries; ++tries) {
    const bool follows = request.stream != 0 && block->last_stream == request.stream;
    if (follows || is_ready(*block)) {
      assert(block->is_freed && block->shares == 0 && from.cached >= capacity);
      found->second.unlink(block, previous);
      from.cached -= capacity;
      from.used += capacity;
      block->fences.clear();
      block->is_freed = false;
      block->size = request.bytes;
      block->shares = 1;
      block->was_shared = false;
      return block;
    }
    previous = std::exchange(block, block->next);
  }
  return nullptr;
}

allocation* memory_pool::make(device_state& device, const memory_request& request, std::size_t capacity,
                              bool is_pooled) {
  const memory_kind kind = request.use == memory_use::device ? memory_kind::device : memory_kind::pinned;
  // With a byte more, the start of one buffer is never the end of another. A launch would otherwise have to
  // assume that a raw pointer to the one may step back into the other, and could not use the tuned entry.
  const std::size_t spacing = is_pooled && kind == memory_kind::device ? 1 : 0;
  auto* const base = static_cast<std::byte*>(device.native().allocate(kind, capacity + spacing));
  if (base == nullptr)
    return nullptr;
  assert(reinterpret_cast<std::uintptr_t>(base) % allocation_alignment == 0);
  try {
    const auto source = is_pooled ? allocation::origin::pooled : allocation::origin::unpooled;
    std::unique_ptr<allocation> block(
        new allocation{device, request.use, source, base, capacity, request.bytes});
    const std::lock_guard lock(mutex_);
    pool& home = pool_of(device, request.use);
    home.bins.try_emplace(is_pooled ? capacity : 0); // Now, because freeing must not fail.
    by_address_[base] = block.get();
    home.used += capacity;
    return block.release();
  } catch (...) {
    device.native().free(kind, base);
    throw;
  }
}

void memory_pool::release(allocation* block, stream_state* only_user) noexcept {
  if (is_forked() || hand_over(block)->shares.fetch_sub(1, std::memory_order_acq_rel) != 1)
    return;
  take_over(block);
  if (block->source == allocation::origin::borrowed) {
    const std::lock_guard lock(mutex_);
    forget(block);
    delete block;
    return;
  }
  if (block->was_shared)
    only_user = nullptr;
  guard(*block, only_user);
  pool& home = pool_of(block->device, block->use);
  const std::size_t limit = cache_limit(block->device, block->use);
  {
    const std::lock_guard lock(mutex_);
    assert(!block->is_freed && block->raw_shares == 0 && home.used >= block->capacity);
    block->is_freed = true;
    block->tag = nullptr;
    if (block->use == memory_use::device)
      ++epoch;
    block->last_stream = only_user != nullptr ? only_user->id : 0;
    // Blocks that are never reused wait in bin 0, which `evict` empties first.
    bin& target = home.bins.find(block->source == allocation::origin::pooled ? block->capacity : 0)->second;
    if (target.first == nullptr) {
      target.first = target.last = block;
    } else if (block->fences.empty()) {
      block->next = std::exchange(target.first, block);
    } else {
      target.last = target.last->next = block;
    }
    home.used -= block->capacity;
    home.cached += block->capacity;
    const auto& [smallest, smallest_bin] = *home.bins.begin();
    if (home.cached <= limit && (smallest != 0 || smallest_bin.first == nullptr))
      return;
  }
  evict(home, limit, false);
}

/// Frees bin 0, and other blocks until `keep` bytes are left. Waits for work only to get down to `keep`.
std::size_t memory_pool::evict(pool& from, std::size_t keep, bool may_wait) noexcept {
  std::size_t freed = 0;
  for (;;) {
    allocation* victim = nullptr;
    {
      const std::lock_guard lock(mutex_);
      const bool is_over = from.cached > keep;
      bin* chosen = nullptr;
      for (auto& [capacity, candidate] : from.bins) {
        if (capacity != 0 && !is_over)
          break;
        if (candidate.first == nullptr)
          continue;
        const bool ready = is_ready(*candidate.first);
        if (ready || (is_over && may_wait && can_wait_for(*candidate.first)))
          chosen = &candidate;
        if (ready)
          break;
      }
      if (chosen == nullptr)
        return freed;
      victim = chosen->first;
      chosen->unlink(victim, nullptr);
      from.cached -= victim->capacity;
      forget(victim);
    }
    wait_quietly(victim->fences);
    victim->device.native().free(victim->kind(), victim->base);
    freed += victim->capacity;
    delete victim;
  }
}

std::size_t memory_pool::trim() {
  check_not_forked();
  release_ended_graphs();
  std::size_t freed = 0;
  for (std::array<pool, 3>& of_device : pools_) {
    for (pool& item : of_device)
      freed += evict(item, 0, true);
  }
  return freed + trim_stacks();
}

void memory_pool::measure(const device_state& device, memory_info& result) {
  const std::lock_guard lock(mutex_);
  result.used = pool_of(device, memory_use::device).used;
  result.cached = pool_of(device, memory_use::device).cached;
}

void memory_pool::forget(allocation* block) noexcept {
  ++epoch;
  if (block->source == allocation::origin::borrowed)
    std::erase(borrowed_, block);
  else
    by_address_.erase(block->base);
}

allocation* memory_pool::add_foreign(device_state& device, allocation::origin source, void* base,
                                     std::size_t bytes) {
  std::unique_ptr<allocation> block(
      new allocation{device, memory_use::device, source, static_cast<std::byte*>(base), bytes, bytes});
  const std::lock_guard lock(mutex_);
  ++epoch;
  if (source == allocation::origin::borrowed) {
    borrowed_.push_back(block.get());
  } else {
    pool& home = pool_of(device, memory_use::device);
    home.bins.try_emplace(0);
    by_address_[block->base] = block.get();
    home.used += bytes;
  }
  return block.release();
}

void memory_pool::make_raw(allocation* block) {
  const std::lock_guard lock(mutex_);
  if (block->source != allocation::origin::adopted) {
    ++block->raw_shares;
    return;
  }
  if (block->shares != 1)
    throw error("cannot release adopted memory that a slice or a graph still uses");
  pool_of(block->device, block->use).used -= block->capacity;
  forget(block);
  delete block;
}

allocation* memory_pool::take_raw(const void* address, bool is_interior) {
  const std::lock_guard lock(mutex_);
  allocation* block = find(address);
  if (block == nullptr || block->raw_shares == 0 || (block->base != address && !is_interior))
    return nullptr;
  --block->raw_shares;
  return block;
}

allocation* memory_pool::find(const void* address) {
  const auto* const byte = static_cast<const std::byte*>(address);
  if (auto after = by_address_.upper_bound(byte); after != by_address_.begin()) {
    allocation* block = (--after)->second;
    // One past a live block may be the start of a freed one.
    if (block->is_freed && block->base == byte && after != by_address_.begin()) {
      allocation* before = std::prev(after)->second;
      if (!before->is_freed && before->base + before->size == byte)
        return before;
    }
    // What follows pinned memory may be any of the host's.
    const std::byte* end = block->base + block->capacity;
    if (byte < end ||
        (byte == block->base + block->size && block->use == memory_use::device && !block->is_freed))
      return block;
  }
  allocation* best = nullptr;
  for (allocation* block : borrowed_) {
    // Not one past: on the CPU device that may be another object of the host's.
    const bool holds = byte >= block->base && byte < block->base + block->size;
    if (holds && (best == nullptr || block->base + block->size > best->base + best->size))
      best = block;
  }
  return best;
}

std::optional<pointer_info> memory_pool::describe(const void* address) {
  const std::lock_guard lock(mutex_);
  allocation* block = find(address);
  if (block == nullptr)
    return std::nullopt;
  return pointer_info{.kind = block->kind(),
                      .base = block->base,
                      .size = block->size,
                      .device = block->use == memory_use::device ? &block->device : nullptr,
                      .tag = block->tag,
                      .is_freed = block->is_freed,
                      .is_stable = block->use == memory_use::device && !block->is_freed &&
                                   address < block->base + block->size};
}

bool memory_pool::starts_block(const void* address) {
  const std::lock_guard lock(mutex_);
  return by_address_.contains(static_cast<const std::byte*>(address));
}

allocation* memory_pool::share(const void* address) {
  const std::lock_guard lock(mutex_);
  allocation* block = find(address);
  if (block == nullptr)
    return nullptr;
  std::size_t shares = block->shares;
  while (shares != 0 && !block->shares.compare_exchange_weak(shares, shares + 1)) {
  }
  if (shares == 0)
    return nullptr;
  block->was_shared = true;
  return block;
}

} // namespace kernelc::detail
