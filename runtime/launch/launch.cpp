// A launch from start to end: `launch_job::run` names the steps.
#include <kernelc/launch.hpp>

#include "base/hand_over.hpp"
#include "base/thread_cache.hpp"
#include "device/capture.hpp"
#include "device/validate.hpp"
#include "launch/effects.hpp"
#include "launch/entry_choice.hpp"
#include "launch/kernel_plan.hpp"
#include "launch/launch_memo.hpp"
#include "launch/trace.hpp"
#include "launch/transport.hpp"
#include "marshal/loans.hpp"
#include "marshal/resident_state.hpp"
#include "marshal/write_back.hpp"

#include <algorithm>
#include <mutex>
#include <optional>

namespace kernelc::detail {
namespace {

/// A straight kernel of more threads would fetch the same data across the bus too often.
constexpr std::uint64_t most_mapped_threads = 8192;

/// All the vectors of a launch, kept by each thread so that its next launch allocates nothing.
struct workspace {
  std::vector<std::byte> block;
  std::vector<address_range> lent;
  std::vector<address_range> outputs;
  std::vector<address> unconstructed;
  std::vector<pending_static> statics;
  object_graph graph;
  visited_set visited;
  effects uses;
  image layout;
  std::vector<std::byte> staging;
  std::vector<std::byte> parameters;
  std::vector<std::byte> before;
  memo_ring memos;
};

class workspace_lease {
public:
  workspace_lease() : held_(thread_cache<workspace>::take()) {
    if (!held_)
      held_ = std::make_unique<workspace>();
  }
  workspace_lease(const workspace_lease&) = delete;
  workspace_lease& operator=(const workspace_lease&) = delete;
  ~workspace_lease() {
    // Fresh pages cost more than a walk does, so a large one is kept for as long as launches need it.
    constexpr std::size_t always_kept = std::size_t{64} << 20;
    const workspace& work = *held_;
    if (work.graph.capacity_bytes() + work.before.capacity() + work.staging.capacity() <= always_kept ||
        (work.graph.pieces.size() >= work.graph.pieces.capacity() / 4 &&
         work.layout.staged_size() >= work.staging.size() / 4))
      thread_cache<workspace>::keep(std::move(held_));
  }

  workspace& operator*() const { return *held_; }

private:
  std::unique_ptr<workspace> held_;
};

class launch_job {
public:
  launch_job(const registered_kernel& kernel, const config& shape, stream_state& stream, workspace& work)
      : kernel_(kernel), plan_(kernel_plan::of(kernel, stream.device)), shape_(shape), stream_(stream),
        work_(work), needs_(plan_.code.needs) {}

  void run(const launch_arguments& arguments, bool waits);

private:
  std::optional<memo_key> key_for_memo() const;
  bool repeat(const memo_key& key, const launch_arguments& arguments, bool waits);
  void gather(const launch_arguments& arguments);
  void walk();
  void find_statics();
  void check_residents() const;
  void refuse_returns() const;
  bool residents_may_stray() const;
  void provide_services();
  void enqueue(transport& route, const std::optional<memo_key>& key);
  void finish(transport& route);
  std::vector<memory_handle> rebuild_residents();
  void mark(launch_trace::moment now, bool waits = false);
  void report(launch_trace facts);

