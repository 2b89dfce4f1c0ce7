#include "marshal/move/host_objects.hpp"

#include "device/memory/allocation.hpp"

#include <kernelc/memory.hpp>

#include <algorithm>
#include <cstdlib>
#include <new>

namespace kernelc::detail {
namespace {

bool is_over_aligned(std::size_t align) { return align > __STDCPP_DEFAULT_NEW_ALIGNMENT__; }

} // namespace

host_allocation host_allocation::make(std::size_t size, std::size_t align, ownership owner,
                                      const own_allocator* allocator) {
  void* data = nullptr;
  if (owner == ownership::own_allocator) {
    data = allocator->allocate(size);
  } else if (owner == ownership::pinned) {
    data = pinned_allocate(size, align);
  } else if (owner == ownership::malloc) {
    if (posix_memalign(&data, std::max(align, alignof(std::max_align_t)), std::max<std::size_t>(size, 1)) !=
        0)
      throw std::bad_alloc();
  } else if (owner == ownership::array_new) {
    data = is_over_aligned(align) ? ::operator new[](size, std::align_val_t{align}) : ::operator new[](size);
  } else {
    data = is_over_aligned(align) ? ::operator new(size, std::align_val_t{align}) : ::operator new(size);
  }
  return {data, align, owner, allocator, size};
}

void host_allocation::free() const noexcept {
  if (owner == ownership::own_allocator)
    allocator->deallocate(data, size);
  else if (owner == ownership::pinned)
    pinned_free(data);
  else if (owner == ownership::malloc)
    std::free(data);
  // Not `?:`, for which Clang 22 calls both deallocation functions.
  else if (owner == ownership::array_new && is_over_aligned(align))
    ::operator delete[](data, std::align_val_t{align});
  else if (owner == ownership::array_new)
    ::operator delete[](data);
  else if (is_over_aligned(align))
    ::operator delete(data, std::align_val_t{align});
  else
    ::operator delete(data);
}

void host_objects::disposal::operator()() const noexcept {
  if (destroy != nullptr)
    destroy(object);
  storage.free();
}

host_objects::~host_objects() {
  for (const host_allocation& made : allocations_)
    made.free();
}

void host_objects::prepare(const path_finder& paths, const object_graph& sent, const image& layout,
                           std::span<const taken_storage> taken) {
  taken_ = taken;
  paths_ = &paths;
  sent_ = &sent;
  layout_ = &layout;
  convert(nullptr);
}

void host_objects::prepare(const path_finder& paths, std::byte* destination) {
  paths_ = &paths;
  convert(destination);
}

void host_objects::convert(std::byte* root) {
  found_.merge(false);
  const index root_segment = root != nullptr ? found_.piece_segments[0] : none;
  if (root != nullptr && found_.segments[root_segment].size != found_.pieces[0].size)
    paths_->fail(none, 0, "refers to an object that it is itself a part of, so it cannot be copied alone");
  // All that can name a path comes first, while the view still holds device pointers.
  for (slot& pointer : found_.slots)
    if (pointer.kind == slot_kind::loose || pointer.kind == slot_kind::unused)
      resolve(pointer);
  hosts_.resize(found_.segments.size());
  allocations_.reserve(found_.segments.size());
  for (index i = 0; i < found_.segments.size(); ++i)
    if (i == root_segment)
      hosts_[i] = address_of(root);
    else
      allocate(i);
  share_objects();
  if (layout_ == nullptr)
    recount_copied_blocks();

  std::vector<host_only_member> new_members;
  for (const slot& pointer : found_.slots) {
    if (pointer.kind == slot_kind::hole)
      (is_in_image(found_.segment_of(pointer.holder)) ? holes_in_image_ : new_members)
          .push_back({to_host(pointer.holder, pointer.at), &pointer.hole_type()});
    else if (pointer.kind == slot_kind::link || pointer.kind == slot_kind::constant)
      store(view_.read(pointer.at, sizeof(address)),
            pointer.kind == slot_kind::link ? to_host(pointer.target, pointer.value) : pointer.value);
  }
  for (index i = 0; i < found_.segments.size(); ++i) {
    const segment& merged = found_.segments[i];
    if (!is_in_image(merged) &&
        found_.pieces[found_.order[merged.first_piece].piece].owner != ownership::stand_in)
      std::memcpy(pointer_to(hosts_[i]), view_.read(merged.start, merged.used), merged.used);
  }
  sort_unique(holes_in_image_);
  sort_unique(new_members);
  for (const host_only_member& added : new_members)
    if (added.type->run_construct != nullptr)
      added.type->run_construct(pointer_to(added.at));
}

void host_objects::allocate(index position) {
  const segment& merged = found_.segments[position];
  const piece* whole = nullptr;
  std::size_t align = 1;
  for (const auto& part : found_.pieces_of(merged)) {
    const piece& candidate = found_.pieces[part.piece];
    align = std::max<std::size_t>(align, candidate.align);
    if (whole == nullptr || (candidate.is_allocation() && !whole->is_allocation()))
      whole = &candidate;
  }

  if (is_in_image(merged)) {
    const index origin = layout_->segment_at(merged.start);
    if (origin == none || merged.end() - layout_->device_address(origin) > sent_->segments[origin].size)
      paths_->fail(whole->parent, whole->via, "has outgrown its storage");
    hosts_[position] = sent_->segments[origin].start + (merged.start - layout_->device_address(origin));
  } else if (whole->owner == ownership::stand_in) {
    hosts_[position] = address_of(blocks_.emplace_back(std::make_unique<control_block>()).get());
  } else if (whole->is_allocation()) {
    if (whole->start != merged.start || whole->size != merged.size)
      paths_->fail(whole->parent, whole->via, "owns storage that overlaps another object's");
    if (whole->is_self_allocated())
      paths_->fail(whole->parent, whole->via,
                   "was made by the kernel, but its class has its own operator new, which the host cannot "
                   "stand in for. Use std::make_shared, or hold it by value");
    hosts_[position] =
        address_of(allocations_
                       .emplace_back(host_allocation::make(merged.size, whole->align, whole->owner,
                                                           found_.allocator_of(*whole)))
                       .data);
  } else {
    const std::size_t phase = merged.start % align;
    allocations_.push_back(host_allocation::make(phase + merged.size, align, ownership::operator_new));
    hosts_[position] = address_of(allocations_.back().data) + phase;
    unclaimed_.emplace_back(position, allocations_.back());
  }
}

/// A stand-in from a resident has no control block on the host, so it gets one, which counts only the copies.
void host_objects::share_objects() {
  for (const shared_use& use : found_.shared_uses) {
    if (is_in_image(found_.segment_of(use.owner)) || found_.pieces[use.owner].owner != ownership::stand_in)
      continue;
    const address block = hosts_[found_.piece_segments[use.owner]];
    libstdcxx::retain(block, use.is_weak ? 0 : 1, use.is_weak ? 1 : 0);
    if (use.object == none)
      continue;
    const piece& object = found_.pieces[use.object];
    const index holder = found_.piece_segments[use.object];
    auto storage =
        std::ranges::lower_bound(unclaimed_, holder, {}, [](const auto& entry) { return entry.first; });
    disposal& dispose = reinterpret_cast<control_block*>(pointer_to(block))->dispose;
    // An aliasing pointer sees only a part of what its block owns.
    if (dispose.storage.data != nullptr || storage == unclaimed_.end() || storage->first != holder ||
        storage->second.data == nullptr || object.size != found_.segments[holder].size)
      continue;
    const bool knows_whole = object.element->run_destroy != nullptr;
    dispose = {std::exchange(storage->second, {}), (knows_whole ? object.element : use.type)->run_destroy,
               pointer_to(to_host(use.object, knows_whole ? object.start : use.pointer))};
  }
  for (const auto& [position, storage] : unclaimed_)
    if (storage.data != nullptr)
      unowned_.push_back(storage);
}

/// A control block that a kernel made counts the pointers of all residents, but its copy has only these.
void host_objects::recount_copied_blocks() {
  for (const auto& [control, count] : found_.count_shared_uses()) {
    const index position = found_.find_segment(control);
    if (found_.pieces[found_.pieces_of(found_.segments[position]).front().piece].owner == ownership::stand_in)
      continue;
    std::byte* bytes = view_.read(control, sizeof(libstdcxx::control_block));
    auto block = load<libstdcxx::control_block>(bytes);
    if (block.uses != 0 && count.strong == 0)
      weakly_held_.push_back(hosts_[position] + (control - found_.segments[position].start));
    block.uses = block.uses != 0 ? std::max(count.strong, 1) : 0;
    block.weaks = count.weak + (block.uses != 0 ? 1 : 0);
    store(bytes, block);
  }
}

/// Whether it has the value of a stray that went up. One that dangles may happen to lead into the image, and
/// is then known by its place.
bool host_objects::is_stray(const slot& loose) {
  if (sent_ == nullptr || sent_->strays.empty())
    return false;
  if (sent_strays_.empty()) {
    for (const stray& sent : sent_->strays)
      sent_strays_.emplace_back(sent.value, layout_->to_device(sent.holder, sent.at));
    sort_unique(sent_strays_);
  }
  if (layout_->segment_at(loose.value) != none || found_.find_segment(loose.value) != none)
    return std::ranges::binary_search(sent_strays_, std::pair(loose.value, loose.at));
  return std::ranges::binary_search(sent_strays_, loose.value, {}, &std::pair<address, address>::first);
}

void host_objects::resolve(slot& loose) {
  if (is_stray(loose))
    return;
  if (layout_ != nullptr) {
    if (const index origin = layout_->segment_at(loose.value); origin != none) {
      loose.kind = slot_kind::constant;
      // A view follows storage into a resident. The end of such storage may be the start of something else.
      const taken_storage* taken = find_taken(taken_, loose.value);
      if (taken != nullptr && layout_->segment_at(taken->start) == origin &&
          found_.find_segment(loose.value) == none)
        loose.value = taken->to_new(loose.value);
      else
        loose.value = sent_->segments[origin].start + (loose.value - layout_->device_address(origin));
      return;
    }
  }
  if (found_.link_if_inside(loose) || loose.kind == slot_kind::unused ||
      is_lasting_device_memory(loose.value))
    return;
  if (found_.pieces[loose.holder].is_guessed && classify(pointer_to(loose.value)).kind == memory_kind::host)
    return; // Such bytes went up as they were, too.
  paths_->fail(
      loose.holder, loose.at,
      "points to device memory that does not come back, since no argument owns it. Keep what a kernel "
      "makes in a container, a std::string or a smart pointer");
}

bool host_objects::is_lasting_device_memory(address value) {
  if (sent_ != nullptr && sent_device_pointers_.empty()) {
    for (const slot& pointer : sent_->slots)
      if (pointer.kind == slot_kind::device)
        sent_device_pointers_.push_back(pointer.value);
    sent_device_pointers_.push_back(0);
    sort_unique(sent_device_pointers_);
  }
  if (std::ranges::binary_search(sent_device_pointers_, value))
    return true;
  const pointer_info memory = classify(pointer_to(value));
  if (memory.kind != memory_kind::device || memory.is_freed)
    return false;
  if (sent_ == nullptr || memory.tag != nullptr)
    return true;
  // Of kernelc's own memory, only the image and the heap end with the launch, and the view has both.
  if (share_allocation(pointer_to(value)))
    return !view_.holds(value, 0);
  // The driver also calls a module's constants device memory.
  auto first = std::ranges::lower_bound(sent_device_pointers_, address_of(memory.base));
  return first != sent_device_pointers_.end() && *first <= address_of(memory.base) + memory.size;
}

void host_objects::commit() noexcept {
  allocations_.clear();
  // Each block was made with one use of its own, so an object with only weak pointers ends here.
  for (std::unique_ptr<control_block>& block : blocks_)
    libstdcxx::release(address_of(block.release()), 1, 0);
  for (const address block : weakly_held_)
    libstdcxx::release(block, 1, 0);
}

} // namespace kernelc::detail
