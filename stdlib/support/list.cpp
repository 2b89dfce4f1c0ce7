// The ring of nodes under std::list, of which the list's own header is one.

#include <list>
#include <utility>

namespace std::__detail {
namespace {

void join(_List_node_base* first, _List_node_base* second) {
  first->_M_next = second;
  second->_M_prev = first;
}

/// Puts `header` in the place of the header at `old_place`, whose links were `old`.
void take_over(_List_node_base& header, const _List_node_base& old, const _List_node_base* old_place) {
  const bool is_empty = old._M_next == old_place;
  join(&header, is_empty ? &header : old._M_next);
  join(is_empty ? &header : old._M_prev, &header);
}

} // namespace

void _List_node_base::_M_hook(_List_node_base* const position) noexcept {
  join(position->_M_prev, this);
  join(this, position);
}

void _List_node_base::_M_unhook() noexcept { join(_M_prev, _M_next); }

void _List_node_base::_M_transfer(_List_node_base* const first, _List_node_base* const last) noexcept {
  if (this == last)
    return;
  _List_node_base* final_node = last->_M_prev;
  join(first->_M_prev, last);
  join(_M_prev, first);
  join(final_node, this);
}

void _List_node_base::_M_reverse() noexcept {
  _List_node_base* node = this;
  do {
    std::swap(node->_M_next, node->_M_prev);
    node = node->_M_prev;
  } while (node != this);
}

void _List_node_base::swap(_List_node_base& x, _List_node_base& y) noexcept {
  const _List_node_base old_x = x;
  const _List_node_base old_y = y;
  take_over(x, old_y, &y);
  take_over(y, old_x, &x);
}

} // namespace std::__detail
