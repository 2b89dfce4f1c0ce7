// The kernel has run the constructors and destructors, so the host only mirrors its allocations. A second
// walk, of the returned bytes, shows which storage is still owned, which is new, and which is owned no
// longer.
#include "marshal/write_back.hpp"

#include "base/share_work.hpp"
#include "marshal/libstdcxx.hpp"

#include <kernelc/error.hpp>

#include <algorithm>
#include <iterator>

namespace kernelc::detail {
namespace {

/// Calls `use` on each range of the segment's returning pieces that are, or are not, const; none twice.
template <class Use>
void for_each_range(const object_graph& graph, const segment& one, bool is_const, Use use) {
  address done = one.start;
  for (const auto& part : graph.pieces_of(one)) {
    const piece& returning = graph.pieces[part.piece];
    if (!returning.returns || returning.is_const != is_const || returning.owner == ownership::stand_in)
      continue;
    const address_range range{std::max(returning.start + returning.cookie(), done),
                              std::min(returning.end(), one.start + one.used)};
    if (range.begin < range.end)
      use(range, returning);
    if (!one.has_holes) // Otherwise the pieces differ in what they leave out.
      done = std::max(done, range.end);
  }
}

/// A commit cannot stop halfway for want of memory. The driver's own copy is slower, but needs none.
void download(stream_state& stream, void* destination, const void* source, std::size_t bytes) {
  auto copy_plainly = [&] {
    stream.copy(destination, source, bytes, direction::from_device);
    stream.wait();
  };
  try {
    stream.download(destination, source, bytes);
  } catch (const std::bad_alloc&) {
    copy_plainly();
  } catch (const out_of_memory&) {
    copy_plainly();
  }
}

} // namespace

void write_back::remember(const object_graph& sent, const image& layout, const std::byte* staging,
                          std::vector<std::byte>& before) {
  before.clear();
  for (const index i : layout.staged_returning())
    if (const segment& one = sent.segments[i]; one.has_slots)
      before.insert(before.end(), staging + one.offset, staging + one.offset + one.used);
}

bool write_back::has_changed(const std::vector<std::byte>& before) const {
  std::size_t position = 0;
  for (const index i : layout_.staged_returning()) {
    const segment& one = sent_.segments[i];
    if (!one.has_slots || one.used == 0)
      continue;
    if (std::memcmp(before.data() + position, staging_ + one.offset, one.used) != 0)
      return true;
    position += one.used;
  }
  return false;
}

const std::byte* write_back::staged_bytes(index piece) const {
  const segment& holder = sent_.segment_of(piece);
  const address start = sent_.pieces[piece].start;
  return holder.is_staged ? staging_ + holder.offset + (start - holder.start) : pointer_to(start);
}

void write_back::prepare(walk_setup setup, visited_set& visited, std::span<const pending_static> statics) {
  const path_finder sent_paths(sent_, nullptr, *setup.subject);
  const path_finder::root_namer name_root = [&](index root) {
    const piece& origin = sent_.pieces[root_origins_[root]];
    return sent_paths.path(origin.parent, origin.via);
  };
  setup.mode = walk_mode::restore;
  setup.image = layout_.range();
  setup.name_root = &name_root;
  walker walk(setup, found_, visited);
  add_roots(walk, statics);
  walk.run();
  find_count_changes();
  copy_.emplace(found_, *setup.view).prepare(walk.paths(), sent_, layout_);
  find_released(sent_paths);
  find_holes(sent_paths);
}

/// Whatever was borrowed is still its owner's, even if the kernel has pointed the span or reference
/// elsewhere.
void write_back::add_roots(walker& walk, std::span<const pending_static> statics) {
  auto add = [&](index origin, const shape& type, std::size_t count) {
    root_origins_.push_back(origin);
    walk.add_root(layout_.to_device(origin, sent_.pieces[origin].start), type, count);
    root_origins_.resize(found_.pieces.size()); // It may have been a root already.
  };
  std::vector<address_range> owned;
  for (const segment& one : sent_.segments) {
    if (!one.has_slots)
      continue;
    owned.clear();
    for (const auto& part : sent_.pieces_of(one))
      if (const piece& storage = sent_.pieces[part.piece]; storage.is_allocation() && storage.has_slots())
        owned.push_back({storage.start, storage.end()});
    for (const auto& part : sent_.pieces_of(one)) {
      const piece& borrowed = sent_.pieces[part.piece];
      auto owner = std::ranges::upper_bound(owned, borrowed.start, {}, &address_range::begin);
      // An element of a container is walked with the container, if it still exists.
      if (borrowed.has_slots() && (owner == owned.begin() || borrowed.end() > owner[-1].end))
        add(part.piece, *borrowed.element, borrowed.count);
    }
  }
  for (const pending_static& one : statics)
    if (*staged_bytes(one.guard) != std::byte{})
      add(one.variable, *one.type, 1);
}

void write_back::find_released(const path_finder& paths) {
  std::vector<bool> is_kept(sent_.order.size());
  for (const piece& one : found_.pieces) {
    if (!one.is_allocation() || !layout_.range().contains(one.start))
      continue;
    const index origin = layout_.segment_at(one.start);
    segment& holder = sent_.segments[origin];
    const address start = holder.start + (one.start - layout_.device_address(origin));
    holder.used = std::max(holder.used, start + one.used - holder.start);
    const auto parts = sent_.pieces_of(holder);
    const auto first = std::ranges::lower_bound(parts, start, {}, &object_graph::sorted_piece::start);
    if (first != parts.end() && first->start == start)
      is_kept[holder.first_piece + (first - parts.begin())] = true;
  }

  // Several pieces may start at one address; the first of them carries the mark.
  bool is_settled = false;
  for (std::size_t i = 0; i < sent_.order.size(); ++i) {
    piece& one = sent_.pieces[sent_.order[i].piece];
    if (i == 0 || sent_.order[i - 1].start != one.start)
      is_settled = is_kept[i];
    if (!one.is_allocation() || is_settled)
      continue;
    if (one.is_self_allocated())
      paths.fail(
          one.parent, one.via,
          "was deleted by the kernel, but its class has its own operator delete, which the host cannot "
          "stand in for. Use std::shared_ptr, or hold it by value");
    released_.push_back({pointer_to(one.start), one.align, one.owner});
    one.returns = false;
    is_settled = true;
  }
}

void write_back::find_count_changes() {
  for (const counted_owner& before : sent_.owners) {
    const auto after = load<libstdcxx::control_block>(staged_bytes(before.piece));
    // The end of the last use also takes one from the weak count, which the host's release will do itself.
    const int weaks = after.weaks - before.weaks + (before.uses != 0 && after.uses == 0 ? 1 : 0);
    if (after.uses != before.uses || weaks != 0)
      count_changes_.push_back({sent_.pieces[before.piece].start, after.uses - before.uses, weaks});
  }
}

void write_back::find_holes(const path_finder& paths) {
  std::vector<host_only_member> before;
  for (const slot& one : sent_.slots)
    if (one.kind == slot_kind::hole)
      before.push_back({one.at, &one.hole_type()});
  sort_unique(before);
  const std::vector<host_only_member>& after = copy_->holes_in_image();
  std::ranges::set_intersection(after, before, std::back_inserter(kept_members_));
  std::ranges::set_difference(after, before, std::back_inserter(new_members_));
  std::ranges::set_difference(before, after, std::back_inserter(ended_members_));

  // Nothing says which new element of a reallocated array is which old one.
  auto is_in_array = [](const piece& holder) { return !holder.is_object && !holder.is_node; };
  std::vector<const shape*> in_new_arrays;
  for (const slot& one : found_.slots)
    if (one.kind == slot_kind::hole && !layout_.range().contains(one.at) &&
        is_in_array(found_.pieces[one.holder]))
      in_new_arrays.push_back(&one.hole_type());
  sort_unique(in_new_arrays);
  for (const slot& one : sent_.slots)
    if (one.kind == slot_kind::hole && is_in_array(sent_.pieces[one.holder]) &&
        std::ranges::binary_search(in_new_arrays, &one.hole_type()) &&
        std::ranges::binary_search(ended_members_, host_only_member{one.at, &one.hole_type()}))
      paths.fail(one.holder, one.at,
                 "is [[host_only]], and would lose its value, since the kernel reallocated its container. "
                 "Reserve enough room before the launch");
}

void write_back::commit(stream_state& stream) {
  for (const index i : layout_.unstaged())
    for_each_range(sent_, sent_.segments[i], false, [&](address_range range, const piece&) {
      download(stream, pointer_to(range.begin),
               pointer_to(layout_.device_address(i) + (range.begin - sent_.segments[i].start)),
               range.end - range.begin);
    });
  for (const host_only_member& one : ended_members_)
    if (one.type->run_destroy != nullptr)
      one.type->run_destroy(pointer_to(one.at));
  share_work(layout_.staged_returning(), layout_.returned().size(), [&](index i) {
    if (const segment& one = sent_.segments[i]; copy_ || !one.has_slots)
      write_segment(one);
  });
  if (!copy_)
    return;

  copy_->commit();
  for (const host_allocation& one : released_)
    one.free();
  for (const host_only_member& one : new_members_)
    if (one.type->run_construct != nullptr)
      one.type->run_construct(pointer_to(one.at));
  // Releases run the user's destructors, so they come last, when every object and count is in order.
  for (const count_change& one : count_changes_)
    libstdcxx::retain(one.block, one.uses, one.weaks);
  for (const count_change& one : count_changes_)
    libstdcxx::release(one.block, -one.uses, -one.weaks);
}

void write_back::write_segment(const segment& one) const noexcept {
  for (const bool is_const : {false, true})
    if (!is_const || one.compares)
      for_each_range(sent_, one, is_const, [&](address_range range, const piece& part) {
        // A host-only member that was also passed by itself does come back.
        if (part.has_holes())
          write_around_holes(one, range, is_const);
        else
          write_range(one, range, is_const);
      });
}

void write_back::write_around_holes(const segment& one, address_range range, bool compares) const noexcept {
  for (auto hole = std::ranges::lower_bound(kept_members_, range.begin, {}, &host_only_member::at);
       hole != kept_members_.end() && hole->at < range.end; ++hole) {
    write_range(one, {range.begin, hole->at}, compares);
    range.begin = std::max(range.begin, hole->at + hole->type->size);
  }
  write_range(one, range, compares);
}

void write_back::write_range(const segment& one, address_range range, bool compares) const noexcept {
  if (range.begin >= range.end)
    return;
  const std::byte* from = staging_ + one.offset + (range.begin - one.start);
  std::byte* to = pointer_to(range.begin);
  const std::size_t size = range.end - range.begin;
  if (!compares) {
    std::memcpy(to, from, size);
    return;
  }
  // Const data may lie in read-only pages, and other threads may be reading it.
  constexpr std::size_t stride = 256;
  for (std::size_t block = 0; block < size; block += stride) {
    const std::size_t end = std::min(size, block + stride);
    if (std::memcmp(to + block, from + block, end - block) != 0)
      for (std::size_t i = block; i < end; ++i)
        if (to[i] != from[i])
          to[i] = from[i];
  }
}

} // namespace kernelc::detail
