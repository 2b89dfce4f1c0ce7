// The walk through libstdc++'s containers. A container's storage is const if the container is.
#include "marshal/find/walker.hpp"
#include "marshal/libstdcxx.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace kernelc::detail {
namespace {

namespace layout = libstdcxx;

constexpr const char* corrupt = "is a container whose links are corrupt";

ownership ownership_of(const type_table& container) {
  return container.allocator == format::allocator_kind::pinned ? ownership::pinned : ownership::operator_new;
}

} // namespace

/// Nodes are not checked one by one, so their container is.
bool walker::is_first_visit(const type_table& type, place object) {
  return std::exchange(visited_[{object.at, &type, 0, object.is_const}], current_) == none;
}

/// An allocation of `size` bytes that starts with `count` elements.
index walker::add_storage(const type_table& type, place object, const type_table* element, address start,
                          std::size_t count, std::size_t size) {
  piece found = array_at(start, element, count, object);
  found.size = size;
  found.owner = ownership_of(type);
  found.is_const = object.is_const;
  found.is_index = type.kind == format::type_kind::hashtable || type.kind == format::type_kind::deque;
  return add(found);
}

index walker::add_node(const type_table& type, place object, address node) {
  piece found = array_at(node, type.held, 1, object);
  found.size = found.used = type.node_size;
  found.first = static_cast<std::uint32_t>(type.node_offset);
  found.align = std::max<std::uint32_t>(found.align, alignof(address));
  found.owner = ownership_of(type);
  found.is_const = object.is_const;
  found.is_node = true;
  return add(found);
}

void walker::link_from(index holder, address at, address value, index target) {
  add_slot(at, value, slot_kind::link, target).holder = holder;
}

void walker::visit_vector(const type_table& type, place object) {
  const auto vector = load<layout::vector>(object.bytes);
  if (vector.begin == 0)
    return;
  const index storage = add_storage(type, object, type.held, vector.begin,
                                    (vector.end - vector.begin) / std::max<std::size_t>(type.held->size, 1),
                                    vector.end_of_storage - vector.begin);
  // Only on the host are all three known to point into the storage.
  if (view_ == nullptr) {
    add_slot(object.at, vector.begin, slot_kind::link, storage).words = sizeof vector / sizeof(address);
    return;
  }
  link(object.at + offsetof(layout::vector, begin), vector.begin, storage);
  link(object.at + offsetof(layout::vector, end), vector.end, storage);
  link(object.at + offsetof(layout::vector, end_of_storage), vector.end_of_storage, storage);
}

void walker::visit_bit_vector(const type_table& type, place object) {
  const auto vector = load<layout::bit_vector>(object.bytes);
  if (vector.begin == 0)
    return;
  const std::size_t size = vector.end_of_storage - vector.begin;
  const index storage = add_storage(type, object, nullptr, vector.begin, size, size);
  link(object.at + offsetof(layout::bit_vector, begin), vector.begin, storage);
  link(object.at + offsetof(layout::bit_vector, end), vector.end, storage);
  link(object.at + offsetof(layout::bit_vector, end_of_storage), vector.end_of_storage, storage);
}

void walker::visit_string(const type_table& type, place object) {
  const auto string = load<layout::string>(object.bytes);
  const bool is_short = string.data == object.at + offsetof(layout::string, capacity);
  link(object.at, string.data,
       is_short ? current_
                : add_storage(type, object, type.held, string.data, string.length + 1,
                              (string.capacity + 1) * type.held->size));
}

void walker::visit_valarray(const type_table& type, place object) {
  const auto array = load<layout::counted_pointer>(object.bytes);
  if (array.data != 0)
    link(object.at + offsetof(layout::counted_pointer, data), array.data,
         add_storage(type, object, type.held, array.data, array.length, array.length * type.held->size));
}

void walker::visit_deque(const type_table& type, place object) {
  const auto deque = load<layout::deque>(object.bytes);
  if (deque.map == 0 || !is_first_visit(type, object))
    return;
  const std::size_t map_size = deque.map_size * sizeof(address);
  if (deque.start.node < deque.map || deque.start.node > deque.finish.node ||
      deque.finish.node >= deque.map + map_size)
    fail(object.at, corrupt);
  const index map = add_storage(type, object, nullptr, deque.map, map_size, map_size);
  link(object.at + offsetof(layout::deque, map), deque.map, map);

  const std::size_t chunk_size = deque.start.last - deque.start.first;
  index first_chunk = none;
  index last_chunk = none;
  for (address node = deque.start.node; node <= deque.finish.node; node += sizeof(address)) {
    const auto chunk = load<address>(read(node, sizeof(address), object.at));
    const address begin = node == deque.start.node ? deque.start.current : chunk;
    const address end = node == deque.finish.node ? deque.finish.current : chunk + chunk_size;
    piece found = array_at(chunk, type.held, (end - begin) / type.held->size, object);
    found.size = found.used = chunk_size;
    found.first = static_cast<std::uint32_t>(begin - chunk);
    found.owner = ownership_of(type);
    found.is_const = object.is_const;
    last_chunk = add(found);
    first_chunk = first_chunk == none ? last_chunk : first_chunk;
    link_from(map, node, chunk, last_chunk);
  }

  auto link_iterator = [&](address at, const layout::deque_iterator& iterator, index chunk) {
    link(at + offsetof(layout::deque_iterator, current), iterator.current, chunk);
    link(at + offsetof(layout::deque_iterator, first), iterator.first, chunk);
    link(at + offsetof(layout::deque_iterator, last), iterator.last, chunk);
    link(at + offsetof(layout::deque_iterator, node), iterator.node, map);
  };
  link_iterator(object.at + offsetof(layout::deque, start), deque.start, first_chunk);
  link_iterator(object.at + offsetof(layout::deque, finish), deque.finish, last_chunk);
}

