#include "launch/transport.hpp"

#include "base/sanitizers.hpp"

#include <algorithm>

namespace kernelc::detail {
namespace {

constexpr std::size_t largest_mapped = std::size_t{64} << 10;
constexpr std::size_t largest_inlined = std::size_t{64} << 10;
constexpr std::size_t largest_pinned = std::size_t{64} << 20;
constexpr std::size_t redzone = 128;
/// What an emulated GPU finds wherever nothing was sent. Eight of these are no valid address.
constexpr unsigned char poison = 0xa5;

/// Pointers into an image that has no memory are still compared and subtracted. No mapping lies this high.
constexpr address unmapped_base = address{1} << 60;

bool is_sanitized(const device_state& device) {
  return device.is_cpu && has_address_sanitizer() && !device.native().wants_pooling();
}

} // namespace

std::size_t transport::gap_for(const device_state& device) { return is_sanitized(device) ? redzone : 1; }

transport::transport(stream_state& stream, format::target_kind target, const object_graph& graph,
                     image& layout, std::vector<std::byte>& spare, bool reads_little, bool is_unawaited)
    : stream_(stream), target_(target), graph_(graph), layout_(layout),
      is_sanitized_(target == format::target_kind::cpu && is_sanitized(stream.device)) {
  const std::size_t size = layout.allocation_size();
  if (layout.is_touched() && size <= largest_mapped && !is_sanitized_ && !is_capturing() &&
      target != format::target_kind::emulated_gpu && reads_little) {
    method_ = method::mapped;
    pinned_ = stream.staging(size);
    layout.place(address_of(pinned_.data()));
    staging_ = on_device(0);
    return;
  }

  // The CPU's entry takes no inputs, so it needs the whole image. The host writes what a GPU would not be
  // sent at once, which rules out memory that the stream's earlier work may still be using.
  if (target == format::target_kind::cpu && (layout.is_touched() || graph.segments.size() > 1))
    memory_ = allocate(stream.device, memory_kind::device, size);
  else if (layout.is_touched())
    memory_ = stream.scratch(size);
  layout.place(memory_ ? address_of(memory_.data()) : unmapped_base);

  // A host that runs far ahead would otherwise hold pinned memory and an event for each launch.
  if (is_unawaited && target == format::target_kind::gpu && layout.uploaded().size() <= largest_inlined)
    method_ = method::inlined;
  if (method_ != method::inlined && layout.uploaded().size() + layout.returned().size() != 0 &&
      layout.staged_size() <= largest_pinned) {
    method_ = method::pinned;
    pinned_ = stream.staging(layout.staged_size());
    staging_ = pinned_.data();
  } else {
    spare.resize(std::max(spare.size(), layout.staged_size() + allocation_alignment));
    staging_ = spare.data() + -address_of(spare.data()) % allocation_alignment;
  }
}

void transport::send() {
  layout_.stage(staging_, nullptr);
  const byte_range staged = layout_.uploaded();
  bytes_sent_ = staged.size();
  if (target_ == format::target_kind::cpu && (memory_ || method_ == method::mapped))
    send_to_cpu();
  if (target_ == format::target_kind::emulated_gpu && memory_)
    stream_.fill(memory_.data(), poison, layout_.allocation_size());

  auto move = [&](std::size_t offset, const std::byte* source, std::size_t size, bool is_direct) {
    if (size == 0)
      return;
    if (method_ == method::mapped || is_sanitized_)
      count_transfer(direction::to_device, size);
    else if (is_direct)
      stream_.copy(on_device(offset), source, size, direction::to_device);
    else
      stream_.upload(on_device(offset), source, size);
  };
  move(staged.begin, staging_ + staged.begin, staged.size(), method_ != method::pageable);
  for (const index i : layout_.unstaged()) {
    if (const segment& whole = graph_.segments[i]; layout_.route(i).uploads) {
      move(layout_.offset(i), pointer_to(whole.start), whole.used, false);
      bytes_sent_ += whole.used;
    }
  }
  poison_gaps(true);
}

/// Under a sanitizer this writes everything, since an enqueued copy would run into the poisoned gaps.
void transport::send_to_cpu() {
  for (const index i : layout_.segments()) {
    const segment& whole = graph_.segments[i];
    const bool is_output = layout_.route(i).returns && !layout_.route(i).uploads;
    // A segment that keeps its order may have a place among the staged ones, and yet not have been written
    // there.
    const bool is_written = layout_.is_staged(i) && (whole.has_slots || layout_.route(i).uploads);
    const std::byte* source = is_written ? staging_ + layout_.offset(i) : pointer_to(whole.start);
    if (!is_output && (is_sanitized_ || !layout_.route(i).uploads) && source != on_device(layout_.offset(i)))
      std::memcpy(on_device(layout_.offset(i)), source, whole.used);
  }
}

void transport::poison_gaps(bool is_poisoned) const {
  if (!is_sanitized_ || !memory_)
    return;
  (is_poisoned ? __asan_poison_memory_region : __asan_unpoison_memory_region)(memory_.data(), memory_.size());
  for (const index i : layout_.segments())
    __asan_unpoison_memory_region(on_device(layout_.offset(i)), graph_.segments[i].size);
}

void transport::receive() {
  if (is_sanitized_) {
    stream_.wait();
    poison_gaps(false);
  }
  const byte_range staged = layout_.returned();
  if (staged.size() != 0) {
    if (method_ == method::mapped)
      count_transfer(direction::from_device, staged.size());
    else if (method_ == method::pinned)
      stream_.copy(staging_ + staged.begin, on_device(staged.begin), staged.size(), direction::from_device);
    else
      stream_.download(staging_ + staged.begin, on_device(staged.begin), staged.size());
  }
  stream_.synchronize();
}

std::size_t transport::bytes_received() const {
  std::size_t bytes = layout_.returned().size();
  for (const index i : layout_.unstaged())
    bytes += layout_.route(i).returns ? graph_.segments[i].used : 0;
  return bytes;
}

} // namespace kernelc::detail
