// The kernel has run the constructors and destructors, so the host only mirrors its allocations. A second
// walk, of the returned bytes, shows which storage is still owned, which is new, and which is owned no
// longer.
#include "marshal/move/write_back.hpp"

#include "base/share_work.hpp"
#include "marshal/find/return_walker.hpp"
#include "marshal/libstdcxx.hpp"

#include <kernelc/error.hpp>

#include <algorithm>
#include <atomic>
#include <iterator>

namespace kernelc::detail {
namespace {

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

/// Writes the bytes of `from` that differ from those of `sent`.
void write_changes(std::byte* to, const std::byte* from, const std::byte* sent, std::size_t size) noexcept {
  constexpr std::size_t stride = 256;
  std::byte unchanged{}; // Choosing an address is faster than a branch that cannot be predicted.
  for (std::size_t offset = 0; offset < size; offset += stride) {
    const std::size_t end = std::min(size, offset + stride);
    if (std::memcmp(sent + offset, from + offset, end - offset) != 0)
      for (std::size_t i = offset; i < end; ++i)
        *static_cast<volatile std::byte*>(from[i] != sent[i] ? to + i : &unchanged) = from[i];
  }
}

} // namespace

void write_back::remember(const object_graph& sent, const image& layout, const std::byte* staging,
                          std::vector<std::byte>& before) {
  before.clear();
  for (const index i : layout.staged_returning())
    if (const segment& whole = sent.segments[i]; whole.has_slots)
      before.insert(before.end(), staging + layout.offset(i), staging + layout.offset(i) + whole.used);
}

bool write_back::has_changed(const std::vector<std::byte>& before) const {
  std::size_t position = 0;
  for (const index i : layout_.staged_returning()) {
    const segment& whole = sent_.segments[i];
    if (!whole.has_slots || whole.used == 0)
      continue;
    if (std::memcmp(before.data() + position, staging_ + layout_.offset(i), whole.used) != 0)
      return true;
    position += whole.used;
  }
  return false;
}

const std::byte* write_back::staged_bytes(index piece) const {
  const index holder = sent_.piece_segments[piece];
  const address start = sent_.pieces[piece].start;
  return layout_.is_staged(holder)
             ? staging_ + layout_.offset(holder) + (start - sent_.segments[holder].start)
             : pointer_to(start);
}

void write_back::prepare(const walk_subject& subject, device_view& view, visited_set& visited,
                         std::span<const pending_static> statics, bool has_residents,
                         std::span<const taken_storage> taken) {
  const path_finder sent_paths(sent_, nullptr, subject.name);
  const path_finder::root_namer name_root = [&](index root) {
    const piece& origin = sent_.pieces[root_origins_[root]];
    return sent_paths.path(origin.parent, origin.via);
  };
  return_walker walk({subject.tables, subject.name, &name_root}, view, layout_.range(), sent_.strays, found_,
                     visited);
  add_roots(walk, statics);
  walk.run();
  if (has_residents)
    refuse_shared_with_residents(view, walk.paths());
  find_count_changes();
  copy_.emplace(found_, view).prepare(walk.paths(), sent_, layout_, taken);
  find_released(sent_paths);
  find_holes(sent_paths);
}

void write_back::add_roots(walker& walk, std::span<const pending_static> statics) {
  auto add = [&](index origin, const type_table* type, std::size_t count) {
    root_origins_.push_back(origin);
    walk.add_root(layout_.to_device(origin, sent_.pieces[origin].start), type, count);
    if (root_origins_.size() == found_.pieces.size())
      found_.pieces.back().is_guessed = sent_.pieces[origin].is_guessed;
    root_origins_.resize(found_.pieces.size()); // It may have been a root already.
  };
  // An element of a container is walked with the container, if it still exists.
  std::vector<index> unowned;
  for (const segment& whole : sent_.segments)
    if (whole.has_slots)
      sent_.find_unowned_pieces(whole, unowned);
  for (const index origin : unowned)
    if (const piece& borrowed = sent_.pieces[origin]; borrowed.has_slots())
      add(origin, borrowed.element, borrowed.count);
  for (const pending_static& pending : statics)
    if (*staged_bytes(pending.guard) != std::byte{})
      add(pending.variable, pending.type, 1);
}

/// The caller would get a copy of such an object, and neither side would see the other's changes.
void write_back::refuse_shared_with_residents(device_view& view, const path_finder& paths) const {
  const auto counts = found_.count_shared_uses();
  for (const shared_use& use : found_.shared_uses) {
    const piece& control = found_.pieces[use.owner];
    if (layout_.range().contains(control.start))
      continue;
    const auto block = load<libstdcxx::control_block>(view.read(control.start, control.size));
    if (const auto [strong, weak] = counts.at(control.start);
        block.uses != 0 && !libstdcxx::has_only(block, strong, weak))
      paths.fail(
          control.parent, control.via,
          "shares an object with a resident, but an object cannot be both on the host and on the device. "
          "Move the pointer, or copy the object");
  }
}

void write_back::find_released(const path_finder& paths) {
  is_released_.resize(sent_.pieces.size());
  used_.resize(sent_.segments.size());
  std::ranges::transform(sent_.segments, used_.begin(), &segment::used);
  std::vector<bool> is_kept(sent_.order.size());
  for (const piece& storage : found_.pieces) {
    if (!storage.is_allocation() || !layout_.holds(storage.start))
      continue;
    const index origin = layout_.segment_at(storage.start);
    const segment& holder = sent_.segments[origin];
    const address start = holder.start + (storage.start - layout_.device_address(origin));
    used_[origin] = std::max(used_[origin], start + storage.used - holder.start);
    const auto parts = sent_.pieces_of(holder);
    const auto first = std::ranges::lower_bound(parts, start, {}, &object_graph::sorted_piece::start);
    if (first != parts.end() && first->start == start)
      is_kept[holder.first_piece + (first - parts.begin())] = true;
  }

  // Several pieces may start at one address; the first of them carries the mark.
  bool is_settled = false;
  for (std::size_t i = 0; i < sent_.order.size(); ++i) {
    const piece& storage = sent_.pieces[sent_.order[i].piece];
    if (i == 0 || sent_.order[i - 1].start != storage.start)
      is_settled = is_kept[i];
    if (!storage.is_allocation() || is_settled)
      continue;
    if (storage.is_self_allocated())
      paths.fail(
          storage.parent, storage.via,
          "was deleted by the kernel, but its class has its own operator delete, which the host cannot "
          "stand in for. Use std::shared_ptr, or hold it by value");
    released_.push_back(
        {pointer_to(storage.start), storage.align, storage.owner, sent_.allocator_of(storage), storage.size});
    is_released_[sent_.order[i].piece] = true;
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
  for (const slot& hole : sent_.slots)
    if (hole.kind == slot_kind::hole)
      before.push_back({hole.at, &hole.hole_type()});
  sort_unique(before);
  const std::vector<host_only_member>& after = copy_->holes_in_image();
  std::ranges::set_intersection(after, before, std::back_inserter(kept_members_));
  std::ranges::set_difference(after, before, std::back_inserter(new_members_));
  std::ranges::set_difference(before, after, std::back_inserter(ended_members_));

  // Nothing says which new element of a reallocated array is which old one.
  auto is_in_array = [](const piece& holder) { return !holder.is_object && !holder.is_node; };
  std::vector<const type_table*> in_new_arrays;
  for (const slot& hole : found_.slots)
    if (hole.kind == slot_kind::hole && !layout_.range().contains(hole.at) &&
        is_in_array(found_.pieces[hole.holder]))
      in_new_arrays.push_back(&hole.hole_type());
  sort_unique(in_new_arrays);
  for (const slot& hole : sent_.slots)
    if (hole.kind == slot_kind::hole && is_in_array(sent_.pieces[hole.holder]) &&
        std::ranges::binary_search(in_new_arrays, &hole.hole_type()) &&
        std::ranges::binary_search(ended_members_, host_only_member{hole.at, &hole.hole_type()}))
      paths.fail(hole.holder, hole.at,
                 "is [[host_only]], and would lose its value, since the kernel reallocated its container. "
                 "Reserve enough room before the launch");
}

/// Calls `use` on each range of the segment's returning pieces that are, or are not, const.
template <class Use>
void write_back::for_each_range(index position, bool is_const, Use use) const {
  const segment& whole = sent_.segments[position];
  const address end = whole.start + (copy_ ? used_[position] : whole.used);
  // Overlapping pieces are written once; but those with holes leave out what those without do not.
  address done[] = {whole.start, whole.start};
  for (const auto& part : sent_.pieces_of(whole)) {
    const piece& returning = sent_.pieces[part.piece];
    if (!layout_.piece_returns(part.piece) || (copy_ && is_released_[part.piece]) ||
        returning.is_const != is_const || returning.owner == ownership::stand_in)
      continue;
    address& written_end = done[returning.has_holes() ? 1 : 0];
    const address_range range{std::max(returning.start + returning.cookie(), written_end),
                              std::min(returning.end(), end)};
    if (range.begin < range.end)
      use(range, returning);
    written_end = std::max(written_end, range.end);
  }
}

std::byte* write_back::baseline_at(index position, address location) const noexcept {
  const segment& whole = sent_.segments[position];
  if (baseline_ == nullptr || whole.has_slots || !layout_.route(position).uploads)
    return nullptr;
  // A container that has grown into its capacity has new elements, which were not sent.
  if (copy_ && used_[position] != whole.used)
    return nullptr;
  return baseline_ + (layout_.offset(position) - layout_.returned().begin) + (location - whole.start);
}

/// If the kernel has changed just one object of the size of an atomic counter, writes it in one step with the
/// test that no other thread has. Returns false if one has. Of several, the first could not be taken back.
bool write_back::commit_lone_counter() const {
  index counter = none;
  for (const index i : layout_.staged_returning()) {
    const segment& whole = sent_.segments[i];
    const std::byte* sent = baseline_at(i, whole.start);
    const bool is_object = sent_.pieces[sent_.pieces_of(whole).front().piece].is_object;
    if (sent == nullptr || !is_object || (whole.used != 4 && whole.used != 8) ||
        whole.start % whole.used != 0 || std::memcmp(sent, staging_ + layout_.offset(i), whole.used) == 0)
      continue;
    if (std::exchange(counter, i) != none)
      return true;
  }
  if (counter == none || copy_)
    return true;
  const segment& whole = sent_.segments[counter];
  std::byte* sent = baseline_at(counter, whole.start);
  const std::byte* left = staging_ + layout_.offset(counter);
  const auto exchange = [&]<class Word>(Word expected) {
    return std::atomic_ref(*reinterpret_cast<Word*>(pointer_to(whole.start)))
        .compare_exchange_strong(expected, load<Word>(left));
  };
  const bool is_written =
      whole.used == 4 ? exchange(load<std::uint32_t>(sent)) : exchange(load<std::uint64_t>(sent));
  std::memcpy(sent, left, whole.used); // Nothing is left for `commit`.
  return is_written;
}

void write_back::merge_from(std::byte* baseline, std::string_view subject) {
  baseline_ = baseline;
  bool has_conflict = false;
  for (const index i : layout_.staged_returning()) {
    const segment& whole = sent_.segments[i];
    const std::byte* sent = baseline_at(i, whole.start);
    if (sent == nullptr)
      continue;
    for_each_range(i, false, [&](address_range range, const piece&) {
      const std::byte* now = pointer_to(whole.start);
      const std::byte* left = staging_ + layout_.offset(i);
      const std::size_t begin = range.begin - whole.start;
      if (std::memcmp(now + begin, sent + begin, range.end - range.begin) == 0)
        return;
      for (std::size_t k = begin; k < range.end - whole.start; ++k)
        has_conflict = has_conflict || (now[k] != sent[k] && left[k] != sent[k]);
    });
  }
  if (has_conflict || !commit_lone_counter())
    throw marshal_error(std::string(subject) +
                        ": another thread changed an object while the kernel changed its copy");
}

void write_back::commit(stream_state& stream) {
  for (const index i : layout_.unstaged())
    for_each_range(i, false, [&](address_range range, const piece&) {
      download(stream, pointer_to(range.begin),
               pointer_to(layout_.device_address(i) + (range.begin - sent_.segments[i].start)),
               range.end - range.begin);
    });
  for (const host_only_member& ended : ended_members_)
    if (ended.type->run_destroy != nullptr)
      ended.type->run_destroy(pointer_to(ended.at));
  share_work(layout_.staged_returning(), layout_.returned().size(), [&](index i) {
    if (copy_ || !sent_.segments[i].has_slots)
      write_segment(i);
  });
  if (!copy_)
    return;

  copy_->commit();
  for (const host_allocation& storage : released_)
    storage.free();
  for (const host_only_member& added : new_members_)
    if (added.type->run_construct != nullptr)
      added.type->run_construct(pointer_to(added.at));
  // Releases run the user's destructors, so they come last, when every object and count is in order.
  for (const count_change& change : count_changes_)
    libstdcxx::retain(change.block, change.uses, change.weaks);
  for (const count_change& change : count_changes_)
    libstdcxx::release(change.block, -change.uses, -change.weaks);
}

void write_back::write_segment(index position) const noexcept {
  for (const bool is_const : {false, true})
    if (!is_const || layout_.route(position).compares)
      for_each_range(position, is_const, [&](address_range range, const piece& part) {
        // A host-only member that was also passed by itself does come back.
        if (part.has_holes())
          write_around_holes(position, range, is_const);
        else
          write_range(position, range, is_const);
      });
}

void write_back::write_around_holes(index position, address_range range, bool compares) const noexcept {
  for (auto hole = std::ranges::lower_bound(kept_members_, range.begin, {}, &host_only_member::at);
       hole != kept_members_.end() && hole->at < range.end; ++hole) {
    write_range(position, {range.begin, hole->at}, compares);
    range.begin = std::max(range.begin, hole->at + hole->type->size);
  }
  write_range(position, range, compares);
}

void write_back::write_range(index position, address_range range, bool compares) const noexcept {
  if (range.begin >= range.end)
    return;
  const std::byte* from =
      staging_ + layout_.offset(position) + (range.begin - sent_.segments[position].start);
  std::byte* to = pointer_to(range.begin);
  const std::size_t size = range.end - range.begin;
  if (const std::byte* sent = baseline_at(position, range.begin))
    write_changes(to, from, sent, size);
  else if (compares) // Const data may lie in read-only pages, and other threads may be reading it.
    write_changes(to, from, to, size);
  else
    std::memcpy(to, from, size);
}

} // namespace kernelc::detail