void walker::visit_list(const type_table& type, place object) {
  if (!is_first_visit(type, object))
    return;
  const auto list = load<layout::list>(object.bytes);
  address previous = object.at;
  index previous_piece = current_;
  auto link_pair = [&](address node, index node_piece) {
    link_from(previous_piece, previous + offsetof(layout::list_node, next), node, node_piece);
    link_from(node_piece, node + offsetof(layout::list_node, previous), previous, previous_piece);
    previous = node;
    previous_piece = node_piece;
  };
  address node = list.header.next;
  for (std::size_t left = list.length; left != 0 && node != object.at; --left) {
    link_pair(node, add_node(type, object, node));
    node = load<layout::list_node>(read(node, sizeof(layout::list_node), object.at)).next;
  }
  if (node != object.at)
    fail(object.at, corrupt);
  link_pair(object.at, current_);
}

/// The singly linked nodes that follow `head`.
void walker::visit_chain(const type_table& type, place object, place head) {
  address previous = head.at;
  index previous_piece = current_;
  // Threads that raced may have left a cycle, which brings the walk back to a node that it marked.
  address mark = 0;
  std::size_t length = 0;
  for (address node = load<layout::forward_node>(head.bytes).next; node != 0;
       node = load<layout::forward_node>(read(node, sizeof(layout::forward_node), object.at)).next) {
    if (node == mark)
      fail(object.at, corrupt);
    if (std::has_single_bit(++length))
      mark = node;
    const index node_piece = add_node(type, object, node);
    link_from(previous_piece, previous, node, node_piece);
    previous = node;
    previous_piece = node_piece;
  }
}

void walker::visit_tree(const type_table& type, place object) {
  if (!is_first_visit(type, object))
    return;
  const auto tree = load<layout::tree>(object.bytes);
  const auto first = static_cast<index>(graph_.pieces.size());
  auto add_child = [&](index parent_piece, address parent, std::size_t offset, address child) {
    if (child == 0)
      return;
    if (graph_.pieces.size() - first >= tree.length)
      fail(object.at, corrupt);
    const index child_piece = add_node(type, object, child);
    link_from(parent_piece, parent + offset, child, child_piece);
    link_from(child_piece, child + offsetof(layout::tree_node, parent), parent, parent_piece);
  };

  index leftmost = current_;
  index rightmost = current_;
  add_child(current_, object.at, offsetof(layout::tree_node, parent), tree.header.parent);
  for (index i = first; i < graph_.pieces.size(); ++i) {
    const address node = graph_.pieces[i].start;
    const auto links = load<layout::tree_node>(read(node, sizeof(layout::tree_node), object.at));
    leftmost = node == tree.header.left ? i : leftmost;
    rightmost = node == tree.header.right ? i : rightmost;
    add_child(i, node, offsetof(layout::tree_node, left), links.left);
    add_child(i, node, offsetof(layout::tree_node, right), links.right);
  }
  if (graph_.pieces.size() - first != tree.length)
    fail(object.at, corrupt);
  link(object.at + offsetof(layout::tree_node, left), tree.header.left, leftmost);
  link(object.at + offsetof(layout::tree_node, right), tree.header.right, rightmost);
}

void walker::visit_hashtable(const type_table& type, place object) {
  if (!is_first_visit(type, object))
    return;
  const auto table = load<layout::hashtable>(object.bytes);
  const std::size_t size = table.bucket_count * sizeof(address);
  const index buckets = table.buckets == object.at + offsetof(layout::hashtable, single_bucket)
                            ? current_
                            : add_storage(type, object, nullptr, table.buckets, size, size);
  link(object.at + offsetof(layout::hashtable, buckets), table.buckets, buckets);
  visit_chain(type, object, object + offsetof(layout::hashtable, before_first));

  // Which node a bucket points to is found by address, once the pieces are sorted.
  const std::byte* entries = read(table.buckets, size, object.at);
  for (std::size_t offset = 0; offset < size; offset += sizeof(address))
    if (const auto node = load<address>(entries + offset))
      add_slot(table.buckets + offset, node, slot_kind::loose).holder = buckets;
}

} // namespace kernelc::detail
