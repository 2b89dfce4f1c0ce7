#include "marshal/resident_state.hpp"

#include "device/capture.hpp"
#include "marshal/image.hpp"
#include "marshal/loans.hpp"

#include <kernelc/resident.hpp>
#include <kernelc/stream.hpp>

#include <algorithm>

namespace kernelc::detail {
namespace {

/// A kernel's parameters can hold no more.
constexpr std::size_t largest_shadow = 4096;

address_range range_of(const memory_handle& memory) {
  return {address_of(memory.data()), address_of(memory.data()) + memory.size()};
}

/// For a graph that was walked from a const root.
bool has_only_const_links(const object_graph& graph) {
  return std::ranges::none_of(graph.pieces,
                              [](const piece& one) {
                                const bool has_links = one.is_node || one.is_index ||
                                                       (one.element != nullptr && one.element->has_links);
                                return has_links && (!one.is_const ||
                                                     (one.element != nullptr && one.element->has_mutable));
                              }) &&
         std::ranges::none_of(graph.slots,
                              [](const slot& one) { return one.can_write && !one.leads_to_data; });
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
  subject_ = "resident<" + type_->name + ">";
  stream_state& stream = state_of(current_stream());
  device_ = &stream.device;

  walk_setup setup = setup_for(walk_mode::send, nullptr);
  setup.lent = lent;
  object_graph graph;
  visited_set visited;
  walker walk(setup, graph, visited);
  walk.add_root(address_of(value), *type_, 1,
                /*is_const=*/true); // So that `describe` sees what stays writable.
  walk.run();
  graph.merge(true);
  walk.resolve_loose_slots();
  for (const slot& one : graph.slots) {
    if (one.kind != slot_kind::device)
      continue;
    if (graph.device_targets[one.target].resident != nullptr)
      walk.paths().fail(one.holder, one.at, "is a resident, which cannot be a part of another");
    buffers_.push_back(share_allocation(pointer_to(one.value)));
  }

  const segment& first = graph.segment_of(0);
  const std::size_t align = std::max(type_->align, allocation_alignment);
  const std::size_t phase = first.piece_count > 1 ? first.start % align : 0;
  root_memory_ =
      allocate(*device_, memory_kind::device, phase + first.size + 1 + align - allocation_alignment);
  root_memory_.set_tag(this);
  root_ = (address_of(root_memory_.data()) + align - 1) / align * align + phase +
          (address_of(value) - first.start);
  upload(stream, graph, nullptr);
}

resident_state::~resident_state() {
  // A graph may keep the memory for longer.
  root_memory_.set_tag(nullptr);
  storage_.set_tag(nullptr);
  for (const host_allocation& one : unowned_)
    one.free();
}

walk_setup resident_state::setup_for(walk_mode mode, device_view* view) const {
  static const auto* const name_root = new path_finder::root_namer([](index) { return "value"; });
  return {.mode = mode,
          .tables = &schema::of(*module_),
          .subject = &subject_,
          .device = device_,
          .accepts_any_class = true,
          .view = view,
          .name_root = name_root};
}

memory_handle resident_state::upload(stream_state& stream, object_graph& graph, device_view* view) {
  for (segment& one : graph.segments)
    one.uploads = true;
  const segment& first = graph.segment_of(0);
  const address first_address = root_ - (graph.pieces[0].start - first.start);
  image layout;
  layout.lay_out(graph, 1, graph.piece_segments[0]);
  memory_handle storage = allocate(*device_, memory_kind::device, layout.allocation_size());
  if (storage)
    storage.set_tag(this);
  layout.place(address_of(storage.data()), first_address);

  auto source_of = [&](const segment& one) {
    return view != nullptr ? view->read(one.start, one.used) : pointer_to(one.start);
  };
  const stream_turn turn(stream);
  const aligned_bytes staging = allocate_aligned(layout.staged_size());
  layout.stage(staging.get(), view);
  stream.upload(pointer_to(layout.range().begin), staging.get(), layout.uploaded().end);
  for (const index i : layout.unstaged())
    stream.upload(pointer_to(layout.device_address(i)), source_of(graph.segments[i]), graph.segments[i].used);

  std::vector<std::byte> root(first.has_slots || first.used <= largest_shadow ? first.used : 0);
  if (!root.empty())
    layout.write(first, root.data(), view);
  stream.upload(pointer_to(first_address), root.empty() ? source_of(first) : root.data(), first.used);
  stream.wait();

  describe(graph, layout);
  shadow_start_ = first_address;
  shadow_ = root.size() <= largest_shadow ? std::move(root) : std::vector<std::byte>();
  has_shadow_ = true;
  if (is_written_by_graph_)
    note_write(true, true, true);
  return std::exchange(storage_, std::move(storage));
}

void resident_state::describe(const object_graph& graph, const image& layout) {
  const index root_segment = graph.piece_segments[0];
  is_closed_ = graph.device_targets.empty();
  is_root_pointed_to_ = false;
  is_fixed_when_const_ = has_only_const_links(graph);
  root_pointers_.clear();
  classes_.clear();
  std::vector<bool> is_reached_from_below(graph.segments.size());
  for (const slot& one : graph.slots)
    if (one.kind == slot_kind::link && graph.piece_segments[one.holder] != root_segment)
      is_reached_from_below[graph.piece_segments[one.target]] = true;
  for (const slot& one : graph.slots) {
    const index target = one.kind == slot_kind::link ? graph.piece_segments[one.target] : none;
    if (target == root_segment)
      is_root_pointed_to_ = true;
    if (one.is_vtable && std::ranges::find(classes_, one.value) == classes_.end())
      classes_.push_back(one.value);
    if (graph.piece_segments[one.holder] != root_segment ||
        graph.segments[root_segment].used > largest_shadow)
      continue;
    const address at = layout.to_device(one.holder, one.at);
    if (one.kind == slot_kind::device) {
      root_pointers_.push_back({at, graph.device_targets[one.target]});
    } else if (target != none) {
      const address start = layout.device_address(target);
      const segment& storage = graph.segments[target];
      for (std::size_t word = 0; word < one.words; ++word)
        root_pointers_.push_back({at + word * sizeof(address),
                                  {{start, start + storage.size},
                                   this,
                                   storage.has_slots,
                                   target != root_segment && !is_reached_from_below[target]}});
    }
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
  if (is_lost_ || module_->is_unloaded)
    throw marshal_error(subject_ + " " + problem_for(schema::of(*module_)));
  if (type_->is_flat) {
    stream.download(destination, pointer_to(root_), type_->size);
    return;
  }
  device_view view(stream);
  add_regions(view);
  const walk_setup setup = setup_for(walk_mode::copy, &view);
  object_graph graph;
  visited_set visited;
  walker walk(setup, graph, visited);
  walk.add_root(root_, *type_);
  walk.run();
  host_objects copy(graph, view);
  copy.prepare(walk.paths(), destination);
  {
    const std::scoped_lock lock(unowned_mutex_);
    unowned_.insert(unowned_.end(), copy.unowned().begin(), copy.unowned().end());
  }
  copy.commit();
}

const char* resident_state::problem_for(const schema& tables) const {
  if (is_lost_)
    return "lost its contents when a kernel failed, or left it pointing to memory that nothing owns";
  if (module_->is_unloaded)
    return "was made by a library that has been unloaded";
  for (const address vtable : classes_)
    if (!tables.device_vtable(vtable))
      return "holds an object of a class that was not compiled with this kernel";
  return nullptr;
}

const std::byte* resident_state::shadow(address location, std::size_t size) const {
  const std::size_t offset = location - shadow_start_;
  const bool is_known = has_shadow_.load(std::memory_order_relaxed) && offset <= shadow_.size() &&
                        size <= shadow_.size() - offset;
  return is_known ? shadow_.data() + offset : nullptr;
}

const resident_state::root_pointer* resident_state::pointer_at(address location) const {
  auto found = std::ranges::find(root_pointers_, location, &root_pointer::at);
  return found == root_pointers_.end() ? nullptr : &*found;
}

void resident_state::note_write(bool to_root, bool is_deep, bool to_pointers) {
  if (is_capturing())
    is_written_by_graph_ = true;
  if (to_root || (is_deep && is_root_pointed_to_))
    has_shadow_ = false;
  if (to_pointers) {
    is_closed_ = false;
    is_fixed_when_const_ = false;
    is_root_pointed_to_ = true;
  }
}

address_range resident_state::root_range() const { return range_of(root_memory_); }

void resident_state::keep_in(capture& recording) const {
  recording.keep(storage_.data());
  for (const memory_handle& one : buffers_)
    recording.keep(one.data());
}

void resident_state::add_regions(device_view& view) const {
  view.add(range_of(root_memory_));
  view.add(range_of(storage_));
}

memory_handle resident_state::rebuild(stream_state& stream, device_view& view) {
  const walk_setup setup = setup_for(walk_mode::rebuild, &view);
  object_graph graph;
  visited_set visited;
  walker walk(setup, graph, visited);
  walk.add_root(root_, *type_, 1, /*is_const=*/true);
  walk.run();
  graph.merge(false);
  walk.resolve_loose_slots();
  const bool is_at_home = std::ranges::all_of(graph.segments, [&](const segment& one) {
    return range_of(root_memory_).contains(one.start) || range_of(storage_).contains(one.start);
  });
  if (!is_at_home)
    return upload(stream, graph, &view);
  is_fixed_when_const_ = has_only_const_links(graph);
  return {};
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

void free_resident(resident_state* state) noexcept { delete state; }

} // namespace kernelc::detail
