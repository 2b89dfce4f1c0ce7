#include "device/failure_channel.hpp"

#include "base/settings.hpp"
#include "device/stream_state.hpp"

#include <kernelc/detail/abi.hpp>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <new>

namespace kernelc::detail {
namespace {

struct host_side {
  failure_report report;
  failure_state initial;
  std::uint64_t print_calls; ///< Fetched from the state.
  std::uint64_t error_bytes; ///< Likewise.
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

std::string describe(const failure_report& report) {
  return describe_failure(text(report.kernel), {report.block[0], report.block[1], report.block[2]},
                          {report.thread[0], report.thread[1], report.thread[2]}, text(report.where),
                          text(report.message));
}

/// What the driver's buffer gives to a short call of `printf`. A long one counts as several.
constexpr std::size_t bytes_per_print = 256;
constexpr std::size_t default_error_capacity = std::size_t{1} << 20;

} // namespace

failure_channel::failure_channel(device_state& device)
    : state_(allocate(device, memory_kind::device, sizeof(failure_state))),
      host_side_(allocate(device, memory_kind::pinned, sizeof(host_side))) {
  auto* host = new (host_side_.data()) host_side{};
  host->initial.report = &host->report;
  host->initial.host_stdout = stdout;
  host->initial.host_stderr = stderr;
}

void failure_channel::arm(stream_state& stream) {
  const std::lock_guard lock(mutex_);
  if (is_armed_)
    return;
  stream.copy(state_.data(), &view(host_side_).initial, sizeof(failure_state), direction::within);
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
  std::string result = describe(report);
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

void failure_channel::print_unreported(const char* subject) noexcept {
  failure_report& report = view(host_side_).report;
  const std::lock_guard lock(mutex_);
  if (std::atomic_ref(report.failed).exchange(0) == 0)
    return;
  try {
    std::fprintf(stderr, "kernelc: %s a failure that synchronize() never reported: %s\n", subject,
                 describe(report).c_str());
  } catch (const std::bad_alloc&) {
    std::fprintf(stderr, "kernelc: %s a failure that synchronize() never reported\n", subject);
  }
}

void failure_channel::check_printing(stream_state& stream) {
  host_side& host = view(host_side_);
  const std::atomic_ref has_printed(host.report.has_printed);
  if (has_printed.load(std::memory_order_relaxed) == 0)
    return;
  const std::lock_guard lock(mutex_);
  const std::optional<std::size_t> room = stream.device.native().print_buffer_bytes();
  if (has_printed.exchange(0) == 0 || !room)
    return;
  std::byte* const counter = state_.data() + offsetof(failure_state, print_calls);
  stream.copy(&host.print_calls, counter, sizeof host.print_calls, direction::within);
  stream.fill(counter, 0, sizeof host.print_calls);
  stream.wait();
  const std::size_t needed = host.print_calls * bytes_per_print;
  if (needed > *room)
    std::fprintf(
        stderr,
        "kernelc: what kernels printed since the host last waited takes %zu KB, but the GPU's buffer holds "
        "only %zu KB, so output may have been dropped; set KERNELC_PRINTF=%zuM\n",
        needed >> 10, *room >> 10, (needed >> 20) + 1);
}

void failure_channel::provide_error_text(device_state& device) {
  const std::lock_guard lock(mutex_);
  if (error_text_)
    return;
  failure_report& report = view(host_side_).report;
  report.error_capacity = print_buffer_bytes().value_or(default_error_capacity);
  error_text_ = allocate(device, memory_kind::pinned, report.error_capacity);
  report.error_text = reinterpret_cast<char*>(error_text_.data());
}

void failure_channel::print_error_text(stream_state& stream) {
  host_side& host = view(host_side_);
  const std::atomic_ref has_text(host.report.has_error_text);
  if (has_text.load(std::memory_order_relaxed) == 0)
    return;
  const std::lock_guard lock(mutex_);
  if (has_text.exchange(0) == 0)
    return;
  std::byte* const counter = state_.data() + offsetof(failure_state, error_bytes);
  stream.copy(&host.error_bytes, counter, sizeof host.error_bytes, direction::within);
  stream.fill(counter, 0, sizeof host.error_bytes);
  stream.wait();
  std::string written(host.report.error_text, std::min(host.error_bytes, host.report.error_capacity));
  std::erase(written, '\0');
  std::fputs(written.c_str(), stderr);
  if (const std::size_t wanted = host.error_bytes; wanted > host.report.error_capacity)
    std::fprintf(
        stderr,
        "\nkernelc: kernels wrote more to stderr than their buffer holds, so output was dropped; set "
        "KERNELC_PRINTF=%zuM\n",
        (wanted >> 20) + 1);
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
