#include "device/failure_channel.hpp"

#include "device/stream_state.hpp"

#include <kernelc/detail/abi.hpp>

#include <atomic>
#include <cstring>
#include <new>

namespace kernelc::detail {
namespace {

struct host_side {
  failure_report report;
  failure_state initial;
};

host_side& view(const memory_handle& memory) {
  return *std::launder(reinterpret_cast<host_side*>(memory.data()));
}

template <std::size_t Size>
std::string_view text(const char (&characters)[Size]) {
  return {characters, strnlen(characters, Size)};
}

std::string spell(dim3 index) {
  return "(" + std::to_string(index.x) + ", " + std::to_string(index.y) + ", " + std::to_string(index.z) +
         ")";
}

} // namespace

failure_channel::failure_channel(device_state& device)
    : state_(allocate(device, memory_kind::device, sizeof(failure_state))),
      host_side_(allocate(device, memory_kind::pinned, sizeof(host_side))) {
  auto* host = new (host_side_.data()) host_side{};
  host->initial.report = &host->report;
}

void failure_channel::arm(stream_state& stream) {
  const std::lock_guard lock(mutex_);
  if (is_armed_)
    return;
  stream.native().copy(state_.data(), &view(host_side_).initial, sizeof(failure_state));
  stream.note_work();
  is_armed_ = true;
}

std::optional<std::string> failure_channel::take(stream_state& stream) {
  failure_report& report = view(host_side_).report;
  const std::atomic_ref failed(report.failed);
  if (failed.load(std::memory_order_acquire) == 0)
    return std::nullopt;
  const std::lock_guard lock(mutex_);
  if (failed.load() == 0)
    return std::nullopt;
  std::string result = describe_failure(
      text(report.kernel), {report.block[0], report.block[1], report.block[2]},
      {report.thread[0], report.thread[1], report.thread[2]}, text(report.where), text(report.message));
  failed.store(0);
  try {
    stream.native().fill(state_.data(), 0, sizeof(failure_state::claimed));
  } catch (...) {
    failed.store(1); // Still claimed, so later failures would go unseen.
    throw;
  }
  stream.note_work();
  stream.wait();
  return result;
}

std::string describe_failure(std::string_view kernel, dim3 block, dim3 thread, std::string_view where,
                             std::string_view message) {
  std::string result =
      "kernel '" + std::string(kernel) + "' failed in block " + spell(block) + ", thread " + spell(thread);
  if (!where.empty())
    result.append(", at ").append(where);
  return result.append(": ").append(message);
}

} // namespace kernelc::detail
