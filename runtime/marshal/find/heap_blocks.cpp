// With `--track-memory` the heap knows how long each block is, so a raw pointer can bring the one that it
// points into. That happens after all else has been walked, because a block that a container or a smart
// pointer owns is better described by its owner.
//
// What the rest of a block holds is a *guess*: an array of the pointer's type. But `v.data()` also leads to
// spare capacity, `new T[n]` starts with a count, and `malloc` leaves what was there before. So an element is
// walked only if it `looks_alive`, and one of its raw pointers only if that `may_lead_to_data`. All other
// bytes travel as they are.
#include "marshal/find/send_walker.hpp"

#include "base/tracked_heap.hpp"
#include "device/memory/memory_pool.hpp"
#include "marshal/find/host_memory.hpp"
#include "marshal/find/plausible.hpp"
#include "marshal/libstdcxx.hpp"

#include <utility>

namespace kernelc::detail {
namespace {

// Keys of the visited set, by counts that no array has.
constexpr std::size_t no_count = ~std::size_t{0};
visited_set::key owner_key(address block) { return {block, nullptr, no_count}; }
visited_set::key object_key(address block) { return {block, nullptr, no_count - 1}; }
visited_set::key array_key(address first, const type_table* element, bool is_const) {
  return {first, element, no_count, is_const};
}

/// The CPU device's memory comes from the heap too.
heap_block find_program_block(address pointer) {
  const heap_block block = tracked_heap->find(pointer);
  const bool may_be_device_memory = block && block.start % allocation_alignment == 0;
  const auto known =
      may_be_device_memory ? memory_pool::instance().describe(pointer_to(block.start)) : std::nullopt;
  return known && known->kind == memory_kind::device ? heap_block{} : block;
}

/// A pointer to `void`, or to a class that is not defined, brings bytes.
bool cannot_travel(const type_table* pointee) {
  return pointee != nullptr && pointee->kind == format::type_kind::refused && pointee->size != 0;
}

/// `make_shared` puts its counts before the object, and other threads may be changing them.
address_range without_control_block(const heap_block& block, address pointer) {
  const address object = block.start + sizeof(libstdcxx::control_block);
  const bool has_one =
      pointer >= object && block.size < chunk_size &&
      class_of_vtable(load<address>(pointer_to(block.start))).starts_with("St23_Sp_counted_ptr_inplace");
  return {has_one ? object : block.start, block.end()};
}

} // namespace

/// Records the blocks that the pieces from `first` on own, or in which they are objects with pointers.
void send_walker::note_described_blocks(index first) {
  for (index i = first; i < graph_.pieces.size(); ++i) {
    const piece& part = graph_.pieces[i];
    const bool owns = part.is_allocation() || part.owner == ownership::stand_in;
    if (!owns && (!part.has_slots() || part.is_guessed || part.parent == none || is_on_stack(part.start)))
      continue;
    if (const heap_block block = tracked_heap->find(part.start))
      visited_[owns ? owner_key(block.start) : object_key(block.start)] = i;
  }
}

bool send_walker::is_described(const heap_block& block, const raw_pointer& raw) {
  if (visited_[owner_key(block.start)] != none)
    return true;
  // It points to a member of an object that travels.
  const index object = visited_[object_key(block.start)];
  return object != none && graph_.pieces[object].element != raw.pointee &&
         graph_.slots[raw.slot].value - graph_.pieces[object].start < graph_.pieces[object].size;
}

void send_walker::bring_heap_blocks() {
  index noted = 0;
  // The rows of a C matrix all point into one block.
  struct {
    heap_block block;
    const type_table* element = nullptr;
    bool can_write = false;
    index piece = none;
  } last;
  for (std::size_t next = 0; next < graph_.raw_pointers.size(); ++next) {
    const raw_pointer raw = graph_.raw_pointers[next];
    const slot pointer = graph_.slots[raw.slot];
    const auto link_to = [&](index target) {
      graph_.slots[raw.slot].kind = slot_kind::link;
      graph_.slots[raw.slot].target = target;
    };
    if (pointer.kind == slot_kind::loose && pointer.leads_to_data && raw.pointee == last.element &&
        pointer.can_write == last.can_write && pointer.value - last.block.start < last.block.size) {
      link_to(last.piece);
      continue;
    }
    const heap_block block =
        pointer.kind == slot_kind::loose ? find_program_block(pointer.value) : heap_block{};
    if (!block || cannot_travel(raw.pointee))
      continue;
    note_described_blocks(std::exchange(noted, static_cast<index>(graph_.pieces.size())));
    if (is_described(block, raw))
      continue;
    current_ = pointer.holder;
    const index target = add_guessed_array(without_control_block(block, pointer.value), raw.pointee,
                                           pointer.value, {pointer.at, nullptr, !pointer.can_write});
    link_to(target);
    last = {block, raw.pointee, pointer.can_write, target};
    run();
  }
}

/// Adds all of `block`, as the array of which `pointer` points to an element. Returns one of its pieces.
index send_walker::add_guessed_array(address_range block, const type_table* element, address pointer,
                                     place from) {
  piece whole = array_at(block.begin, nullptr, block.end - block.begin, from);
  whole.is_const = from.is_const;
  whole.is_guessed = true;
  if (element == nullptr || element->size == 0)
    return add(whole);
  if (element->is_dynamic && pointer + sizeof(address) <= block.end &&
      is_vtable(load<address>(pointer_to(pointer)))) {
    const vtable_match match = find_vtable(load<address>(pointer_to(pointer)), from.at);
    element = match.type;
    pointer += offset_to_top(match.on_host);
  }
  const address first = block.begin + (pointer - block.begin) % element->size;
  const std::size_t count = (block.end - first) / element->size;
  whole.align = static_cast<std::uint32_t>(element->align);
  if (element->is_flat) {
    whole.element = element; // For its `mutable` members.
    whole.count = count;
    return add(whole);
  }

  if (const index known = visited_[array_key(first, element, from.is_const)]; known != none)
    return known;
  index result = none;
  for (std::size_t begin = 0, end = 0; begin < count; begin = end + 1) {
    for (end = begin; end < count && looks_alive(*element, first + end * element->size);)
      ++end;
    graph_.has_skipped_bytes = graph_.has_skipped_bytes || end != count;
    piece alive = array_at(first + begin * element->size, element, end - begin, from);
    alive.is_const = from.is_const;
    alive.is_guessed = true;
    const index added = alive.count != 0 ? add(alive) : none;
    result = alive.size == whole.size ? added : result;
  }
  if (result == none)
    result = add(whole);
  return visited_[array_key(first, element, from.is_const)] = result;
}

/// `make_shared` puts an array and its control block in one heap block.
index send_walker::add_shared_array(const type_table& type, place object) {
  const auto [value, control] = load<libstdcxx::shared_pointer>(object.bytes);
  const heap_block block = tracked_heap != nullptr ? tracked_heap->find(value) : heap_block{};
  if (!block)
    fail(object.at, "cannot travel: only the heap of --track-memory knows how long its array is. Use a "
                    "std::vector, or link with that option and allocate the array there");
  address_range array{block.start, block.end()};
  if (array.contains(control))
    array = control >= value ? address_range{array.begin, control} : address_range{value, array.end};
  return add_guessed_array(array, type.held, value, {object.at, nullptr, type.element_is_const});
}

} // namespace kernelc::detail
