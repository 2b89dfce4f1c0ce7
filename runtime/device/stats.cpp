#include "device/capture.hpp"
#include "device/stream_state.hpp"

#include <kernelc/stats.hpp>

#include <atomic>

namespace kernelc {
namespace {

constinit statistics totals;

void add(std::uint64_t statistics::* counter, std::uint64_t amount) noexcept {
  if (amount == 0)
    return;
  if (detail::capture* recording = detail::active_capture())
    recording->per_replay.*counter += amount;
  else
    std::atomic_ref(totals.*counter).fetch_add(amount, std::memory_order_relaxed);
}

std::uint64_t read(std::uint64_t& counter) noexcept {
  return std::atomic_ref(counter).load(std::memory_order_relaxed);
}

} // namespace

statistics stats() noexcept {
  return {read(totals.bytes_to_device), read(totals.bytes_from_device), read(totals.transfers),
          read(totals.launches)};
}

void detail::count_transfer(direction way, std::size_t bytes) noexcept {
  if (way == direction::within)
    return;
  add(way == direction::to_device ? &statistics::bytes_to_device : &statistics::bytes_from_device, bytes);
  add(&statistics::transfers, 1);
}

void detail::count_launches(std::size_t launches) noexcept { add(&statistics::launches, launches); }

void detail::count_replay(const statistics& work) noexcept {
  for (const auto counter : {&statistics::bytes_to_device, &statistics::bytes_from_device,
                             &statistics::transfers, &statistics::launches})
    add(counter, work.*counter);
}

} // namespace kernelc
