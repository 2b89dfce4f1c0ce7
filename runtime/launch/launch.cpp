// A launch from start to end, in three steps.
//
//   acquire  finds what the arguments reach and what the kernel does to it, chooses the entry, and sends
//            what the kernel needs. All that can be refused is refused here.
//   run      packs the entry's parameters, and enqueues it.
//   release  waits, settles the residents, and makes the caller's objects what the kernel left of them.
//            A launch that does not wait has nothing to release.
//
// A launch that repeats an earlier one on device memory skips all but the enqueuing: see launch_memo.hpp.
#include <kernelc/launch.hpp>

#include "device/capture.hpp"
#include "device/foreign_capture.hpp"
#include "device/stacks.hpp"
#include "device/validate.hpp"
#include "launch/entry_choice.hpp"
#include "launch/extents.hpp"
#include "launch/lasting_heap.hpp"
#include "launch/prepared_kernel.hpp"
#include "launch/strays.hpp"
#include "launch/tentative.hpp"
#include "launch/trace.hpp"
#include "launch/transport.hpp"
#include "launch/workspace.hpp"
#include "marshal/find/send_walker.hpp"
#include "marshal/move/write_back.hpp"
#include "residency/loans.hpp"
#include "residency/tracked/signal_delay.hpp"
#include "residency/tracked/unfinished_launch.hpp"

#include <unistd.h>

#include <atomic>
#include <cassert>
#include <mutex>
#include <optional>

namespace kernelc::detail {
namespace {

/// A straight kernel of more threads would fetch the same data across the bus too often.
constexpr std::uint64_t most_mapped_threads = 8192;

launch_identity next_identity() {
  static std::atomic<std::uint64_t> count;
  launch_identity next{.number = count++, .entropy = 0};
  if (getentropy(&next.entropy, sizeof next.entropy) != 0)
    throw error("the operating system gives no random numbers");
  return next;
}

class launch_job {
public:
  launch_job(const prepared_kernel& kernel, const config& shape, stream_state& stream, workspace& work,
             bool waits)
      : kernel_(kernel), shape_(shape), stream_(stream), work_(work), waits_(waits),
        residents_(kernel_, stream, work.residents), blocks_(stream, work.blocks) {}

  /// `memo` is the one that matches, if any.
  void perform(const launch_arguments& arguments, const std::optional<memo_key>& key, launch_memo* memo);

private:
  bool repeat(launch_memo& memo, const launch_arguments& arguments);

  void acquire(const launch_arguments& arguments);
  void fill_argument_block(const launch_arguments& arguments);
  void walk();
  void send();
  void provide_services();

  void run(const std::optional<memo_key>& key, const launch_arguments& arguments);
  void record(const memo_key& key, const planned_launch& plan);
  std::span<const std::byte> pack_parameters();

  void release();
  void skip_wait_if_unseen();
  void note_enqueued();

  void mark(launch_trace::moment now, bool waits = false);
  void report(launch_trace facts);

  const prepared_kernel& kernel_;
  const config& shape_;
  stream_state& stream_;
  workspace& work_;
  bool waits_;
  bool skips_wait_ = false; ///< It is a `launch`, but nothing can tell that it does not wait.
  tentative_scope* const tentative_ = tentative_scope::current;
  std::vector<std::byte> baseline_; ///< Of a tentative launch: what may come back, as it was sent.
  unfinished_launch unfinished_;
  std::optional<launch_trace> trace_;