  const registered_kernel& kernel_;
  const kernel_plan& plan_;
  const config& shape_;
  stream_state& stream_;
  workspace& work_;
  const format::needs& needs_;
  entry_set allowed_;
  const format::entry* entry_ = nullptr;
  walk_setup setup_;
  memory_handle heap_;
  std::optional<launch_trace> trace_;
};

void launch_job::run(const launch_arguments& arguments, bool waits) {
  if (is_tracing())
    trace_.emplace().mark(launch_trace::started);
  const std::optional<memo_key> key = key_for_memo();
  if (key && repeat(*key, arguments, waits))
    return;

  // As on the host, one thread constructs a static variable while the others wait.
  std::unique_lock<std::recursive_mutex> constructing;
  if (std::ranges::any_of(plan_.globals, &kernel_plan::global::guard))
    constructing = std::unique_lock(immortal([] { return new std::recursive_mutex; }));
  gather(arguments);
  if (work_.unconstructed.empty())
    constructing = {};
  walk();
  work_.uses.analyse(plan_, work_.graph);
  allowed_ = entries_for_arguments(plan_, work_.uses);
  entry_ = &choose_entry(plan_, allowed_, shape_, stream_.device.native());
  work_.uses.choose_directions(*entry_, work_.outputs);
  find_statics();
  check_residents();
  if (!waits)
    refuse_returns();
  // The heap and the image end with the launch, so a resident that may point into them cannot wait.
  waits = waits || residents_may_stray();
  work_.layout.lay_out(work_.graph, transport::gap_for(stream_.device));

  std::optional<stream_turn> turn;
  if (waits)
    turn.emplace(stream_);
  const std::uint64_t blocks = std::uint64_t{shape_.grid.x} * shape_.grid.y * shape_.grid.z;
  const bool reads_little =
      plan_.code.is_straight &&
      blocks <= most_mapped_threads / (shape_.block.x * shape_.block.y * shape_.block.z);
  transport route(stream_, plan_.target.kind, work_.graph, work_.layout, work_.staging, reads_little);

  try {
    provide_services();
    route.send();
    write_back::remember(work_.graph, work_.layout, route.staging(), work_.before);
    mark(launch_trace::uploaded, waits);
    enqueue(route, key);
    mark(launch_trace::ran, waits);
    if (waits)
      finish(route);
  } catch (...) {
    report({.waits = waits, .has_failed = true, .bytes_up = route.bytes_sent()});
    throw;
  }
  if (trace_)
    report({.waits = waits, .bytes_up = route.bytes_sent(), .bytes_down = route.bytes_received()});
}

std::optional<memo_key> launch_job::key_for_memo() const {
  if (plan_.target.kind == format::target_kind::cpu || needs_.allocates || !work_.lent.empty() ||
      is_capturing())
    return std::nullopt;
  return memo_key{&plan_, registry_generation(), stream_.id};
}

/// Runs the launch from a memo, if there is one for it.
bool launch_job::repeat(const memo_key& key, const launch_arguments& arguments, bool waits) {
  launch_memo* memo = work_.memos.find(key, arguments);
  if (memo == nullptr)
    return false;
  entry_ = &choose_entry(plan_, memo->allowed(), shape_, stream_.device.native());
  if (!memo->serves(*entry_))
    return false;

  std::optional<stream_turn> turn;
  if (waits)
    turn.emplace(stream_);
  try {
    mark(launch_trace::uploaded, waits);
    stream_.launch({&kernel_, &plan_.target, entry_, shape_, memo->refresh(arguments)});
    mark(launch_trace::ran, waits);
    if (waits)
      stream_.synchronize();
  } catch (...) {
    report({.is_repeat = true, .waits = waits, .has_failed = true});
    throw;
  }
  if (trace_)
    report({.is_repeat = true, .waits = waits});
  return true;
}

/// Fills the argument block, with host pointers still.
void launch_job::gather(const launch_arguments& arguments) {
  if (arguments.count != plan_.arguments.size())
    throw launch_error(plan_.subject + " takes " + std::to_string(plan_.arguments.size()) +
                       " arguments, but " + std::to_string(arguments.count) + " were given");
  work_.block.assign(plan_.block.size + 1, std::byte{});
  std::byte* block = work_.block.data();
  for (std::size_t i = 0; i < arguments.count; ++i)
    std::memcpy(block + plan_.arguments[i].offset, arguments.values[i], plan_.arguments[i].size);

  work_.outputs.clear();
  for (const output_range& one :
       std::span(arguments.outputs, arguments.outputs != nullptr ? arguments.count : 0))
    if (one.size != 0)
      work_.outputs.push_back({address_of(one.data), address_of(one.data) + one.size});

  work_.unconstructed.clear();
  for (const kernel_plan::global& one : plan_.globals) {
    store(block + one.offset, one.location);
    if (one.guard != 0 &&
        __atomic_load_n(reinterpret_cast<const char*>(pointer_to(one.guard)), __ATOMIC_ACQUIRE) == 0)
      work_.unconstructed.push_back(one.location);
  }
}

void launch_job::walk() {
  const address block = address_of(work_.block.data());
  setup_ = {.tables = &plan_.tables,
            .subject = &plan_.subject,
            .device = &stream_.device,
            .lent = work_.lent,
            .unconstructed = work_.unconstructed,
            .first_global = plan_.globals.empty() ? ~address{0} : block + plan_.globals.front().offset};
  walker arguments(setup_, work_.graph, work_.visited);
  arguments.add_root(block, plan_.block);
  arguments.run();
  work_.graph.merge(true);
  arguments.resolve_loose_slots();
}

void launch_job::check_residents() const {
  for (const resident_state* resident : work_.uses.residents())
    if (const char* problem = resident->problem_for(plan_.tables))
      for (const slot& one : work_.graph.slots)
        if (one.kind == slot_kind::device && work_.graph.device_targets[one.target].resident == resident)
          path_finder(work_.graph, nullptr, plan_.subject).fail(one.holder, one.at, problem);
}

void launch_job::find_statics() {
  work_.statics.clear();
  object_graph& graph = work_.graph;
  auto piece_at = [&](address location) {
    auto found = std::ranges::find_if(
        graph.pieces, [&](const piece& one) { return one.parent == 0 && one.start == location; });
    return found != graph.pieces.end() ? static_cast<index>(found - graph.pieces.begin()) : none;
  };
  auto keep_on_device = [&](index piece) {
    graph.pieces[piece].returns = false;
    segment& holder = graph.segment_of(piece);
    holder.returns = holder.returns && holder.piece_count > 1;
  };
  for (const kernel_plan::global& one : plan_.globals) {
    const index guard = one.guard != 0 ? piece_at(one.guard) : none;
    if (guard == none)
      continue;
    if (std::ranges::find(work_.unconstructed, one.location) == work_.unconstructed.end()) {
      // The kernel's code that would construct it will not run.
      keep_on_device(guard);
      const index variable = piece_at(one.location);
      if (variable != none && graph.pieces[variable].is_const && !one.type->has_mutable)
        keep_on_device(variable);
    } else if (!one.type->is_flat) {
      work_.statics.push_back({piece_at(one.location), guard, one.type});
      graph.segment_of(work_.statics.back().variable).has_slots = true;
    }
  }
}

void launch_job::refuse_returns() const {
  // If nothing else comes back, a shared pointer's counts end as they began.
  for (const piece& one : work_.graph.pieces)
    if (one.returns && one.size != 0 && one.owner != ownership::stand_in)
      path_finder(work_.graph, nullptr, plan_.subject)
          .fail(one.parent, one.via,
                std::string("may be written, so it would have to come back, which it cannot ") +
                    (is_capturing() ? "in a graph" : "in launch_async") +
                    ". Keep it in a buffer or a resident, make it const, or use launch");
}

bool launch_job::residents_may_stray() const {
  const effects& uses = work_.uses;
  return !uses.rewired_residents().empty() &&
         (needs_.allocates || uses.may_leak_image() || uses.residents().size() > 1);
}

/// Comes after the analysis, for which these pointers lead nowhere.
void launch_job::provide_services() {
  const format::kernel& info = kernel_.info;
  if (needs_.can_fail && info.failure_offset != format::no_offset)
    store(work_.block.data() + info.failure_offset, stream_.failure_address());
  if (needs_.allocates && info.heap_offset != format::no_offset) {
    heap_ = stream_.new_heap();
    store(work_.block.data() + info.heap_offset, heap_.data());
  }
}

void launch_job::enqueue(transport& route, const std::optional<memo_key>& key) {
  const format::kernel& info = kernel_.info;
  const format::entry& entry = *entry_;
  const index block_segment = work_.graph.piece_segments[0];
  const address block_on_device = work_.layout.device_address(block_segment);
  const std::byte* block = route.staging() + work_.graph.segments[block_segment].offset;
  std::span<const std::byte> parameters(block, info.arguments_size);
  if (plan_.target.kind != format::target_kind::cpu) {
    const bool takes_block = entry.block_address_position != format::no_offset;
    work_.parameters.resize(entry.parameters_size());
    work_.uses.pack_inputs(entry, route.staging(), work_.parameters.data());
    if (takes_block)
      store(work_.parameters.data() + entry.block_address_position, block_on_device);
    parameters = work_.parameters;
    if (key && !work_.layout.is_touched())
      work_.memos.oldest().record(*key, work_.graph, work_.uses, allowed_, entry, parameters);
  }
  work_.uses.note_resident_writes();
  if (capture* recording = active_capture()) {
    for (const device_target& one : work_.graph.device_targets)
      recording->keep(pointer_to(one.range.begin));
    for (const resident_state* resident : work_.uses.residents())
      resident->keep_in(*recording);
  }
  stream_.launch({&kernel_, &plan_.target, entry_, shape_, parameters});
}

void launch_job::finish(transport& route) {
  try {
    route.receive();
  } catch (const kernel_error&) {
    try {
      rebuild_residents();
    } catch (
        const marshal_error&) { // NOLINT(bugprone-empty-catch): the resident's next use reports its loss.
    }
    throw;
  }

  write_back results(work_.graph, work_.layout, route.staging());
  device_view view(stream_);
  const bool has_changed = results.has_changed(work_.before);
  if (has_changed) {
    view.add(work_.layout.range(), route.staging(), work_.layout.staged_size());
    if (heap_)
      view.add_heap(heap_);
    for (const resident_state* resident : work_.uses.residents())
      resident->add_regions(view);
  }
  // The caller's objects may have taken over storage that a resident is about to replace.
  const std::vector<memory_handle> replaced = rebuild_residents();
  if (has_changed) {
    walk_setup setup{
        .tables = &plan_.tables, .subject = &plan_.subject, .device = &stream_.device, .view = &view};
    results.prepare(setup, work_.visited, work_.statics);
  }
  results.commit(stream_);
}

std::vector<memory_handle> launch_job::rebuild_residents() {
  std::vector<memory_handle> replaced;
  if (!residents_may_stray())
    return replaced;
  device_view view(stream_);
  const bool has_blocks = heap_ && view.add_heap(heap_);
  if (!has_blocks && !work_.uses.may_leak_image() && work_.uses.residents().size() == 1)
    return replaced;
  if (work_.layout.is_touched())
    view.add(work_.layout.range());
  for (const resident_state* resident : work_.uses.residents())
    resident->add_regions(view);
  const auto& rewired = work_.uses.rewired_residents();
  try {
    replaced.reserve(rewired.size());
    for (resident_state* resident : rewired)
      replaced.push_back(resident->rebuild(stream_, view));
  } catch (...) {
    // One that fails takes the rest with it, since they too may point into the heap.
    for (resident_state* resident : std::span(rewired).subspan(replaced.size()))
      resident->lose();
    throw;
  }
  return replaced;
}

/// A trace times each phase by itself, which otherwise nothing waits for.
void launch_job::mark(launch_trace::moment now, bool waits) {
  if (!trace_)
    return;
  if (waits)
    stream_.wait();
  trace_->mark(now);
}

/// Adds what the job knows to `facts`, and writes them to the trace, if there is one.
void launch_job::report(launch_trace facts) {
  if (!trace_)
    return;
  mark(launch_trace::ended);
  facts.kernel = kernel_.info.name;
  facts.shape = shape_;
  facts.entry = name_of(entry_->kind);
  facts.times = trace_->times;
  write_trace(facts);
}

} // namespace

void launch_kernel(const void* function, const config& shape, const stream& on, launch_mode mode,
                   const launch_arguments& arguments) {
  try {
    const workspace_lease work;
    take_loans((*work).lent);
    const registered_kernel& kernel = find_kernel(function);
    if (validate(shape, kernel, state_of(on).device))
      launch_job(kernel, shape, state_of(on), *work)
          .run(arguments, mode == launch_mode::wait && !is_capturing());
  } catch (const std::bad_alloc&) {
    throw out_of_memory("out of host memory during a launch");
  }
}

} // namespace kernelc::detail
