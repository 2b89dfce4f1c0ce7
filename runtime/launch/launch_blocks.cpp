// A block that the kernel does not touch needs no mirror, and its pointers keep their host values.
//
// A launch locks each block that it touches, and each mirrored one from which anything travels. So while it
// holds one lock, no thread of it faults on another.
#include "launch/launch_blocks.hpp"

#include "base/tracked_heap.hpp"
#include "residency/tracked/pages.hpp"
#include "residency/tracked/tracker.hpp"

#include <kernelc/error.hpp>

#include <algorithm>

namespace kernelc::detail {
namespace {

/// What one use of a block may take: an upload, one more for each of its ends, and the write.
constexpr long protections_per_claim = 4;

constinit std::atomic<std::uint64_t> launch_count = 0;

bool can_stay_in(const segment& whole, const large_block& pages) {
  return !whole.has_slots && whole.align <= allocation_alignment &&
         whole.end() <= pages.start + pages.size.load(std::memory_order_relaxed);
}

/// A reference to one small object says too little about the block around it, which may be a fiber's stack.
bool is_array(const object_graph& graph, const segment& whole) {
  return whole.size >= chunk_size || std::ranges::any_of(graph.pieces_of(whole), [&](const auto& part) {
           return !graph.pieces[part.piece].is_object;
         });
}

bool is_on_device(const large_block& pages) {
  const mirror* known = pages.tracking.load();
  return known != nullptr && known->device() != nullptr;
}

const segment* tracked_source(const format::input& input, const object_graph& graph, const effects& uses) {
  const effects::place& source = uses.places()[input.source];
  return source.where == effects::place::host && graph.segments[source.segment].may_stay
             ? &graph.segments[source.segment]
             : nullptr;
}

block_range extent_of(const block_use& use) { return use.written.is_empty() ? use.needed : use.written; }

/// Extends `last` to cover `next`, if that takes no more chunks and treats each the same.
bool try_join(block_use& last, const block_use& next) {
  if (last.needed.is_empty() || next.needed.is_empty() ||
      last.written.is_empty() != next.written.is_empty() || next.needed.begin - last.needed.end >= chunk_size)
    return false;
  last.needed.end = next.needed.end;
  last.written.end = next.written.end;
  return true;
}

} // namespace

bool takes_tracked_inputs(const format::entry& entry, const object_graph& graph, const effects& uses) {
  return std::ranges::any_of(
      entry.inputs, [&](const auto& input) { return tracked_source(input, graph, uses) != nullptr; });
}

void launch_blocks::find(object_graph& graph) {
  // A graph has its own copy of the host's arguments.
  if (tracked_heap == nullptr || is_capturing())
    return;
  const large_block* stack = tracked_heap->find_large(address_of(__builtin_frame_address(0)));
  for (index next = 0; next < graph.segments.size();) {
    const index first = next++;
    large_block* pages = tracked_heap->find_large(graph.segments[first].start);
    if (pages == nullptr)
      continue;
    while (next < graph.segments.size() && graph.segments[next].start < pages->start + pages->capacity)
      ++next;
    const std::span<segment> inside = std::span(graph.segments).subspan(first, next - first);
    const bool stays =
        pages != stack && !pages->is_registered.load() &&
        std::ranges::any_of(inside, [&](const segment& whole) {
          return can_stay_in(whole, *pages) && (is_on_device(*pages) || is_array(graph, whole));
        });
    for (segment& whole : inside)
      if (stays && can_stay_in(whole, *pages))
        whole.may_stay = whole.keeps_phase = true;
    if (stays || pages->tracking.load() != nullptr)
      lists_.reached.push_back({pages, first, next, stays});
  }
}

entry_set launch_blocks::without_stale_inputs(entry_set allowed, const prepared_kernel& kernel,
                                              const object_graph& graph, const effects& uses) const {
  const auto is_stale = [&](const format::input& input) {
    const segment* source = tracked_source(input, graph, uses);
    const large_block* pages = source != nullptr ? find_tracked(pointer_to(source->start)) : nullptr;
    return pages != nullptr && pages->tracking.load()->has_stale_chunks();
  };
  for (std::size_t i = 0; i < kernel.code.entries.size() && !lists_.reached.empty(); ++i)
    allowed[i] = allowed[i] && std::ranges::none_of(kernel.code.entries[i].inputs, is_stale);
  return allowed;
}

void launch_blocks::add_claims(const reached_block& block, const object_graph& graph, const effects& uses,
                               const routes& ways, bool may_grow) {
  const std::size_t first_claim = lists_.claims.size();
  for (index i = block.first_segment; i < block.end_segment; ++i) {
    const segment& whole = graph.segments[i];
    const segment_route way = ways.segments[i];
    if (!whole.may_stay || (uses.use_of(i).accessor == none && !way.uploads))
      continue;
    const std::size_t begin = whole.start - block.pages->start;
    block_use use;
    if (way.uploads || !way.returns)
      use.needed = {begin, begin + whole.used};
    if (way.returns)
      use.written = {begin, begin + (may_grow ? whole.size : whole.used)};
    if (lists_.claims.size() == first_claim || !try_join(lists_.claims.back().use, use))
      lists_.claims.push_back({nullptr, block.pages->size.load(std::memory_order_relaxed), nullptr, use});
  }
}

bool launch_blocks::keep_on_device(mirror& owner, std::span<block_claim> claims, long& allowance) {
  bool is_unprotected = false;
  if (std::ranges::any_of(claims, [&](const block_claim& claim) { return owner.would_protect(claim.use); })) {
    allowance -= protections_per_claim * std::ssize(claims);
    if (allowance < 0)
      return false;
    is_unprotected = !owner.can_stay();
  }
  try {
    owner.place_on(stream_.device);
  } catch (const out_of_memory&) {
    return false; // The part that the kernel uses may still fit.
  }
  for (block_claim& claim : claims) {
    claim.owner = &owner;
    claim.device_data = owner.device_data();
    claim.is_unprotected = is_unprotected;
  }
  return true;
}

bool launch_blocks::acquire(const object_graph& graph, const effects& uses, directions& ways, bool may_stay) {
  if (lists_.reached.empty())
    return false;
  long allowance = reserve_protections(protections_per_claim * std::ssize(lists_.reached));
  // Only a kernel that changes a container can give its spare capacity a meaning.
  bool may_grow = false;
  for (index i = 0; i < graph.segments.size(); ++i)
    may_grow = may_grow || (ways.chosen().segments[i].returns && graph.segments[i].has_slots);

  // All are locked before any gets memory, so that none is evicted to make room for another.
  for (reached_block& block : lists_.reached) {
    block.stays = block.stays && may_stay && are_blocks_kept();
    bool is_used = false;
    for (index i = block.first_segment; i < block.end_segment && !is_used; ++i)
      is_used = !block.stays || !graph.segments[i].may_stay || uses.use_of(i).accessor != none ||
                ways.chosen().segments[i].uploads;
    mirror* owner =
        block.stays && is_used ? &mirror_of(*block.pages, stream_.device) : block.pages->tracking.load();
    if (owner != nullptr && is_used) {
      owner->lock.lock();
      block.locked = owner;
    }
  }

  for (reached_block& block : lists_.reached) {
    if (const std::size_t first_claim = lists_.claims.size(); block.stays && block.locked != nullptr) {
      add_claims(block, graph, uses, ways.chosen(), may_grow);
      block.stays = keep_on_device(*block.locked, std::span(lists_.claims).subspan(first_claim), allowance);
      if (!block.stays)
        lists_.claims.resize(first_claim);
    }
    for (index i = block.first_segment; i < block.end_segment; ++i) {
      const segment& whole = graph.segments[i];
      if (whole.may_stay)
        ways.settle(graph, i, block.stays);
      if (const std::size_t begin = whole.start - block.pages->start;
          block.locked != nullptr && !(whole.may_stay && block.stays))
        block.locked->expose({begin, begin + whole.used}, host_access::read);
    }
  }
  return true;
}

void launch_blocks::place(const object_graph& graph, image& layout) const {
  for (const reached_block& block : lists_.reached) {
    if (!block.stays)
      continue;
    const address base =
        block.locked != nullptr ? address_of(block.locked->device_data()) : block.pages->start;
    for (index i = block.first_segment; i < block.end_segment; ++i)
      if (graph.segments[i].may_stay)
        layout.place_outside(i, base + (graph.segments[i].start - block.pages->start));
  }
  layout.sort_outside();
}

bool launch_blocks::acquire_again(std::span<const block_claim> earlier) {
  if (earlier.empty())
    return true;
  if (!are_blocks_kept() || protection_allowance() < protections_per_claim * std::ssize(earlier))
    return false;
  lists_.reached.reserve(earlier.size());
  for (const block_claim& claim : earlier) {
    mirror& owner = *claim.owner;
    if (!owner.lock.is_held_here()) {
      owner.lock.lock();
      lists_.reached.push_back({&owner.block, 0, 0, true, &owner});
    }
    if (claim.is_unprotected || owner.block.size.load(std::memory_order_relaxed) != claim.block_size ||
        owner.device_data() != claim.device_data || (!owner.can_stay() && owner.would_protect(claim.use))) {
      unlock();
      return false;
    }
  }
  lists_.claims.assign(earlier.begin(), earlier.end());
  return true;
}

std::size_t launch_blocks::send() {
  if (lists_.claims.empty())
    return 0;
  const std::uint64_t launch_number = launch_count.fetch_add(1, std::memory_order_relaxed) + 1;
  std::size_t sent = 0;
  for (const block_claim& claim : lists_.claims)
    sent +=
        claim.is_unprotected
            ? sent_copies_.emplace_back(claim.owner->send_unprotected(extent_of(claim.use), stream_)).size()
            : claim.owner->send(claim.use, stream_, launch_number);
  return sent;
}

void launch_blocks::release() {
  for (const block_claim& claim : lists_.claims)
    if (!claim.is_unprotected)
      claim.owner->note_written(claim.use.written);
  for (auto copy = sent_copies_.begin(); const block_claim& claim : lists_.claims) {
    if (claim.is_unprotected && !claim.use.written.is_empty())
      claim.owner->merge_changes(claim.use.written, *copy);
    copy += claim.is_unprotected ? 1 : 0;
  }
  unlock();
}

void launch_blocks::unlock() noexcept {
  for (const reached_block& block : lists_.reached)
    if (block.locked != nullptr)
      block.locked->lock.unlock();
  lists_.reached.clear();
}

} // namespace kernelc::detail
