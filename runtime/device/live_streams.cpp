#include "device/live_streams.hpp"

#include "base/hand_over.hpp"
#include "device/stream_state.hpp"

#include <cassert>
#include <mutex>

namespace kernelc::detail {
namespace {

struct stream_list {
  std::mutex mutex;
  std::vector<stream_state*> streams;
  fence_list orphans;
};

stream_list& live() {
  return immortal([] { return new stream_list; });
}

void drop_passed(fence_list& fences) {
  std::erase_if(fences, [](const std::shared_ptr<fence>& item) { return item->has_passed(); });
}

} // namespace

fence_list all_pending_work() {
  stream_list& list = live();
  const std::lock_guard lock(list.mutex);
  drop_passed(list.orphans);
  fence_list result = list.orphans;
  for (stream_state* item : list.streams) {
    if (std::shared_ptr<fence> pending = item->pending_work())
      result.push_back(std::move(pending));
  }
  return result;
}

void wait_quietly(const fence_list& fences) noexcept {
  for (const std::shared_ptr<fence>& pending : fences) {
    try {
      pending->wait();
    } catch (const std::exception&) {
      continue; // A fault, which the streams report, or a capture.
    }
  }
}

fence_list pending_work_of(std::uint64_t stream_id) {
  stream_list& list = live();
  const std::lock_guard lock(list.mutex);
  for (stream_state* item : list.streams) {
    if (item->id != stream_id)
      continue;
    const std::shared_ptr<fence> pending = item->pending_work();
    return pending ? fence_list{pending} : fence_list{};
  }
  drop_passed(list.orphans);
  return list.orphans;
}

void wait_for_all_work() noexcept {
  try {
    wait_quietly(all_pending_work());
  } catch (const std::exception&) {
    return; // Nothing runs after a fault, which the streams report.
  }
}

std::vector<stream> streams_of(const device_state& device) {
  std::vector<stream> result;
  stream_list& list = live();
  const std::lock_guard lock(list.mutex);
  result.reserve(list.streams.size());
  for (stream_state* item : list.streams) {
    if (&item->device != &device)
      continue;
    // A stream without shares is being made or destroyed, and must not be revived.
    std::size_t shares = item->shares;
    while (shares != 0 && !item->shares.compare_exchange_weak(shares, shares + 1)) {
    }
    if (shares != 0) {
      result.push_back(handle_of(*item));
      --item->shares;
    }
  }
  return result;
}

void add_stream(stream_state& added) {
  stream_list& list = live();
  const std::lock_guard lock(list.mutex);
  // Room for every stream to leave a fence, so that removing one cannot fail.
  list.orphans.reserve(list.orphans.size() + list.streams.size() + 1);
  list.streams.push_back(&added);
}

void remove_stream(stream_state& removed, std::shared_ptr<fence> unfinished) noexcept {
  stream_list& list = live();
  const std::lock_guard lock(list.mutex);
  assert(removed.shares == 0 && list.orphans.size() < list.orphans.capacity());
  std::erase(list.streams, &removed);
  // Work tends to end in order, and looking at every orphan each time would be quadratic.
  while (!list.orphans.empty() && list.orphans.front()->has_passed())
    list.orphans.erase(list.orphans.begin());
  if (unfinished)
    list.orphans.push_back(std::move(unfinished));
}

} // namespace kernelc::detail
