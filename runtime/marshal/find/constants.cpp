// A raw pointer to a constant of the program brings that constant. How long it is, is known in one of three
// ways:
//
//   - kernelc lists the constants of each file that it compiles, with their sizes;
//   - a string literal lies between two nulls;
//   - of any other read-only data, all that the loader mapped with it travels.
//
// The pointer's own slot stays loose. It may be the end of one constant and the start of the next, and
// merging then keeps the two together.
#include "marshal/find/send_walker.hpp"

#include "base/sanitizers.hpp"

#include <algorithm>

namespace kernelc::detail {

void send_walker::bring_constant(const type_table* element, place pointer, address value) {
  if (loaded_.empty())
    loaded_ = find_loaded_segments();
  const auto after = std::ranges::upper_bound(loaded_, value, {},
                                              [](const loaded_segment& part) { return part.range.begin; });
  if (after == loaded_.begin() || value > after[-1].range.end)
    return;
  // No array has this count.
  if (std::exchange(visited_[{value, element, largest_piece, true}], 0) != none)
    return;

  const auto add_constant = [&](piece found) {
    found.is_const = true;
    add(found);
  };
  const auto add_bytes = [&](address_range range) {
    piece found = array_at(range.begin, nullptr, range.end - range.begin, pointer);
    found.align = element != nullptr ? static_cast<std::uint32_t>(element->align) : 1;
    found.is_guessed = true; // So that it keeps its alignment.
    add_constant(found);
  };
  const bool has_slots = element != nullptr && !element->is_flat &&
                         (element->kind != format::type_kind::refused || element->is_union());
  const std::optional<program_constant> known = find_constant(value);
  const bool is_inside = known && value - known->start < known->extent.size;
  if (known && !has_slots)
    add_bytes({known->start, known->start + known->extent.size});
  else if (known && !element->is_dynamic && known->extent.element_size == element->size)
    add_constant(array_at(known->start, element, known->extent.size / element->size, pointer));
  else if (is_inside)
    add_constant(object_at(value, *element, pointer));

  if (is_inside || has_slots || !after[-1].is_constant_data || value == after[-1].range.end)
    return;
  if (element != nullptr && element->is_character)
    add_bytes(find_text_around(value, element->size, after[-1].range));
  else if (!known && !has_address_sanitizer())
    add_bytes(after[-1].range);
}

} // namespace kernelc::detail
