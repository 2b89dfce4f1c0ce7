// All that the runtime knows of libstdc++'s private layouts. They are part of its ABI; the assertions hold
// them against the headers that the runtime is built with.
#pragma once

#include "marshal/schema.hpp"

#include <cstddef>
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <valarray>
#include <vector>

#if !defined(__GLIBCXX__) || !_GLIBCXX_USE_CXX11_ABI || defined(_GLIBCXX_DEBUG)
#error "kernelc's runtime needs libstdc++ with its C++11 ABI, outside debug mode"
#endif

namespace kernelc::detail::libstdcxx {

struct span {
  address data;
  std::size_t length;
};
static_assert(sizeof(span) == sizeof(std::span<int>));

/// Both std::string_view and std::valarray.
struct counted_pointer {
  std::size_t length;
  address data;
};
static_assert(sizeof(counted_pointer) == sizeof(std::string_view));
static_assert(sizeof(counted_pointer) == sizeof(std::valarray<int>));

struct vector {
  address begin, end, end_of_storage;
};
static_assert(sizeof(vector) == sizeof(std::vector<int>));

struct bit_vector {
  address begin;
  unsigned begin_bit;
  address end;
  unsigned end_bit;
  address end_of_storage;
};
static_assert(sizeof(bit_vector) == sizeof(std::vector<bool>));
static_assert(offsetof(bit_vector, end) == sizeof(std::_Bit_iterator));

struct string {
  address data; ///< Points at `capacity` in a short string, whose characters lie there.
  std::size_t length;
  std::size_t capacity;
  std::size_t rest_of_short_string;
};
static_assert(sizeof(string) == sizeof(std::string) && sizeof(string) == sizeof(std::u32string));

struct deque_iterator {
  address current, first, last, node;
};
struct deque {
  address map;
  std::size_t map_size;
  deque_iterator start, finish;
};
static_assert(sizeof(deque) == sizeof(std::deque<int>));
static_assert(offsetof(deque_iterator, current) == offsetof(std::deque<int>::iterator, _M_cur));
static_assert(offsetof(deque_iterator, node) == offsetof(std::deque<int>::iterator, _M_node));

struct list_node {
  address next, previous;
};
struct list {
  list_node header;
  std::size_t length;
};
static_assert(sizeof(list) == sizeof(std::list<int>));
static_assert(offsetof(list_node, previous) == offsetof(std::__detail::_List_node_base, _M_prev));

/// Also a node of a hash table, and all of std::forward_list.
struct forward_node {
  address next;
};
static_assert(sizeof(forward_node) == sizeof(std::forward_list<int>));
static_assert(sizeof(forward_node) == sizeof(std::__detail::_Hash_node_base));

/// In a tree's header, `parent` is the root, and the children are the first and last nodes.
struct tree_node {
  int colour;
  address parent, left, right;
};
struct tree {
  tree_node header;
  std::size_t length;
};
static_assert(sizeof(tree) == sizeof(std::_Rb_tree_header));
static_assert(offsetof(tree_node, parent) == offsetof(std::_Rb_tree_node_base, _M_parent));
static_assert(offsetof(tree_node, right) == offsetof(std::_Rb_tree_node_base, _M_right));

struct hashtable {
  address buckets; ///< Each points at the node before its first one.
  std::size_t bucket_count;
  forward_node before_first;
  std::size_t length;
  std::byte rehash_policy[sizeof(std::__detail::_Prime_rehash_policy)];
  address single_bucket;
};
static_assert(sizeof(hashtable) == sizeof(std::unordered_set<int>));

struct shared_pointer {
  address object, control;
};
static_assert(sizeof(shared_pointer) == sizeof(std::shared_ptr<int>));

struct control_block {
  address vtable;
  int uses;
  int weaks; ///< The weak pointers, plus one while `uses` is not zero.
};
using control_base = std::_Sp_counted_base<>;
static_assert(sizeof(control_block) == sizeof(control_base) && sizeof(_Atomic_word) == sizeof(int));

/// Whether a control block counts these shared and weak pointers, and no others.
inline bool has_only(const control_block& block, int shared, int weak) {
  return block.uses == shared && block.weaks == weak + (shared != 0 ? 1 : 0);
}

/// Other threads may be copying their own pointers to the same object.
inline control_block read_counts(address host_block) {
  const auto* block = reinterpret_cast<const control_block*>(pointer_to(host_block));
  return {0, __atomic_load_n(&block->uses, __ATOMIC_RELAXED),
          __atomic_load_n(&block->weaks, __ATOMIC_RELAXED)};
}

inline void retain(address host_block, int uses, int weaks) noexcept {
  auto* block = reinterpret_cast<control_base*>(pointer_to(host_block));
  for (int i = 0; i < uses; ++i)
    block->_M_add_ref_copy();
  for (int i = 0; i < weaks; ++i)
    block->_M_weak_add_ref();
}

inline void release(address host_block, int uses, int weaks) noexcept {
  auto* block = reinterpret_cast<control_base*>(pointer_to(host_block));
  for (int i = 0; i < uses; ++i)
    block->_M_release();
  for (int i = 0; i < weaks; ++i)
    block->_M_weak_release();
}

/// A control block, with one use, that runs `Dispose` when the last use ends.
template <class Dispose>
class disposing_block final : public control_base {
public:
  void _M_dispose() noexcept override { dispose(); }
  void* _M_get_deleter(const std::type_info&) noexcept override { return nullptr; }

  Dispose dispose;
};

} // namespace kernelc::detail::libstdcxx
