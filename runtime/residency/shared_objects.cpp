#include "residency/shared_objects.hpp"

#include "marshal/libstdcxx.hpp"
#include "residency/resident_memory.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>
#include <vector>

namespace kernelc::detail {
namespace {

using libstdcxx::control_block;

/// Lists the shared and weak pointers that an object owns, and does not follow them.
class remains_walker final : public owner_walker {
public:
  remains_walker(const walk_subject& subject, device_view& view, object_graph& graph, visited_set& visited)
      : owner_walker(subject, view, {}, nullptr, graph, visited) {}

  struct reference {
    address control;
    bool is_weak;
  };
  std::map<address, reference> found; ///< By where the pointer lies.

private:
  void visit_shared(const type_table& type, place object) override {
    if (const address control = load<libstdcxx::shared_pointer>(object.bytes).control)
      found[object.at] = {control, type.kind == format::type_kind::weak};
  }
};

std::optional<shared_object> take_shared_object(address stand_in) {
  const std::shared_ptr<resident_memory> home = resident_memory::at(stand_in);
  return home ? home->take_shared_object(stand_in) : std::nullopt;
}

/// The control blocks, by piece, whose object the graph's first piece is, or is a part of.
std::set<index> find_owners_of_root(const object_graph& graph) {
  std::set<index> owners;
  for (const shared_use& use : graph.shared_uses)
    if (use.object != none && graph.piece_segments[use.object] == graph.piece_segments[0])
      owners.insert(use.owner);
  return owners;
}

/// Some type among the graph's objects that has a destructor of its own, or null.
const type_table* find_own_destructor(const object_graph& graph) {
  for (const piece& part : graph.pieces)
    if (part.element != nullptr && part.count != 0 && part.element->has_own_destructor)
      return part.element;
  return nullptr;
}

} // namespace

std::vector<address> find_blocks_to_send_whole(const object_graph& graph) {
  if (graph.owners.empty() || find_own_destructor(graph) == nullptr)
    return {};
  const std::set<index> owners_of_root = find_owners_of_root(graph);
  std::vector<address> blocks;
  for (const counted_owner& owner : graph.owners) {
    const address control = graph.pieces[owner.piece].start;
    const vtable_match known = host_vtable_anywhere(load<address>(pointer_to(control)));
    if (known && known.type->kind == format::type_kind::counted && owner.uses != 0 &&
        !owners_of_root.contains(owner.piece))
      blocks.push_back(control);
  }
  std::ranges::sort(blocks);
  return blocks;
}

std::map<index, shared_use> find_shared_segments(const object_graph& graph) {
  std::map<index, shared_use> owners;
  std::set<index> contested;
  for (const shared_use& use : graph.shared_uses) {
    if (use.object == none || graph.pieces[use.owner].owner != ownership::stand_in ||
        graph.pieces[use.object].size != graph.segment_of(use.object).size)
      continue;
    const auto [owner, is_new] = owners.try_emplace(graph.piece_segments[use.object], use);
    if (owner->second.owner != use.owner)
      contested.insert(owner->first);
    else if (!graph.pieces[use.object].is_const)
      owner->second = use;
  }
  // Aliasing pointers may give one stand-in several segments, of which it need own none.
  std::map<index, int> segment_counts;
  for (const auto& [position, use] : owners)
    ++segment_counts[use.owner];
  std::erase_if(owners, [&](const auto& owner) {
    return owner.first == graph.piece_segments[0] || contested.contains(owner.first) ||
           segment_counts[owner.second.owner] > 1 ||
           std::ranges::any_of(graph.pieces_of(graph.segments[owner.first]),
                               [&](const auto& part) { return graph.pieces[part.piece].is_allocation(); });
  });
  return owners;
}

void count_only_own_uses(object_graph& graph) {
  const auto counts = graph.count_shared_uses();
  const std::set<index> owners_of_root = find_owners_of_root(graph);
  for (slot& word : graph.slots) {
    const piece& holder = graph.pieces[word.holder];
    const bool is_control_block =
        holder.owner == ownership::stand_in ||
        (holder.element != nullptr && holder.element->kind == format::type_kind::counted);
    if (!is_control_block || word.at != holder.start + offsetof(control_block, uses))
      continue;
    control_block block{};
    auto* const counts_in_block = pointer_to(address_of(&block) + offsetof(control_block, uses));
    store(counts_in_block, word.value);
    const object_graph::use_counts own = counts.at(holder.start);
    if (block.uses != 0)
      block.uses = own.strong + (own.strong == 0 || owners_of_root.contains(word.holder) ? 1 : 0);
    block.weaks = own.weak + (block.uses != 0 ? 1 : 0);
    word.value = load<address>(counts_in_block);
  }
}

std::optional<shared_object> find_shared_object(address stand_in) {
  const std::shared_ptr<resident_memory> home = resident_memory::at(stand_in);
  return home ? home->find_shared_object(stand_in) : std::nullopt;
}

const type_table* end_orphans(std::span<const address> stand_ins, const walk_subject& subject,
                              device_view& view, stream_state& stream) {
  std::vector<shared_object> orphans;
  for (const address control : stand_ins)
    if (load<control_block>(view.read(control, sizeof(control_block))).uses == 0)
      if (const std::optional<shared_object> orphan = take_shared_object(control))
        orphans.push_back(*orphan);
  return end_objects(std::move(orphans), subject, view, stream);
}

const type_table* end_objects(std::vector<shared_object> ended, const walk_subject& subject,
                              device_view& view, stream_state& stream) {
  auto bytes_of = [&](address control) { return view.read(control, sizeof(control_block)); };
  const type_table* undestroyed = nullptr;
  std::set<address> changed;
  object_graph graph;
  visited_set visited;
  while (!ended.empty()) {
    remains_walker remains(subject, view, graph, visited);
    for (const shared_object& object : std::exchange(ended, {}))
      remains.add_root(object.start, object.type);
    remains.run();
    undestroyed = undestroyed != nullptr ? undestroyed : find_own_destructor(graph);
    for (const auto& [at, pointer] : remains.found) {
      std::byte* bytes = bytes_of(pointer.control);
      if (bytes == nullptr)
        continue; // It came with the launch's arguments.
      auto block = load<control_block>(bytes);
      const bool is_last = !pointer.is_weak && --block.uses == 0;
      block.weaks -= pointer.is_weak || is_last ? 1 : 0;
      store(bytes, block);
      changed.insert(pointer.control);
      if (!is_last)
        continue;
      if (const std::optional<shared_object> orphan = take_shared_object(pointer.control))
        ended.push_back(*orphan);
      else if (const vtable_match made = device_vtable_anywhere(block.vtable);
               made && made.type->kind == format::type_kind::counted)
        for (const member& contents : made.type->members)
          ended.push_back({pointer.control + contents.field->offset, contents.type});
    }
  }
  for (const address control : changed)
    if (load<control_block>(bytes_of(control)).weaks != 0) // Otherwise nothing points to it any more.
      stream.upload(pointer_to(control), bytes_of(control), sizeof(control_block));
  return undestroyed;
}

} // namespace kernelc::detail
