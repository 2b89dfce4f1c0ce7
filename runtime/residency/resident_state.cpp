#include "residency/resident_state.hpp"

#include "base/fork.hpp"
#include "device/capture.hpp"
#include "device/live_streams.hpp"
#include "marshal/find/copy_walker.hpp"
#include "marshal/find/end_pointers.hpp"
#include "marshal/find/send_walker.hpp"
#include "marshal/move/image.hpp"
#include "residency/exposure.hpp"
#include "residency/loans.hpp"
#include "residency/shared_objects.hpp"

#include <kernelc/resident.hpp>
#include <kernelc/stream.hpp>

#include <algorithm>
#include <cassert>
#include <optional>

namespace kernelc::detail {
namespace {

/// For a graph that was walked from a const root.
bool has_only_const_links(const object_graph& graph) {
  auto may_change = [](const piece& part) {
    const bool has_links =
        part.is_node || part.is_index || (part.element != nullptr && part.element->has_links);
    return has_links && (!part.is_const || (part.element != nullptr && part.element->has_mutable));
  };
  return std::ranges::none_of(graph.pieces, may_change) &&
         std::ranges::none_of(
             graph.slots, [](const slot& pointer) { return pointer.can_write && !pointer.leads_to_data; });
}

/// Sends one segment that lies outside the image.
void upload_segment(stream_state& stream, const image& layout, index position, const segment& whole,
                    device_view* view) {
  std::vector<std::byte> relocated(whole.has_slots ? whole.used : 0);
  if (!relocated.empty())
    layout.write(whole, relocated.data(), view);
  assert(whole.has_slots || view == nullptr);
  stream.upload(pointer_to(layout.device_address(position)),
                whole.has_slots ? relocated.data() : pointer_to(whole.start), whole.used);
}

/// Resolves the views and raw pointers of a resident's graph. Returns those that point outside it.
std::vector<address> resolve_loose_slots(object_graph& graph, address_range launch_image,
                                         const path_finder& paths) {
  std::vector<address> outward;
  for (slot& pointer : graph.slots) {
    const bool is_loose = pointer.kind == slot_kind::loose;
    if ((!is_loose && pointer.kind != slot_kind::unused) || graph.link_if_inside(pointer) || !is_loose)
      continue;
    if (launch_image.contains(pointer.value))
      paths.fail(pointer.holder, pointer.at,
                 "points to an argument's memory, which is on the device only during the launch. Copy the "
                 "elements into a container, or point to a buffer or a resident");
    outward.push_back(pointer.value);
  }
  return outward;
}

/// Whether a control block counts pointers that the graph does not have.
bool shares_with_others(const object_graph& graph, device_view& view) {
  return std::ranges::any_of(graph.count_shared_uses(), [&](const auto& counted) {
    const auto& [control, count] = counted;
    return !libstdcxx::has_only(
        load<libstdcxx::control_block>(view.read(control, sizeof(libstdcxx::control_block))), count.strong,
        count.weak);
  });
}

/// The resident would get a copy of such an object, and neither side would see the other's changes.
void refuse_shared_with_host(const object_graph& graph, device_view& view, address_range launch_image,
                             const path_finder& paths) {
  const auto counts = graph.count_shared_uses();
  for (const counted_owner& owner : graph.owners) {
    const piece& control = graph.pieces[owner.piece];
    if (!launch_image.contains(control.start) || owner.uses == 0)
      continue;
    const auto [strong, weak] = counts.at(control.start);
    if (!libstdcxx::has_only(load<libstdcxx::control_block>(view.read(control.start, control.size)), strong,
                             weak))
      paths.fail(
          control.parent, control.via,
          "shares an object with the host, but an object cannot be both on the host and on the device. "
          "Move the last pointer to it, or copy the object");
  }
}

} // namespace

resident_state::resident_state(const void* value, const void* anchor) {
  std::vector<address_range> lent;
  take_loans(lent);
  const std::optional<found_type> found = find_anchor(anchor);
  if (!found)
    throw marshal_error(
        "a resident's type must be one that kernelc has compiled: make the resident in a file "
        "that kernelc compiles, or give some kernel a reference parameter of the type");
  module_ = found->module->shared_from_this();
  type_ = schema::of(*module_).type(found->type);
  name_ = "resident<" + type_->name + ">";
  stream_state& stream = state_of(current_stream());
  device_ = &stream.device;

  object_graph graph;
  walk_original(address_of(value), {.device = *device_, .is_for_resident = true, .lent = lent}, graph);
  if (const std::vector<address> blocks = find_blocks_to_send_whole(graph); !blocks.empty())
    walk_original(address_of(value),
                  {.device = *device_, .is_for_resident = true, .lent = lent, .whole_control_blocks = blocks},
                  graph);
  for (const slot& pointer : graph.slots) {
    if (pointer.kind != slot_kind::device)
      continue;
    if (graph.device_targets[pointer.target].home == nullptr)
      buffers_.push_back(share_allocation(pointer_to(pointer.value)));
    else if (std::shared_ptr<resident_memory> viewed = resident_memory::at(pointer.value))
      storage_.push_back(std::move(viewed));
  }
  sort_unique(storage_);
  count_only_own_uses(graph);
  allocate_root(graph);

  const index root_segment = graph.piece_segments[0];
  routes ways{.segments = std::vector(graph.segments.size(), segment_route{.uploads = true}),
              .piece_returns = {}};
  ways.segments[root_segment] = {.is_outside_image = true};
  image layout;
  layout.lay_out(graph, ways, 1);
  const stream_turn turn(stream);
  const std::shared_ptr<resident_memory> storage = upload(stream, graph, layout, nullptr);
  upload_segment(stream, layout, root_segment, graph.segments[root_segment], nullptr);
  stream.wait();
  if (storage)
    storage_.push_back(storage);
  note_unowned(graph, layout, storage.get());
  describe(graph, layout, nullptr);
  is_closed_ = graph.device_targets.empty();
  root_memory_->root_of = this;
}

resident_state::~resident_state() {
  if (is_exposed_)
    unlist_exposed(*this);
  if (has_shared_pointers_ && (is_exposed_ || !is_closed_))
    release_shared_objects();
  root_memory_->root_of = nullptr;
  for (const host_allocation& viewed : unowned_)
    viewed.free();
}

/// Other residents may own or watch its shared objects, and must no longer count its pointers.
void resident_state::release_shared_objects() noexcept {
  if (is_forked() || is_capturing() || !is_usable())
    return;
  try {
    const device_scope scope(handle_of(*device_));
    wait_for_all_work();
    stream_state& stream = state_of(current_stream());
    const stream_turn turn(stream);
    device_view view(stream);
    end_objects({{root_, type_}}, subject(), view, stream);
    stream.wait();
  } catch (...) { // NOLINT(bugprone-empty-catch): a device that fails here also fails at its next use.
  }
}

walk_subject resident_state::subject() const {
  static const auto* const name_root =
      new path_finder::root_namer([](index root) { return root == 0 ? "value" : "(what value refers to)"; });
  return {schema::of(*module_), name_, name_root};
}

void resident_state::walk_original(address original, const send_options& options, object_graph& graph) const {
  visited_set visited;
  send_walker walk(subject(), options, graph, visited);
  walk.add_root(original, type_, 1, /*is_const=*/true); // So that `describe` sees what stays writable.
  walk.complete();
  for (const doubtful_end& end : find_doubtful_ends(graph))
    if (!end.has_partner)
      walk.paths().fail(graph.slots[end.slot].holder, graph.slots[end.slot].at, doubtful_end_problem);
}

/// The root has an allocation to itself, by which a launch recognises the resident.
void resident_state::allocate_root(const object_graph& graph) {
  const segment& whole = graph.segment_of(0);
  const std::size_t align = std::max(type_->align, allocation_alignment);
  const std::size_t phase = whole.piece_count > 1 ? whole.start % align : 0;
  root_memory_ = std::make_shared<resident_memory>(
      allocate(*device_, memory_kind::device, phase + whole.size + 1 + align - allocation_alignment));
  root_ = (root_range().begin + align - 1) / align * align + phase + (graph.pieces[0].start - whole.start);
}

/// Places the image in new memory, which it returns unless the image is empty, and enqueues its upload.
std::shared_ptr<resident_memory> resident_state::upload(stream_state& stream, const object_graph& graph,
                                                        image& layout, device_view* view) {
  std::shared_ptr<resident_memory> storage;
  if (!layout.segments().empty())
    storage =
        std::make_shared<resident_memory>(allocate(*device_, memory_kind::device, layout.allocation_size()));
  layout.place(storage ? storage->range().begin : 0);
  // The root is at `root_`, and all else outside the image is on the device already.
  for (index i = 0; i < graph.segments.size(); ++i)
    if (layout.route(i).is_outside_image)
      layout.place_outside(i,
                           graph.segments[i].start + (view == nullptr ? root_ - graph.pieces[0].start : 0));

  const aligned_bytes staging = allocate_aligned(layout.staged_size());
  layout.stage(staging.get(), view);
  stream.upload(pointer_to(layout.range().begin), staging.get(), layout.uploaded().end);
  for (const index i : layout.unstaged()) {
    const segment& whole = graph.segments[i];
    stream.upload(pointer_to(layout.device_address(i)),
                  view != nullptr ? view->read(whole.start, whole.used) : pointer_to(whole.start),
                  whole.used);
  }
  return storage;
}

/// Of what has just been uploaded, records all that a later walk cannot find by following owners.
void resident_state::note_unowned(const object_graph& graph, const image& layout, resident_memory* storage) {
  const std::map<index, shared_use> shared = find_shared_segments(graph);
  std::vector<index> unowned;
  for (const index i : layout.segments()) {
    const auto owner = shared.find(i);
    if (owner == shared.end()) {
      graph.find_unowned_pieces(graph.segments[i], unowned);
      continue;
    }
    const shared_use& use = owner->second;
    const piece& object = graph.pieces[use.object];
    storage->add_shared_object(layout.to_device(use.owner, graph.pieces[use.owner].start),
                               {layout.to_device(use.object, object.start), object.element, object.is_const});
  }
  // A view may also refer to something of which the root is only a part.
  const piece& root = graph.pieces[0];
  if (root.start != root_)
    for (const auto& part : graph.pieces_of(graph.segment_of(0)))
      if (graph.pieces[part.piece].start < root.start || graph.pieces[part.piece].end() > root.end())
        unowned.push_back(part.piece);
  for (const index i : unowned) {
    const piece& viewed = graph.pieces[i];
    borrowed_.push_back({layout.to_device(i, viewed.start), viewed.element,
                         viewed.element != nullptr ? viewed.count : viewed.size, viewed.is_const});
  }
}

void resident_state::describe(const object_graph& graph, const image& layout, device_view* view) {
  const index root_segment = graph.piece_segments[0];
  bool is_root_pointed_to = false;
  classes_.clear();
  for (const slot& pointer : graph.slots) {
    if (pointer.kind == slot_kind::link && graph.piece_segments[pointer.target] == root_segment)
      is_root_pointed_to = true;
    if (pointer.is_vtable && std::ranges::find(classes_, pointer.value) == classes_.end())
      classes_.push_back(pointer.value);
  }
  stand_ins_.clear();
  for (const counted_owner& owner : graph.owners)
    if (owner.uses != 0)
      stand_ins_.push_back(layout.to_device(owner.piece, graph.pieces[owner.piece].start));
  has_stand_ins_ = !stand_ins_.empty();
  has_shared_pointers_ = !graph.shared_uses.empty();
  if (is_root_pointed_to)
    is_root_pointed_to_ = true;
  is_fixed_when_const_ = has_only_const_links(graph) && !is_rewired_by_graph_;

  const segment& root = graph.segments[root_segment];
  if (is_written_unseen_ || root.used > root_shadow::largest)
    return;
  std::vector<std::byte> bytes(root.used);
  layout.write(root, bytes.data(), view);
  // Other threads may be reading the shadow of a root that has not changed.
  if (shadow_.had(bytes))
    return;
  shadow_.take(graph, layout, std::move(bytes));
  is_root_pointed_to_ = is_root_pointed_to;
}

std::string resident_state::settle(stream_state& stream, device_view& view, address_range launch_image,
                                   const std::shared_ptr<resident_memory>& heap,
                                   std::vector<std::shared_ptr<resident_memory>>& released,
                                   std::vector<taken_storage>& taken) {
  const std::scoped_lock lock(mutex_);
  const type_table* undestroyed = end_orphans(stand_ins_, subject(), view, stream);
  object_graph graph;
  visited_set visited;
  owner_walker walk(subject(), view, launch_image, find_shared_object, graph, visited);
  walk.add_root(root_, type_, 1, /*is_const=*/true);
  for (const borrowed_array& viewed : borrowed_)
    walk.add_root(viewed.start, viewed.element, viewed.count, viewed.is_const);
  walk.run();
  graph.merge(/*keep_seams=*/false);
  const std::vector<address> outward = resolve_loose_slots(graph, launch_image, walk.paths());
  refuse_shared_with_host(graph, view, launch_image, walk.paths());

  std::vector<std::shared_ptr<resident_memory>> needed;
  auto keep = [&](address location) {
    if (needed.empty() || !needed.back()->range().contains(location))
      if (std::shared_ptr<resident_memory> home = resident_memory::at(location))
        needed.push_back(std::move(home));
  };
  std::ranges::for_each(outward, keep);
  // An object that only a raw pointer leads to was not walked, and may own storage anywhere.
  if (!needed.empty()) {
    needed.insert(needed.end(), storage_.begin(), storage_.end());
    if (heap)
      needed.push_back(heap);
  }
  routes ways;
  for (const segment& whole : graph.segments) {
    const bool moves = launch_image.contains(whole.start);
    ways.segments.push_back({.uploads = moves, .is_outside_image = !moves});
    if (!moves)
      keep(whole.start);
  }

  image layout;
  layout.lay_out(graph, ways, 1);
  if (const std::shared_ptr<resident_memory> storage = upload(stream, graph, layout, &view)) {
    needed.push_back(storage);
    std::vector<index> holders;
    for (const slot& pointer : graph.slots)
      if (pointer.kind == slot_kind::link && ways.segments[graph.piece_segments[pointer.target]].uploads &&
          !ways.segments[graph.piece_segments[pointer.holder]].uploads)
        holders.push_back(graph.piece_segments[pointer.holder]);
    sort_unique(holders);
    for (const index i : holders)
      upload_segment(stream, layout, i, graph.segments[i], &view);
    note_unowned(graph, layout, storage.get());
    for (index i = 0; i < graph.pieces.size(); ++i)
      if (const piece& part = graph.pieces[i]; part.is_allocation() && launch_image.contains(part.start))
        taken.push_back({part.start, part.size, layout.to_device(i, part.start)});
  }
  describe(graph, layout, &view);
  is_closed_ = outward.empty() && !shares_with_others(graph, view) && graph.device_targets.empty() &&
               !is_rewired_by_graph_;
  sort_unique(needed);
  released.insert(released.end(), storage_.begin(), storage_.end());
  storage_ = std::move(needed);
  if (undestroyed == nullptr)
    return {};
  return name_ + ": a kernel dropped the last owner of a " + undestroyed->name +
         ", whose destructor did not run, since it was not compiled for the device. It, and the class's "
         "virtual functions, must use only what device code can, and the shared_ptr must have the default "
         "deleter and allocator";
}

void resident_state::expect(const resident_change& change) {
  const bool writes_root = change.writes_root || (change.writes_below_root && is_root_pointed_to());
  if (change.keeps_root_address)
    is_root_address_kept_ = true;
  // A replay repeats the change at any time, also after a walk has found it undone.
  if (is_capturing() && change.rewires)
    is_rewired_by_graph_ = true;
  if ((is_capturing() && (writes_root || change.writes_below_root || change.rewires)) ||
      ((change.exposes || is_exposed_) && is_root_address_kept_))
    is_written_unseen_ = true;
  if (writes_root || is_written_unseen_)
    shadow_.drop();
  if (change.rewires) {
    is_closed_ = is_closed_ && !change.links_outward;
    is_fixed_when_const_ = false;
    is_root_pointed_to_ = true;
  }
  if (change.exposes && !is_exposed_) {
    if (holds_pointers())
      list_exposed(*this);
    is_exposed_ = true;
  }
}

void resident_state::copy_to(std::byte* destination) {
  std::optional<device_scope> scope;
  if (&state_of(current_stream()).device != device_) {
    current_stream().synchronize();
    scope.emplace(handle_of(*device_));
  }
  stream_state& stream = state_of(current_stream());
  const stream_turn turn(stream);
  stream.synchronize(); // What a failed kernel left must not pass for a result.
  if (!is_usable())
    throw marshal_error(name_ + " " + problem_for(schema::of(*module_)));
  if (type_->is_flat) {
    stream.download(destination, pointer_to(root_), type_->size);
    return;
  }
  device_view view(stream);
  object_graph graph;
  visited_set visited;
  copy_walker walk(subject(), view, graph, visited);
  walk.add_root(root_, type_);
  walk.run();
  host_objects copy(graph, view);
  copy.prepare(walk.paths(), destination);
  {
    const std::scoped_lock lock(mutex_);
    unowned_.insert(unowned_.end(), copy.unowned().begin(), copy.unowned().end());
  }
  copy.commit();
}

const char* resident_state::problem_for(const schema& tables) const {
  if (is_lost_)
    return "lost its contents when a kernel left it pointing to memory that ended with the launch";
  if (module_->is_unloaded)
    return "was made by a library that has been unloaded";
  const std::scoped_lock lock(mutex_);
  for (const address vtable : classes_)
    if (!tables.device_vtable(vtable))
      return "holds an object of a class that was not compiled with this kernel";
  return nullptr;
}

void resident_state::keep_in(capture& recording) const {
  const std::scoped_lock lock(mutex_);
  for (const std::shared_ptr<resident_memory>& memory : storage_)
    recording.keep(memory->data());
  for (const memory_handle& buffer : buffers_)
    recording.keep(buffer.data());
}

resident_handle make_resident(const void* value, const void* anchor) {
  try {
    auto* state = new resident_state(value, anchor);
    return {pointer_to(state->root()), state};
  } catch (const std::bad_alloc&) {
    throw out_of_memory("out of host memory while making a resident");
  }
}

void* copy_resident(void* destination, resident_state* state) {
  if (state == nullptr)
    throw marshal_error("get() was called on a resident that has been moved from");
  try {
    state->copy_to(static_cast<std::byte*>(destination));
    return destination;
  } catch (const std::bad_alloc&) {
    throw out_of_memory("out of host memory while copying a resident");
  }
}

void expose_resident(resident_state* state) noexcept {
  try {
    if (state != nullptr)
      state->expect({.keeps_root_address = true, .exposes = true});
  } catch (const std::bad_alloc&) {
    state->lose();
  }
}

void free_resident(resident_state* state) noexcept { delete state; }

} // namespace kernelc::detail
