#include "launch/launch_residents.hpp"

#include "device/capture.hpp"
#include "device/live_streams.hpp"
#include "marshal/path.hpp"

#include <kernelc/error.hpp>

#include <algorithm>
#include <exception>

namespace kernelc::detail {
namespace {

/// Does for a replayed kernel what a launch does for the exposed residents that its capture did not see.
struct replay_guard {
  const device_state* device;
  std::string subject;
  std::vector<const resident_state*> seen;
  bool may_give_storage; ///< From its heap, its image or a resident that it names.

  void operator()() const {
    if (!has_exposed_residents())
      return;
    rewiring_lock lock;
    std::vector<resident_state*> unseen = lock.lock_for_exposed(*device);
    std::erase_if(unseen, [&](const resident_state* state) { return std::ranges::count(seen, state) != 0; });
    if (unseen.empty())
      return;
    if (may_give_storage || unseen.size() > 1)
      throw marshal_error("the graph cannot be replayed: " + subject +
                          " stores pointers through pointers in device memory, so it may reallocate the "
                          "containers of a resident whose address has been stored since the capture. "
                          "Launch that kernel outside the graph");
    unseen.front()->expect({.writes_below_root = true, .rewires = true, .links_outward = true});
  }
};

} // namespace

reached_resident* launch_residents::find(const resident_state* state) {
  const auto found = std::ranges::lower_bound(reached_, state, {}, &reached_resident::state);
  return found != reached_.end() && found->state == state ? &*found : nullptr;
}

void launch_residents::acquire(const object_graph& graph, const effects& uses) {
  find_named(graph);
  if (reached_.empty() && !has_exposed_residents() && !is_capturing())
    return;
  find_changes(graph, uses);
  auto is_rewired = [](const reached_resident& resident) { return resident.change.rewires; };
  if (reaches_exposed_)
    add_exposed();
  else if (std::ranges::any_of(reached_, is_rewired))
    lock_.lock_for_named();

  // Dropping a shared pointer calls through its control block, which is one of the things that can fail.
  const bool may_end_objects = kernel_.code.needs.can_fail && !is_capturing() &&
                               std::ranges::any_of(reached_, [](const auto& resident) {
                                 return resident.change.rewires && resident.state->has_stand_ins();
                               });
  const bool may_take_storage = uses.may_leak_image() || reached_.size() > 1;
  settles_only_for_heap_ = !may_take_storage && !may_end_objects;
  must_settle_ =
      std::ranges::any_of(reached_, is_rewired) && (kernel_.code.needs.allocates || !settles_only_for_heap_);
}

void launch_residents::find_named(const object_graph& graph) {
  reached_.clear();
  for (const device_target& target : graph.device_targets)
    if (resident_state* state = resident_with_root(target))
      reached_.push_back({.state = state, .is_const = target.is_const});
  if (reached_.empty())
    return;
  // Of those that are named twice, the one with more access stays.
  std::ranges::sort(reached_, {},
                    [](const auto& resident) { return std::pair(resident.state, resident.is_const); });
  reached_.erase(std::ranges::unique(reached_, {}, &reached_resident::state).begin(), reached_.end());

  for (const reached_resident& resident : reached_)
    if (const char* problem = resident.state->problem_for(kernel_.tables))
      for (const slot& pointer : graph.slots)
        if (pointer.kind == slot_kind::device &&
            resident_with_root(graph.device_targets[pointer.target]) == resident.state)
          path_finder(graph, nullptr, kernel_.subject).fail(pointer.holder, pointer.at, problem);
}

void launch_residents::find_changes(const object_graph& graph, const effects& uses) {
  const bool stores_pointers = kernel_.code.stores_pointers;
  bool writes_other_memory = uses.writes_host_memory();
  bool writes_anywhere = false; // In any resident that can be reached from outside itself.
  for (const device_use& use : uses.device_uses()) {
    const device_region& region = use.region;
    reached_resident* resident = find(region.resident);
    if (resident == nullptr) {
      writes_other_memory = writes_other_memory || use.writes;
      writes_anywhere =
          writes_anywhere ||
          (use.writes && (region.is_vague() || (region.is_in_resident && region.holds_pointers)));
      continue;
    }
    resident_change& change = resident->change;
    const bool is_root = region.range.overlaps(resident->state->root_range());
    if (use.accessor == deep_accessor || region.is_vague())
      resident->is_followed = true;
    if (stores_pointers && use.accessor == deep_accessor &&
        (is_root || resident->state->is_root_pointed_to()))
      change.keeps_root_address = true;
    if (!use.writes)
      continue;
    resident->is_written = true;
    resident->has_pointer_store = resident->has_pointer_store || (use.stores && region.holds_pointers);
    change.writes_root = change.writes_root || is_root;
    change.writes_below_root = change.writes_below_root || region.is_vague();
    change.rewires =
        change.rewires || (region.holds_pointers && stores_pointers && resident->state->holds_pointers());
  }

  const auto open_count =
      std::ranges::count_if(reached_, [](const auto& resident) { return !resident.state->is_closed(); });
  const auto written_count = std::ranges::count_if(reached_, &reached_resident::is_written);
  const bool has_other_targets =
      reached_.size() > 1 || std::ranges::any_of(graph.device_targets, [](const auto& target) {
        return resident_with_root(target) == nullptr;
      });
  reaches_exposed_ = writes_anywhere && stores_pointers;
  for (reached_resident& resident : reached_) {
    const resident_state& state = *resident.state;
    resident_change& change = resident.change;
    const bool is_open = !state.is_closed();
    if (writes_anywhere && is_open) {
      change.writes_below_root = true;
      change.rewires = change.rewires || (stores_pointers && state.holds_pointers());
    }
    // A call that was not inlined may write anything, for all that the compiler knows; but not what is const.
    if (resident.is_const && state.is_fixed_when_const() && !resident.has_pointer_store &&
        open_count == (is_open ? 1 : 0))
      change.rewires = false;
    change.links_outward = has_other_targets || writes_anywhere;
    change.exposes = stores_pointers && (resident.is_followed || is_open) &&
                     (writes_other_memory || written_count > (resident.is_written ? 1 : 0));
    // It may share an object with another.
    reaches_exposed_ = reaches_exposed_ || (change.rewires && is_open);
  }
}

void launch_residents::add_exposed() {
  std::vector<reached_resident> unnamed;
  for (resident_state* state : lock_.lock_for_exposed(stream_.device)) {
    reached_resident* named = find(state);
    resident_change& change =
        (named != nullptr ? *named : unnamed.emplace_back(reached_resident{state})).change;
    change.writes_below_root = change.rewires = change.links_outward = true;
  }
  reached_.insert(reached_.end(), unnamed.begin(), unnamed.end());
  std::ranges::sort(reached_, {}, &reached_resident::state);
}

void launch_residents::expect_kernel() {
  capture* const recording = reached_.empty() ? nullptr : active_capture();
  for (const reached_resident& resident : reached_) {
    resident.state->expect(resident.change);
    if (recording != nullptr)
      resident.state->keep_in(*recording);
  }
  if (reaches_exposed_ && is_capturing())
    guard_replays();
  if (!must_settle_)
    lock_.unlock();
}

void launch_residents::guard_replays() {
  replay_guard guard{.device = &stream_.device,
                     .subject = kernel_.subject,
                     .seen = {},
                     .may_give_storage = kernel_.code.needs.allocates || !settles_only_for_heap_};
  for (const reached_resident& resident : reached_) {
    if (resident.state->is_exposed() || resident.change.rewires)
      guard.seen.push_back(resident.state);
    guard.may_give_storage = guard.may_give_storage || resident.state->holds_pointers();
  }
  active_capture()->before_replay.emplace_back(std::move(guard));
}

void launch_residents::release(address_range launch_image) {
  if (!must_settle_)
    return;
  // A kernel that leaves as many blocks as it found has not given one to a resident that had none of that
  // heap.
  const bool has_changed_heap = heap_ && heap_->inspect();
  if (has_changed_heap || !settles_only_for_heap_)
    settle(launch_image);
  lock_.unlock();
}

void launch_residents::settle(address_range launch_image) {
  if (reaches_exposed_ && has_exposed_residents())
    wait_for_all_work(); // Other streams may still be changing them.
  device_view view(stream_);
  view.add(launch_image);
  std::exception_ptr first_failure;
  for (const reached_resident& resident : reached_) {
    if (!resident.change.rewires)
      continue;
    try {
      const std::string problem = resident.state->settle(
          stream_, view, launch_image, heap_ ? heap_->memory() : nullptr, released_, taken_);
      if (!problem.empty() && !first_failure)
        first_failure = std::make_exception_ptr(marshal_error(problem));
    } catch (...) {
      resident.state->lose();
      first_failure = first_failure ? first_failure : std::current_exception();
    }
  }
  stream_.wait();
  std::ranges::sort(taken_, {}, &taken_storage::start);
  if (first_failure)
    std::rethrow_exception(first_failure);
}

void launch_residents::redirect_buffers(const effects& uses) {
  if (taken_.empty())
    return;
  std::vector<std::pair<address, address>> written;
  for (const device_use& use : uses.device_uses())
    if (const device_region& region = use.region;
        use.writes && region.holds_pointers && !region.is_vague() && !region.is_in_resident)
      written.emplace_back(region.range.begin, region.range.end);
  sort_unique(written);
  for (const auto& [begin, end] : written)
    redirect({begin, end});
  stream_.wait();
}

/// The launch has no table for the elements, so any aligned word with such an address counts as a pointer.
void launch_residents::redirect(address_range buffer) {
  constexpr std::size_t word_size = sizeof(address);
  constexpr std::size_t most_words = 1 << 20;
  std::vector<address> words;
  auto is_taken = [&](address word) { return find_taken(taken_, word) != nullptr; };
  for (address at = (buffer.begin + word_size - 1) / word_size * word_size; at + word_size <= buffer.end;
       at += words.size() * word_size) {
    words.resize(std::min(most_words, (buffer.end - at) / word_size));
    stream_.download(words.data(), pointer_to(at), words.size() * word_size);
    // Only the words that change are written, since other streams may be using the rest.
    for (auto run = std::ranges::find_if(words, is_taken); run != words.end();) {
      const auto run_end = std::find_if_not(run, words.end(), is_taken);
      for (address& word : std::span(run, run_end))
        word = find_taken(taken_, word)->to_new(word);
      stream_.upload(pointer_to(at + ((run - words.begin()) * word_size)), &*run,
                     (run_end - run) * word_size);
      run = std::find_if(run_end, words.end(), is_taken);
    }
  }
}

void launch_residents::add_heap_to(device_view& view) {
  if (!heap_)
    return;
  resident_memory& memory = *heap_->memory();
  view.add({memory.range().begin, memory.range().begin + memory.used});
  if (heap_->memory().use_count() == 1)
    memory.end_with_launch();
}

} // namespace kernelc::detail
