#include "marshal/path.hpp"

#include "marshal/libstdcxx.hpp"

#include <kernelc/error.hpp>

#include <algorithm>

namespace kernelc::detail {
namespace {

using format::type_kind;

void append_name(std::string& text, const std::string& name) {
  if (name.empty())
    return;
  if (!text.empty() && !text.ends_with("->"))
    text += '.';
  text += name;
}

void append_index(std::string& text, std::size_t position) {
  if (text.ends_with("->"))
    text = "(*" + text.substr(0, text.size() - 2) + ")";
  text += "[" + std::to_string(position) + "]";
}

bool points_to_one(type_kind kind) {
  return kind == type_kind::unique || kind == type_kind::shared || kind == type_kind::weak;
}

} // namespace

const member* held_alternative(const type_table& choice, const std::byte* object) {
  std::uint64_t tag = 0;
  std::memcpy(&tag, object + choice.tag_offset, std::min<std::size_t>(choice.tag_size, sizeof tag));
  return tag < choice.members.size() && choice.members[tag].type != nullptr ? &choice.members[tag] : nullptr;
}

const std::byte* path_finder::read(address start, std::size_t size) const {
  return view_ != nullptr ? view_->read(start, size) : pointer_to(start);
}

/// Descends from `object` to the innermost member at `location`, whose type it returns.
const type_table* path_finder::append_members(std::string& text, const type_table* type, address object,
                                              address location) const {
  while (type != nullptr) {
    const member* next = nullptr;
    if (type->kind == type_kind::array && type->held->size != 0) {
      const std::size_t position = (location - object) / type->held->size;
      append_index(text, position);
      object += position * type->held->size;
      type = type->held;
      continue;
    }
    if (type->kind == type_kind::choice) {
      next = held_alternative(*type, read(object, type->size));
    } else if (type->run_trait == nullptr || location != object) {
      // Later members win, since they may lie in an earlier one's tail padding.
      for (const member& part : type->members)
        if (part.type != nullptr && !part.type->is_flat &&
            location - object - part.field->offset < part.type->size)
          next = &part;
    }
    if (next == nullptr)
      break;
    append_name(text, next->field->name);
    object += next->field->offset;
    type = next->type;
  }
  return type;
}

/// Counts the nodes of a subtree that an iteration visits before `wanted`.
std::size_t path_finder::nodes_before(address node, address wanted, bool& found) const {
  const std::byte* bytes = node != 0 ? read(node, sizeof(libstdcxx::tree_node)) : nullptr;
  if (bytes == nullptr)
    return 0;
  const auto links = load<libstdcxx::tree_node>(bytes);
  const std::size_t left = nodes_before(links.left, wanted, found);
  found = found || node == wanted;
  return found ? left : left + 1 + nodes_before(links.right, wanted, found);
}

/// The index, within its container, of a piece's first element.
std::size_t path_finder::position_of(index child, const type_table& container) const {
  const piece& inner = graph_.pieces[child];
  if (container.kind == type_kind::tree) {
    bool found = false;
    return nodes_before(load<libstdcxx::tree>(read(inner.via, container.size)).header.parent, inner.start,
                        found);
  }
  std::size_t position = 0;
  if (inner.is_node || container.kind == type_kind::deque)
    for (index i = child; i-- > 0 && graph_.pieces[i].via == inner.via;)
      position += graph_.pieces[i].element != nullptr ? graph_.pieces[i].count : 0;
  return position;
}

std::string path_finder::path(index holder, address location) const {
  struct step {
    index piece;
    address location;
  };
  std::vector<step> steps;
  for (; holder != none; location = graph_.pieces[holder].via, holder = graph_.pieces[holder].parent)
    steps.push_back({holder, location});
  std::ranges::reverse(steps);

  constexpr std::size_t shown_at_each_end = 8;
  std::string text = name_root_ != nullptr && !steps.empty() ? (*name_root_)(steps.front().piece) : "";
  const type_table* container = nullptr;
  for (std::size_t depth = 0; depth < steps.size(); ++depth) {
    if (depth == shown_at_each_end && steps.size() > 3 * shown_at_each_end) {
      depth = steps.size() - shown_at_each_end;
      text += "(" + std::to_string(depth - shown_at_each_end) + " more)->";
      container = nullptr;
    }
    const piece& inner = graph_.pieces[steps[depth].piece];
    const address first = inner.start + inner.first;
    if (inner.element == nullptr || inner.element->size == 0 || steps[depth].location < first)
      break;
    const std::size_t position = (steps[depth].location - first) / inner.element->size;
    if (container == nullptr) {
      if (inner.count > 1)
        append_index(text, position);
    } else if (points_to_one(container->kind)) {
      text += text.ends_with("->") ? "" : "->";
    } else if (container->kind != type_kind::reference) {
      append_index(text, position_of(steps[depth].piece, *container) + position);
    }
    container =
        append_members(text, inner.element, first + position * inner.element->size, steps[depth].location);
  }
  return text.ends_with("->") ? "*" + text.substr(0, text.size() - 2) : text;
}

void path_finder::fail(index holder, address location, const std::string& problem) const {
  const std::string where = path(holder, location);
  throw marshal_error(subject_ + ": " + (where.empty() ? "the value" : where) + " " + problem);
}

} // namespace kernelc::detail
