// The one thread that runs the JIT compiler for launches that do not wait for it.
#pragma once

#include <cstddef>
#include <memory>

namespace kernelc::detail::cuda {

struct background_job {
  std::shared_ptr<void> subject;
  void (*run)(void* subject, std::size_t argument) noexcept = nullptr;
  std::size_t argument = 0;
};

/// False if the queue is full or the process is exiting.
bool run_in_background(background_job job) noexcept;

} // namespace kernelc::detail::cuda