  // Set by `acquire`, in this order.
  std::unique_lock<std::recursive_mutex> constructing_statics_;
  entry_set allowed_;
  const format::entry* entry_ = nullptr;
  launch_residents residents_;
  std::optional<stream_turn> turn_;
  launch_blocks blocks_;
  std::size_t kept_bytes_sent_ = 0; ///< To memory that outlasts the launch.
  std::optional<transport> transport_;
  memory_handle heap_; ///< If the launch has one of its own.
};

void launch_job::perform(const launch_arguments& arguments, const std::optional<memo_key>& key,
                         launch_memo* memo) {
  if (is_tracing())
    trace_.emplace().mark(launch_trace::started);
  if (memo != nullptr && repeat(*memo, arguments))
    return;
  try {
    acquire(arguments);
    mark(launch_trace::uploaded, waits_);
    run(key, arguments);
    mark(launch_trace::ran, waits_);
    if (waits_)
      release();
  } catch (...) {
    if (transport_)
      report({.waits = waits_, .has_failed = true, .bytes_up = kept_bytes_sent_ + transport_->bytes_sent()});
    throw;
  }
  if (trace_)
    report({.waits = waits_,
            .bytes_up = kept_bytes_sent_ + transport_->bytes_sent(),
            .bytes_down = transport_->bytes_received()});
}

/// Runs the launch from the memo, if that can serve it.
bool launch_job::repeat(launch_memo& memo, const launch_arguments& arguments) {
  entry_ = &choose_entry(kernel_, memo.allowed(), shape_, stream_.device.native());
  if (!memo.serves(*entry_))
    return false;
  memo.note_repeat(shape_, *entry_);

  if (waits_)
    turn_.emplace(stream_);
  if (!blocks_.acquire_again(memo.claims())) {
    memo.forget();
    turn_.reset();
    return false;
  }
  if (!memo.uses_device_memory())
    skip_wait_if_unseen();
  try {
    kept_bytes_sent_ = blocks_.send() + memo.kept().refresh(stream_);
    if (tentative_ != nullptr)
      tentative_->save_blocks(kernel_.code, blocks_.claims(), stream_);
    mark(launch_trace::uploaded, waits_);
    stream_.launch(
        {&kernel_.registered, &kernel_.target, entry_, shape_, memo.refresh(arguments), nullptr, &entry_});
    note_enqueued();
    mark(launch_trace::ran, waits_);
    if (waits_)
      stream_.synchronize();
  } catch (...) {
    memo.forget();
    report({.is_repeat = true, .waits = waits_, .has_failed = true, .bytes_up = kept_bytes_sent_});
    throw;
  }
  if (trace_)
    report({.is_repeat = true, .waits = waits_, .bytes_up = kept_bytes_sent_});
  return true;
}

void launch_job::acquire(const launch_arguments& arguments) {
  constructing_statics_ = work_.variables.read_guards(kernel_);
  fill_argument_block(arguments);
  walk();
  blocks_.find(work_.graph);
  work_.variables.find_pieces(kernel_, work_.graph);
  work_.uses.analyse(kernel_, work_.graph);
  check_strays(kernel_, work_.graph, work_.uses);
  check_extents(kernel_, work_.graph, work_.uses);
  if (tentative_ != nullptr)
    check_partial_arrays(kernel_, work_.graph, work_.uses, *tentative_);

  allowed_ = blocks_.without_stale_inputs(entries_for_arguments(kernel_, work_.uses), kernel_, work_.graph,
                                          work_.uses);
  entry_ = &choose_entry(kernel_, allowed_, shape_, stream_.device.native());
  work_.ways.choose(kernel_, *entry_, work_.graph, work_.uses, work_.outputs, work_.variables.unchanged());
  residents_.acquire(work_.graph, work_.uses);
  if (!waits_)
    work_.ways.refuse_returns(kernel_, work_.graph);
  waits_ = waits_ || residents_.must_settle();
  if (waits_)
    turn_.emplace(stream_);
  // A resident that settles takes over storage, and looks for it in the image.
  if (blocks_.acquire(work_.graph, work_.uses, work_.ways, /*may_stay=*/!residents_.must_settle())) {
    if (work_.ways.has_returns(work_.graph))
      waits_ = true;
    else if (work_.uses.device_uses().empty() && residents_.empty())
      skip_wait_if_unseen();
  }
  send();
}

/// For a launch that uses no device memory but tracked blocks, and from which nothing comes back.
void launch_job::skip_wait_if_unseen() {
  // The CPU device is quicker on the calling thread, and only a wait tells of its deadlocks.
  const format::needs& needs = kernel_.code.needs;
  const bool runs_alone = kernel_.target.kind == format::target_kind::gpu ||
                          (kernel_.target.kind == format::target_kind::emulated_gpu && !needs.cooperates);
  if (!waits_ || trace_ || blocks_.claims().empty() || needs.can_fail || !runs_alone ||
      stream_.has_awaited_work())
    return;
  skips_wait_ = true;
  waits_ = false;
  turn_.reset();
}

void launch_job::note_enqueued() {
  blocks_.release();
  if (skips_wait_) {
    unfinished_.leave_on(stream_);
    work_.throttle.add(stream_, kept_bytes_sent_ + (transport_ ? transport_->bytes_sent() : 0));
  } else if (waits_) {
    unfinished_.end_with_wait_for(stream_);
  }
}

/// With host pointers still.
void launch_job::fill_argument_block(const launch_arguments& arguments) {
  if (arguments.count != kernel_.arguments.size())
    throw launch_error(kernel_.subject + " takes " + std::to_string(kernel_.arguments.size()) +
                       " arguments, but " + std::to_string(arguments.count) + " were given");
  work_.argument_block.assign(kernel_.argument_block.size + 1, std::byte{});
  std::byte* bytes = work_.argument_block.data();
  for (std::size_t i = 0; i < arguments.count; ++i)
    std::memcpy(bytes + kernel_.arguments[i].offset, arguments.values[i], kernel_.arguments[i].size);
  for (const prepared_kernel::global& variable : kernel_.globals)
    store(bytes + variable.offset, variable.location);

  work_.outputs.clear();
  for (const output_range& output :
       std::span(arguments.outputs, arguments.outputs != nullptr ? arguments.count : 0))
    if (output.size != 0)
      work_.outputs.push_back({address_of(output.data), address_of(output.data) + output.size});
}

void launch_job::walk() {
  const address start = address_of(work_.argument_block.data());
  const send_options options{
      .device = stream_.device, .lent = work_.lent, .unconstructed = work_.variables.unconstructed()};
  send_walker arguments({kernel_.tables, kernel_.subject}, options, work_.graph, work_.visited);
  arguments.add_root(start, &kernel_.argument_block);
  arguments.complete();
  assert(work_.graph.segment_of(0).has_slots && "the argument block is staged");
}

void launch_job::send() {
  work_.layout.lay_out(work_.graph, work_.ways.chosen(), transport::gap_for(stream_.device));
  const std::uint64_t blocks = std::uint64_t{shape_.grid.x} * shape_.grid.y * shape_.grid.z;
  // Stores cross the bus without stalling a thread, so only reads count.
  const bool reads_little =
      !work_.ways.is_image_read() ||
      (kernel_.code.is_straight &&
       blocks <= most_mapped_threads / (shape_.block.x * shape_.block.y * shape_.block.z));
  transport_.emplace(stream_, kernel_.target.kind, work_.graph, work_.layout, work_.staging, reads_little,
                     skips_wait_);
  blocks_.place(work_.graph, work_.layout);
  provide_services();
  kept_bytes_sent_ = blocks_.send();
  transport_->send();
  write_back::remember(work_.graph, work_.layout, transport_->staging(), work_.before);
  if (tentative_ != nullptr) {
    tentative_->save_blocks(kernel_.code, blocks_.claims(), stream_);
    baseline_.assign(transport_->staging() + work_.layout.returned().begin,
                     transport_->staging() + work_.layout.returned().end);
  }
}

/// Comes after the analysis, for which these pointers lead nowhere.
void launch_job::provide_services() {
  const format::kernel& info = kernel_.info;
  std::byte* bytes = work_.argument_block.data();
  if (kernel_.code.needs.can_fail && info.failure_offset != format::no_offset)
    store(bytes + info.failure_offset, stream_.failure_address());
  if (kernel_.code.needs.prints_errors)
    stream_.provide_error_text();
  if (info.identity_offset != format::no_offset) {
    check_not_capturing(
        "a kernel that calls rand, drand48 or std::random_device, whose numbers each replay would "
        "repeat,");
    store(bytes + info.identity_offset, next_identity());
  }
  if (info.stack_offset != format::no_offset)
    store(bytes + info.stack_offset, stack_bytes_for(kernel_.code.needs, stream_.device.properties()));
  if (!kernel_.code.needs.allocates || info.heap_offset == format::no_offset)
    return;
  if (residents_.must_settle()) {
    check_not_capturing("a kernel that may reallocate a resident's containers");
    store(bytes + info.heap_offset, residents_.open_heap());
  } else if (uses_lasting_heap(kernel_)) {
    store(bytes + info.heap_offset, lasting_heap(stream_));
  } else {
    heap_ = stream_.new_heap();
    store(bytes + info.heap_offset, heap_.data());
  }
}

void launch_job::run(const std::optional<memo_key>& key, const launch_arguments& arguments) {
  const std::span<const std::byte> parameters = pack_parameters();
  if (key && residents_.empty())
    record(*key, {arguments, work_.graph, work_.uses, allowed_, *entry_, parameters, blocks_.claims()});
  residents_.expect_kernel();
  if (capture* recording = active_capture())
    for (const device_target& target : work_.graph.device_targets)
      recording->keep(pointer_to(target.range.begin));
  stream_.launch({&kernel_.registered, &kernel_.target, entry_, shape_, parameters, nullptr, &entry_});
  note_enqueued();
}

void launch_job::record(const memo_key& key, const planned_launch& plan) {
  constexpr std::size_t fewest_pointers_kept = 64;
  const image& layout = work_.layout;
  // Other threads may be changing the counts of shared pointers, which only a large launch is worth reading.
  if (!layout.is_touched() && plan.graph.owners.empty() && launch_memo::is_small(plan.graph)) {
    work_.memos.make_room(key).record(key, plan);
    return;
  }
  if (tracked_heap == nullptr || plan.graph.slots.size() < fewest_pointers_kept || transport_->is_mapped() ||
      entry_->block_address_position != format::no_offset || work_.ways.has_returns(plan.graph) ||
      !kept_image::can_keep(layout) || !work_.memos.is_worth_recording(key))
    return;
  launch_memo& memo = work_.memos.make_room(key);
  try {
    if (memo.record(key, plan) && layout.is_touched())
      memo.keep_image(plan.graph, layout, transport_->staging(), transport_->share_memory());
  } catch (const std::bad_alloc&) {
    memo = {};
  }
  work_.memos.trim(memo);
}

/// The CPU device's entries take the argument block as it is. The others take their inputs.
std::span<const std::byte> launch_job::pack_parameters() {
  const object_graph& graph = work_.graph;
  auto staged = [&](index position) { return transport_->staging() + work_.layout.offset(position); };
  if (kernel_.target.kind == format::target_kind::cpu)
    return {staged(graph.piece_segments[0]), kernel_.info.arguments_size};

  work_.parameters.resize(entry_->parameters_size());
  for (const format::input& input : entry_->inputs) {
    const effects::place& source = work_.uses.places()[input.source];
    const address at = source.value + input.offset;
    const std::byte* bytes = pointer_to(at);
    if (source.where != effects::place::host)
      bytes = source.region.resident->shadow().bytes_at(at);
    else if (const segment& holder = graph.segments[source.segment]; holder.has_slots)
      bytes = staged(source.segment) + (at - holder.start); // Its pointers are relocated there.
    std::memcpy(work_.parameters.data() + input.position, bytes, input.size);
  }
  if (entry_->block_address_position != format::no_offset)
    store(work_.parameters.data() + entry_->block_address_position,
          work_.layout.device_address(graph.piece_segments[0]));
  return work_.parameters;
}

void launch_job::release() {
  const address_range image_range = work_.layout.is_touched() ? work_.layout.range() : address_range{};
  try {
    transport_->receive();
  } catch (const kernel_error&) {
    try {
      residents_.release(image_range);
    } catch (
        const marshal_error&) { // NOLINT(bugprone-empty-catch): the resident's next use reports its loss.
    }
    throw;
  }
  residents_.release(image_range);
  residents_.redirect_buffers(work_.uses);

  write_back results(work_.graph, work_.layout, transport_->staging());
  device_view view(stream_);
  if (results.has_changed(work_.before)) {
    view.add(work_.layout.range(), transport_->staging(), work_.layout.staged_size());
    for (const index i : work_.layout.outside())
      view.add(
          {work_.layout.device_address(i), work_.layout.device_address(i) + work_.graph.segments[i].size});
    if (heap_)
      view.add(
          {address_of(heap_.data()), address_of(heap_.data()) + read_heap_state(stream_, heap_.data()).used});
    residents_.add_heap_to(view);
    results.prepare({kernel_.tables, kernel_.subject}, view, work_.visited, work_.variables.pending(),
                    !residents_.empty(), residents_.taken());
  }
  if (tentative_ != nullptr)
    results.merge_from(baseline_.data(), kernel_.subject);
  results.commit(stream_);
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
  if (!facts.is_repeat) {
    facts.arguments = &work_.graph;
    facts.ways = &work_.ways.chosen();
  }
  write_trace(facts);
}

std::optional<memo_key> key_for_memo(const prepared_kernel& kernel, const stream_state& stream,
                                     const workspace& work) {
  if (kernel.target.kind == format::target_kind::cpu || kernel.code.needs.allocates ||
      kernel.info.identity_offset != format::no_offset || !work.lent.empty() || is_capturing())
    return std::nullopt;
  return memo_key{&kernel, registry_generation(), stream.id};
}

/// Most launches that do not wait are like the one before, and need no job. False if this one does.
bool enqueue_bare(const prepared_kernel& kernel, launch_memo& memo, const config& shape, stream_state& stream,
                  const launch_arguments& arguments) {
  const format::entry* entry = memo.bare_entry_for(shape);
  if (entry == nullptr || tentative_scope::current != nullptr || is_tracing())
    return false;
  stream.launch({&kernel.registered, &kernel.target, entry, shape, memo.refresh(arguments)});
  return true;
}

} // namespace

void launch_kernel(const void* function, const config& shape, const stream& on, launch_mode mode,
                   const launch_arguments& arguments) {
  const signal_delay delay;
  try {
    const workspace_lease work;
    take_loans((*work).lent);
    const registered_kernel& registered = find_kernel(function);
    stream_state& stream = state_of(on);
    const foreign_capture_scope captured(stream);
    const prepared_kernel& kernel = prepared_kernel::of(registered, stream.device);
    const std::optional<memo_key> key = key_for_memo(kernel, stream, *work);
    launch_memo* memo = key ? (*work).memos.find(*key, arguments) : nullptr;
    const bool waits = mode == launch_mode::wait && !is_capturing();
    if (memo != nullptr && !waits && enqueue_bare(kernel, *memo, shape, stream, arguments))
      return;
    if (validate(shape, registered, stream.device))
      launch_job(kernel, shape, stream, *work, waits).perform(arguments, key, memo);
  } catch (const std::bad_alloc&) {
    throw out_of_memory("out of host memory during a launch");
  }
}

} // namespace kernelc::detail
