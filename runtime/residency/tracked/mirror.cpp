#include "residency/tracked/mirror.hpp"

#include "base/hand_over.hpp"
#include "device/live_streams.hpp"
#include "residency/tracked/pages.hpp"

#include <sched.h>
#include <sys/mman.h>

#include <algorithm>
#include <cassert>
#include <cstring>
#include <mutex>

namespace kernelc::detail {
namespace {

constexpr std::size_t huge_page_chunks = huge_page_size / chunk_size;
/// The most that a thread waits for at one fault, and what the fetcher takes at a time when it reads ahead.
constexpr std::size_t most_awaited_chunks = 2 * huge_page_chunks;
constexpr std::size_t read_ahead_chunks = 4 * huge_page_chunks;
/// After this many faults that follow no pattern, each takes twice as much.
constexpr std::size_t faults_per_doubling = 128;
constexpr std::size_t most_readers = 16;
/// A larger block gives the host's memory back when it is parked.
constexpr std::size_t largest_parked_with_memory = std::size_t{32} << 20;

int protection_of(chunk_state state) {
  return state == chunk_state::on_host   ? PROT_READ | PROT_WRITE
         : state == chunk_state::on_both ? PROT_READ
                                         : PROT_NONE;
}

std::size_t round_up(std::size_t value, std::size_t step) { return (value + step - 1) / step * step; }

void follow(stream_state& stream, std::uint64_t other) {
  if (other == 0 || other == stream.id)
    return;
  for (const std::shared_ptr<fence>& pending : pending_work_of(other)) {
    stream.native().wait_for(pending->event());
    stream.note_work();
  }
}

} // namespace

/// Chunks that a thread is expected to come to.
struct mirror::scan {
  mirror* owner;
  std::uint64_t round;
  block_range chunks;
};

/// For the fetcher alone.
std::vector<mirror::scan>& mirror::scans() {
  return immortal([] { return new std::vector<scan>; });
}

mirror::mirror(large_block& pages) : block(pages) {
  // So that nothing has to allocate in a signal handler or in `free`.
  states_.reserve(pages.capacity / chunk_size);
  touches_.reserve(pages.capacity / chunk_size);
}

block_range mirror::chunks_of(block_range bytes) const {
  if (bytes.is_empty())
    return {};
  return {bytes.begin / chunk_size, std::min(states_.size(), (bytes.end - 1) / chunk_size + 1)};
}

block_range mirror::bytes_of(block_range chunks) const {
  return {chunks.begin * chunk_size, std::min(size_, chunks.end * chunk_size)};
}

bool mirror::is_all(block_range chunks, chunk_state state) const {
  return chunks.is_empty() || is_all(state) ||
         std::all_of(&states_[chunks.begin], &states_[chunks.begin] + chunks.size(),
                     [&](chunk_state other) { return other == state; });
}

template <class Use>
void mirror::for_each_run(block_range chunks, chunk_state state, Use use) {
  for (std::size_t first = chunks.begin; first < chunks.end && count(state) != 0;) {
    std::size_t end = first;
    while (end < chunks.end && states_[end] == state)
      ++end;
    if (end != first)
      use(block_range{first, end});
    first = end + 1;
  }
}

/// For a block whose pages all have the protection of `state`.
void mirror::start_over(chunk_state state) noexcept {
  size_ = block.size.load(std::memory_order_relaxed);
  states_.assign(round_up(size_, chunk_size) / chunk_size, state);
  touches_.assign(states_.size(), touch::none);
  counts_ = {};
  count(state) = states_.size();
  has_stale_chunks_.store(false, std::memory_order_relaxed);
  faults_ = 0;
  ++round_;
  ++changes_;
}

void mirror::note_state(block_range chunks, chunk_state state) noexcept {
  for (std::size_t chunk = chunks.begin; chunk < chunks.end; ++chunk)
    --count(std::exchange(states_[chunk], state));
  count(state) += chunks.size();
  has_stale_chunks_.store(count(chunk_state::on_device) != 0, std::memory_order_relaxed);
  has_host_memory_ = has_host_memory_ || protection_of(state) != PROT_NONE;
  ++changes_;
}

/// The spare pages go with the last chunk, so that neighbours in one state share a mapping.
void mirror::protect(block_range chunks, chunk_state state) noexcept {
  const std::size_t end = chunks.end == states_.size() ? block.capacity : chunks.end * chunk_size;
  protect_pages(block.start + chunks.begin * chunk_size, end - chunks.begin * chunk_size,
                protection_of(state));
  note_state(chunks, state);
}

void mirror::forget_touches() noexcept {
  if (std::exchange(faults_, 0) != 0)
    std::ranges::fill(touches_, touch::none);
  ++round_;
}

bool mirror::would_protect(const block_use& use) const {
  if (!memory_ && count(chunk_state::blank) == 0)
    return true;
  if (count(chunk_state::on_host) + count(chunk_state::on_both) == 0)
    return false;
  if (!use.written.is_empty())
    return !is_all(chunks_of(use.written), chunk_state::on_device);
  const block_range chunks = chunks_of(use.needed);
  return count(chunk_state::on_host) != 0 && !chunks.is_empty() &&
         std::count(&states_[chunks.begin], &states_[chunks.begin] + chunks.size(), chunk_state::on_host) !=
             0;
}

void mirror::place_on(device_state& device) {
  if (memory_ && device_ == &device)
    return;
  evict();
  if (count(chunk_state::blank) == 0)
    start_over(chunk_state::on_host);
  // With a byte more, a pointer just past one block is not the start of another.
  memory_ = allocate(device, memory_kind::device, size_ + 1);
  device_ = &device;
}

void mirror::order_after_others(stream_state& stream, bool writes) {
  if (writer_ == stream.id && readers_.empty())
    return;
  if (!writes && (writer_ == stream.id || std::ranges::count(readers_, stream.id) != 0))
    return;
  follow(stream, writer_);
  if (!writes && readers_.size() < most_readers)
    return readers_.push_back(stream.id);
  for (const std::uint64_t reader : readers_)
    follow(stream, reader);
  readers_.clear();
  writer_ = stream.id;
}

std::size_t mirror::upload(block_range chunks, stream_state& stream) {
  std::size_t sent = 0;
  for_each_run(chunks, chunk_state::on_host, [&](block_range run) {
    order_after_others(stream, true);
    // From here on another thread's write faults, and waits for the lock.
    protect(run, chunk_state::on_both);
    forget_touches();
    const block_range bytes = bytes_of(run);
    try {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      stream.upload(memory_.data() + bytes.begin, reinterpret_cast<void*>(block.start + bytes.begin),
                    bytes.size(), copy_rate::seldom);
    } catch (...) {
      protect(run, chunk_state::on_host);
      throw;
    }
    sent += bytes.size();
  });
  return sent;
}

std::size_t mirror::send(const block_use& use, stream_state& stream, std::uint64_t launch_number) {
  assert(lock.is_held_here() && device_ == &stream.device);
  last_use_.store(launch_number, std::memory_order_relaxed);
  order_after_others(stream, !use.written.is_empty());
  if (count(chunk_state::on_host) + count(chunk_state::blank) == 0)
    return 0;
  for_each_run(all_chunks(), chunk_state::blank, [&](block_range run) {
    order_after_others(stream, true);
    if (const block_range bytes = bytes_of(run); is_blank_zero_)
      stream.fill(memory_.data() + bytes.begin, 0, bytes.size());
    note_state(run, chunk_state::on_device);
    forget_touches();
  });

  std::size_t sent = upload(chunks_of(use.needed), stream);
  // A chunk that is written only in part keeps the rest.
  if (!use.written.is_empty() && use.written.begin % chunk_size != 0)
    sent += upload(chunks_of({use.written.begin, use.written.begin + 1}), stream);
  if (!use.written.is_empty() && use.written.end % chunk_size != 0 && use.written.end < size_)
    sent += upload(chunks_of({use.written.end - 1, use.written.end}), stream);
  return sent;
}

void mirror::note_written(block_range bytes) {
  if (const block_range chunks = chunks_of(bytes); !is_all(chunks, chunk_state::on_device)) {
    protect(chunks, chunk_state::on_device);
    forget_touches();
  }
}

std::vector<std::byte> mirror::send_unprotected(block_range bytes, stream_state& stream) {
  expose(bytes, host_access::write);
  order_after_others(stream, true);
  const auto* const first =
      reinterpret_cast<const std::byte*>(block.start + bytes.begin); // NOLINT(performance-no-int-to-ptr)
  std::vector<std::byte> sent(first, first + bytes.size());
  stream.upload(memory_.data() + bytes.begin, sent.data(), sent.size(), copy_rate::seldom);
  return sent;
}

void mirror::merge_changes(block_range bytes, std::span<const std::byte> sent) {
  std::vector<std::byte> left(sent.size());
  run_on_fetcher([&] {
    stream_state& stream = fetching_stream(*device_);
    follow(stream, writer_);
    stream.download(left.data(), memory_.data() + bytes.begin, left.size(), copy_rate::seldom);
    all_fetches.add(left.size());
  });
  auto* const first =
      reinterpret_cast<std::byte*>(block.start + bytes.begin); // NOLINT(performance-no-int-to-ptr)
  for (std::size_t i = 0; i < left.size(); ++i)
    if (left[i] != sent[i])
      first[i] = left[i];
}

void mirror::fetch(block_range chunks, chunk_state result) {
  run_on_fetcher([&] {
    stream_state& stream = fetching_stream(*device_);
    const stream_turn turn(stream);
    follow(stream, writer_);
    for (block_range part{chunks.begin, chunks.begin}; part.end < chunks.end;) {
      part = {part.end, std::min(chunks.end, round_up(part.end + 1, pages_aside::largest / chunk_size))};
      const block_range bytes = bytes_of(part);
      {
        pages_aside pages(block.start + bytes.begin, part.size() * chunk_size);
        stream.download(pages.data(), memory_.data() + bytes.begin, bytes.size(), copy_rate::seldom);
        all_fetches.add(bytes.size());
        pages.set_protection(protection_of(result));
      }
      if (const std::size_t end = part.end * chunk_size; part.end == states_.size())
        protect_pages(block.start + end, block.capacity - end, protection_of(result));
      note_state(part, result);
    }
    writer_ = 0;
  });
}

void mirror::allow(block_range chunks, host_access access) {
  const bool writes = access == host_access::write;
  for_each_run(chunks, chunk_state::on_device,
               [&](block_range run) { fetch(run, writes ? chunk_state::on_host : chunk_state::on_both); });
  for_each_run(chunks, chunk_state::blank, [&](block_range run) { protect(run, chunk_state::on_host); });
  if (writes)
    for_each_run(chunks, chunk_state::on_both, [&](block_range run) { protect(run, chunk_state::on_host); });
}

void mirror::expose(block_range bytes, host_access access) {
  assert(lock.is_held_here());
  allow(chunks_of(bytes), access);
}

std::size_t mirror::touched_before(std::size_t chunk, touch least) const {
  std::size_t first = chunk;
  while (first != 0 && touches_[first - 1] >= least)
    --first;
  return chunk - first;
}

std::size_t mirror::touched_after(std::size_t chunk, touch least) const {
  std::size_t last = chunk;
  while (last + 1 < touches_.size() && touches_[last + 1] >= least)
    ++last;
  return last - chunk;
}

// A lone access takes one chunk. One that continues a stretch of others is taken for a scan, and takes more
// the longer the stretch is; so any number of threads may scan a block, each in its own part and direction.
void mirror::serve_fault(std::size_t offset, host_access access) {
  if (states_.empty())
    return;
  const std::size_t chunk = std::min(offset / chunk_size, states_.size() - 1);
  const chunk_state state = states_[chunk];
  if (state == chunk_state::on_host || (state == chunk_state::on_both && access == host_access::read))
    return;

  const touch kind = access == host_access::write ? touch::written : touch::read;
  const std::size_t behind = touched_before(chunk, kind);
  const std::size_t stretch = behind != 0 ? behind : touched_after(chunk, kind);
  const std::size_t scattered = std::size_t{1} << std::min<std::size_t>(faults_ / faults_per_doubling, 16);
  std::size_t length = std::max(scattered, stretch < huge_page_chunks / 2 ? 3 * stretch : stretch);
  if (state == chunk_state::on_device)
    length = std::min(length, most_awaited_chunks);

  block_range taken{chunk, chunk + 1};
  const auto can_take = [&](std::size_t other) { return other < states_.size() && states_[other] == state; };
  if (stretch != 0) {
    // A long scan goes on by whole huge pages.
    const std::size_t step = length >= huge_page_chunks ? huge_page_chunks : 1;
    while (behind != 0 && taken.end < (chunk + length) / step * step && can_take(taken.end))
      ++taken.end;
    while (behind == 0 && taken.size() < length && can_take(taken.begin - 1))
      --taken.begin;
  } else {
    while (taken.begin % length != 0 && can_take(taken.begin - 1))
      --taken.begin;
    while (taken.end % length != 0 && can_take(taken.end))
      ++taken.end;
  }

  if (state != chunk_state::on_device) {
    allow(taken, access);
  } else {
    run_on_fetcher([&] {
      allow(taken, access);
      if (behind < huge_page_chunks)
        return;
      const block_range ahead{taken.end,
                              std::min(states_.size(), round_up(chunk + 2 * behind, huge_page_chunks))};
      std::erase_if(scans(), [&](const scan& other) {
        return other.owner == this && other.chunks.begin <= taken.end && taken.begin <= other.chunks.end;
      });
      scans().push_back({this, round_, ahead});
    });
  }
  std::fill_n(&touches_[taken.begin], taken.size(), kind);
  ++faults_;
}

bool mirror::read_ahead() noexcept {
  if (scans().empty())
    return false;
  // Scans take turns.
  std::rotate(scans().begin(), scans().begin() + 1, scans().end());
  scan& next = scans().back();
  mirror& owner = *next.owner;
  // A thread that waits for the block may need only what has just been fetched.
  if (owner.lock.is_wanted() || !owner.lock.try_lock()) {
    sched_yield();
    return true;
  }
  const std::lock_guard lock(owner.lock, std::adopt_lock);
  const block_range part{next.chunks.begin, std::min(next.chunks.end, next.chunks.begin + read_ahead_chunks)};
  next.chunks.begin = part.end;
  bool is_over = next.round != owner.round_ || part.is_empty() || protection_allowance() <= 0;
  try {
    if (!is_over)
      owner.for_each_run(part, chunk_state::on_device, [&](block_range run) {
        owner.fetch(run, chunk_state::on_both);
        std::fill_n(&owner.touches_[run.begin], run.size(), touch::read);
      });
  } catch (const std::exception&) {
    is_over = true; // The thread's own fault will report it.
  }
  if (is_over)
    scans().pop_back();
  return true;
}

void mirror::forget() noexcept {
  if (!is_all(chunk_state::on_host))
    protect(all_chunks(), chunk_state::on_host);
  forget_touches();
  has_host_memory_ = true;
  memory_ = {};
  device_ = nullptr;
  writer_ = 0;
  readers_.clear();
}

void mirror::evict() {
  if (!is_all(chunk_state::blank)) {
    for_each_run(all_chunks(), chunk_state::on_device,
                 [&](block_range run) { fetch(run, chunk_state::on_host); });
    return forget();
  }
  memory_ = {};
  device_ = nullptr;
}

bool mirror::park() noexcept {
  if (!has_stale_chunks() || protection_allowance() <= 0) {
    forget();
    return false;
  }
  if (count(chunk_state::on_host) + count(chunk_state::on_both) != 0)
    protect(all_chunks(), chunk_state::blank);
  start_over(chunk_state::blank);
  if (has_host_memory_ && size_ > largest_parked_with_memory)
    has_host_memory_ = !drop_pages(block.start, block.capacity);
  last_use_.store(0, std::memory_order_relaxed);
  return true;
}

void mirror::reuse(bool is_zeroed) noexcept {
  start_over(chunk_state::blank);
  if (size_ >= memory_.size())
    evict();
  is_blank_zero_ = is_zeroed;
  if (!is_zeroed || !has_host_memory_)
    return;
  has_host_memory_ = !drop_pages(block.start, block.capacity);
  if (has_host_memory_) {
    forget();
    std::memset(reinterpret_cast<void*>(block.start), 0, size_); // NOLINT(performance-no-int-to-ptr)
  }
}

} // namespace kernelc::detail
