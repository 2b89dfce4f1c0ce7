#include "cuda/stack_reservation.hpp"

#include "base/loading_timer.hpp"
#include "cuda/stream_capture.hpp"
#include "device/command_list.hpp"

#include <kernelc/error.hpp>

#include <string>

namespace kernelc::detail::cuda {
namespace {

std::size_t stack_size() {
  std::size_t bytes = 0;
  driver.cuCtxGetLimit(&bytes, limit_stack_size);
  return bytes;
}

} // namespace

std::unique_lock<std::mutex> stack_reservation::hold(std::size_t bytes, handle stream) {
  std::unique_lock lock(mutex_);
  const std::size_t before = stack_size();
  if (before >= bytes)
    return lock;
  if (capture_status_of(stream).state != capture_status::none)
    throw error("a kernel that recurses needs larger stacks, which cannot be reserved while another library "
                "captures a graph; launch it once before the capture");
  const loading_timer timer;
  if (const result code = driver.cuCtxSetLimit.unchecked(limit_stack_size, bytes); code != success)
    throw_failure("giving each thread a stack of " + std::to_string(bytes) + " bytes (see KERNELC_STACK)",
                  code);
  if (before != raised_to_)
    original_ = before;
  raised_to_ = bytes;
  raised_to_ = stack_size(); // The driver rounds it.
  return lock;
}

std::size_t stack_reservation::give_back() {
  const std::lock_guard lock(mutex_);
  if (!is_raised() || command_list::any_needs_stack() || stack_size() != raised_to_)
    return 0;
  driver.cuCtxSynchronize();
  driver.cuCtxSetLimit(limit_stack_size, original_);
  return raised_to_.exchange(0) - original_;
}

} // namespace kernelc::detail::cuda
