#include "marshal/find/plausible.hpp"

#include "base/tracked_heap.hpp"
#include "device/memory/allocation.hpp"
#include "marshal/find/host_memory.hpp"
#include "marshal/libstdcxx.hpp"
#include "marshal/path.hpp"

#include <link.h>
#include <sys/mman.h>

#include <algorithm>

namespace kernelc::detail {
namespace {

using format::type_kind;
namespace layout = libstdcxx;

constexpr std::size_t page_size = 4096;
/// Linux maps nothing outside of this, unless it is asked to.
constexpr address_range mappable{page_size, address{1} << 47};

enum class loaded_in { nothing, program, library };

/// Which part of the process has these bytes among its code, constants and variables.
loaded_in find_loaded(address start, std::size_t size) {
  struct search {
    address_range wanted;
    loaded_in next = loaded_in::program;
  } state{{start, start + size}};
  const auto look_at = [](dl_phdr_info* object, std::size_t, void* context) {
    auto& [wanted, next] = *static_cast<search*>(context);
    for (const ElfW(Phdr) & part : std::span(object->dlpi_phdr, object->dlpi_phnum))
      if (const address begin = object->dlpi_addr + part.p_vaddr;
          part.p_type == PT_LOAD && begin <= wanted.begin && wanted.end <= begin + part.p_memsz)
        return static_cast<int>(next);
    next = loaded_in::library;
    return 0;
  };
  return mappable.contains(start) ? static_cast<loaded_in>(dl_iterate_phdr(look_at, &state))
                                  : loaded_in::nothing;
}

bool is_loaded(address start, std::size_t size) { return find_loaded(start, size) != loaded_in::nothing; }

bool is_mapped(address location) {
  unsigned char is_resident = 0;
  return mincore(pointer_to(location - location % page_size), 1, &is_resident) == 0;
}

/// Whether a live allocation has `count` elements at `start`.
bool is_allocated(address start, std::size_t count, std::size_t element_size = 1) {
  address end = 0;
  if (const heap_block block = tracked_heap->find(start))
    end = block.end();
  else if (const pointer_info memory =
               mappable.contains(start) ? classify(pointer_to(start)) : pointer_info{};
           memory.kind != memory_kind::host && !memory.is_freed)
    end = address_of(memory.base) + memory.size;
  return end != 0 && count <= (end - start) / std::max<std::size_t>(element_size, 1);
}

bool is_storage(address begin, address end, address end_of_storage) {
  return begin <= end && end <= end_of_storage &&
         (begin == 0 ? end_of_storage == 0 : is_allocated(begin, end_of_storage - begin));
}

bool is_view(address start, std::size_t count, std::size_t element_size) {
  return count == 0 || (tracked_heap->find(start) ? is_allocated(start, count, element_size)
                                                  : count < mappable.end && may_lead_to_data(start));
}

bool is_string(const type_table& type, address object) {
  const auto text = load<layout::string>(pointer_to(object));
  if (text.data == object + offsetof(layout::string, capacity))
    return text.length < (sizeof text - offsetof(layout::string, capacity)) / type.held->size;
  return text.length <= text.capacity && is_allocated(text.data, text.capacity, type.held->size);
}

bool is_container(const type_table& type, address object) {
  const std::byte* bytes = pointer_to(object);
  const auto is_node_or = [&](address node, address end) {
    return node == end || is_allocated(node, type.node_size);
  };
  switch (type.kind) {
  case type_kind::vector: {
    const auto vector = load<layout::vector>(bytes);
    return is_storage(vector.begin, vector.end, vector.end_of_storage);
  }
  case type_kind::bit_vector: {
    const auto vector = load<layout::bit_vector>(bytes);
    return is_storage(vector.begin, vector.end, vector.end_of_storage);
  }
  case type_kind::string:
    return is_string(type, object);
  case type_kind::valarray: {
    const auto array = load<layout::counted_pointer>(bytes);
    return array.data == 0 || is_allocated(array.data, array.length, type.held->size);
  }
  case type_kind::deque: {
    const auto deque = load<layout::deque>(bytes);
    return deque.map == 0 ||
           (is_allocated(deque.map, deque.map_size, sizeof(address)) && is_allocated(deque.start.first, 1));
  }
  case type_kind::list:
    return is_node_or(load<layout::list>(bytes).header.next, object);
  case type_kind::forward_list:
    return is_node_or(load<layout::forward_node>(bytes).next, 0);
  case type_kind::tree: {
    const auto tree = load<layout::tree>(bytes);
    return is_node_or(tree.header.parent, 0) && is_node_or(tree.header.left, object) &&
           (tree.length == 0) == (tree.header.parent == 0);
  }
  case type_kind::hashtable: {
    const auto table = load<layout::hashtable>(bytes);
    return is_node_or(table.before_first.next, 0) &&
           (table.buckets == object + offsetof(layout::hashtable, single_bucket)
                ? table.bucket_count == 1
                : is_allocated(table.buckets, table.bucket_count, sizeof(address)));
  }
  default:
    return true;
  }
}

} // namespace

bool may_lead_to_data(address value) {
  if (!mappable.contains(value))
    return false;
  if (tracked_heap->find(value) || is_on_stack(value))
    return true;
  // The C library leaves pointers to its own variables in freed memory.
  if (const loaded_in home = find_loaded(value, 0); home != loaded_in::nothing)
    return home == loaded_in::program && class_of_vtable(value).empty();
  return classify(pointer_to(value)).kind != memory_kind::host ||
         (is_mapped(value) && !tracked_heap->has_been_near(value));
}

bool is_vtable(address value) {
  // Before it lie the offset to the complete object, and the class's `type_info`, whose second word is its
  // name.
  constexpr std::size_t word = sizeof(address);
  constexpr std::intptr_t largest_offset = std::intptr_t{1} << 32;
  if (!is_loaded(value - 2 * word, 2 * word))
    return false;
  const auto offset = load<std::intptr_t>(pointer_to(value - 2 * word));
  const auto type = load<address>(pointer_to(value - word));
  return -largest_offset < offset && offset <= 0 &&
         (type == 0 || (is_loaded(type, 2 * word) && is_loaded(load<address>(pointer_to(type + word)), 1)));
}

std::string_view class_of_vtable(address value) {
  const address type = is_vtable(value) ? load<address>(pointer_to(value - sizeof(address))) : 0;
  return type != 0 ? load<const char*>(pointer_to(type + sizeof(address))) : "";
}

bool looks_alive(const type_table& type, address object) {
  if (type.is_flat)
    return true;
  const std::byte* bytes = pointer_to(object);
  const auto has_live = [&](const member& part) {
    return part.type == nullptr || looks_alive(*part.type, object + part.field->offset);
  };
  switch (type.kind) {
  case type_kind::record:
    return std::ranges::all_of(type.members, has_live);
  case type_kind::array:
    for (std::size_t i = 0; i < type.count; ++i)
      if (!looks_alive(*type.held, object + i * type.held->size))
        return false;
    return true;
  case type_kind::choice: {
    const member* held = held_alternative(type, bytes);
    return held == nullptr || has_live(*held);
  }
  case type_kind::vtable:
    return is_vtable(load<address>(bytes));
  case type_kind::function:
    return load<address>(bytes) == 0 || is_loaded(load<address>(bytes), 1);
  case type_kind::reference:
    return is_view(load<address>(bytes), 1, type.held->size);
  case type_kind::span:
    return is_view(load<address>(bytes),
                   type.size == sizeof(address) ? type.count : load<layout::span>(bytes).length,
                   type.held->size);
  case type_kind::string_view: {
    const auto text = load<layout::counted_pointer>(bytes);
    return is_view(text.data, text.length, type.held->size);
  }
  case type_kind::unique:
    return load<address>(bytes) == 0 || is_allocated(load<address>(bytes), type.held->size);
  case type_kind::shared:
  case type_kind::weak: {
    const address control = load<layout::shared_pointer>(bytes).control;
    return control == 0 || is_allocated(control, sizeof(layout::control_block));
  }
  case type_kind::buffer:
  case type_kind::resident:
    return load<address>(bytes) == 0 || is_allocated(load<address>(bytes), 0);
  default:
    return is_container(type, object);
  }
}

} // namespace kernelc::detail
