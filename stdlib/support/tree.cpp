// The red-black tree under std::map and std::set. Its header node is red, has the root as its parent, and the
// first and last nodes as its children. Each mirrored pair of cases is written once, for a `side`.

#include <map>
#include <utility>

namespace {

using node = std::_Rb_tree_node_base;
using std::_S_black;
using std::_S_red;

enum class side : bool { left, right };
side operator!(side s) { return s == side::left ? side::right : side::left; }

node*& child(node* parent, side s) { return s == side::left ? parent->_M_left : parent->_M_right; }
side side_of(node* x, node* parent) { return parent->_M_left == x ? side::left : side::right; }
bool is_red(const node* x) { return x != nullptr && x->_M_color == _S_red; }

node* furthest(node* x, side s) {
  while (child(x, s) != nullptr)
    x = child(x, s);
  return x;
}

node* neighbour(node* x, side s) {
  if (child(x, s) != nullptr)
    return furthest(child(x, s), !s);
  node* parent = x->_M_parent;
  while (x == child(parent, s)) {
    x = parent;
    parent = parent->_M_parent;
  }
  // When the root is the last node, the climb goes through the header and back to the root.
  return child(x, s) == parent ? x : parent;
}

/// Hangs `fresh`, which may be null, where `old` hangs.
void replace(node* old, node* fresh, node& header) {
  node* parent = old->_M_parent;
  (parent == &header ? header._M_parent : child(parent, side_of(old, parent))) = fresh;
  if (fresh != nullptr)
    fresh->_M_parent = parent;
}

void adopt(node* parent, side s, node* x) {
  child(parent, s) = x;
  if (x != nullptr)
    x->_M_parent = parent;
}

/// Moves `x` down to side `s` of its other child.
void rotate(node* x, side s, node& header) {
  node* rising = child(x, !s);
  adopt(x, !s, child(rising, s));
  replace(x, rising, header);
  adopt(rising, s, x);
}

void repair_red_pair(node* x, node& header) {
  while (x != header._M_parent && is_red(x->_M_parent)) {
    node* parent = x->_M_parent;
    node* grandparent = parent->_M_parent;
    const side s = side_of(parent, grandparent);
    grandparent->_M_color = _S_red;
    if (node* uncle = child(grandparent, !s); is_red(uncle)) {
      parent->_M_color = uncle->_M_color = _S_black;
      x = grandparent;
      continue;
    }
    if (x == child(parent, !s)) {
      rotate(parent, s, header);
      parent = x;
    }
    parent->_M_color = _S_black;
    rotate(grandparent, !s, header);
    break;
  }
  header._M_parent->_M_color = _S_black;
}

/// The paths through `x`, which may be null, are one black node short.
void repair_short_path(node* x, node* parent, node& header) {
  while (x != header._M_parent && !is_red(x)) {
    const side s = side_of(x, parent);
    if (is_red(child(parent, !s))) {
      std::swap(parent->_M_color, child(parent, !s)->_M_color);
      rotate(parent, s, header);
    }
    node* sibling = child(parent, !s);
    if (!is_red(sibling->_M_left) && !is_red(sibling->_M_right)) {
      sibling->_M_color = _S_red;
      x = std::exchange(parent, parent->_M_parent);
      continue;
    }
    if (!is_red(child(sibling, !s))) {
      rotate(sibling, !s, header);
      sibling = child(parent, !s);
    }
    sibling->_M_color = std::exchange(parent->_M_color, _S_black);
    child(sibling, !s)->_M_color = _S_black;
    rotate(parent, s, header);
    return;
  }
  if (x != nullptr)
    x->_M_color = _S_black;
}

} // namespace

namespace std {

node* _Rb_tree_increment(node* x) noexcept { return neighbour(x, side::right); }
const node* _Rb_tree_increment(const node* x) noexcept { return _Rb_tree_increment(const_cast<node*>(x)); }

node* _Rb_tree_decrement(node* x) noexcept {
  const bool is_header = is_red(x) && x->_M_parent->_M_parent == x;
  return is_header ? x->_M_right : neighbour(x, side::left);
}

const node* _Rb_tree_decrement(const node* x) noexcept { return _Rb_tree_decrement(const_cast<node*>(x)); }

[[gnu::noinline]] void _Rb_tree_insert_and_rebalance(const bool on_left, node* x, node* parent,
                                                     node& header) noexcept {
  *x = {_S_red, parent, nullptr, nullptr};
  const side s = on_left ? side::left : side::right;
  if (parent == &header) {
    header._M_parent = header._M_left = header._M_right = x;
  } else {
    child(parent, s) = x;
    if (child(&header, s) == parent)
      child(&header, s) = x;
  }
  repair_red_pair(x, header);
}

[[gnu::noinline]] node* _Rb_tree_rebalance_for_erase(node* const gone, node& header) noexcept {
  for (const side s : {side::left, side::right})
    if (child(&header, s) == gone)
      child(&header, s) = child(gone, !s) != nullptr ? furthest(child(gone, !s), s) : gone->_M_parent;

  // A node with two children gives its place and colour to its successor, whose own place is the one removed.
  node* removed =
      gone->_M_left != nullptr && gone->_M_right != nullptr ? furthest(gone->_M_right, side::left) : gone;
  node* orphan = removed->_M_left != nullptr ? removed->_M_left : removed->_M_right;
  node* parent = removed->_M_parent;
  const bool was_black = !is_red(removed);
  replace(removed, orphan, header);
  if (removed != gone) {
    replace(gone, removed, header);
    adopt(removed, side::left, gone->_M_left);
    adopt(removed, side::right, gone->_M_right);
    removed->_M_color = gone->_M_color;
    if (parent == gone)
      parent = removed;
  }
  if (was_black)
    repair_short_path(orphan, parent, header);
  return gone;
}

unsigned _Rb_tree_black_count(const node* x, const node* root) noexcept {
  unsigned count = 0;
  for (; x != nullptr; x = x == root ? nullptr : x->_M_parent)
    count += is_red(x) ? 0 : 1;
  return count;
}

} // namespace std
