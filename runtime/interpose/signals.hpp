// The handler of SIGSEGV, through which the host's accesses to protected pages are served.
#pragma once

#include <atomic>
#include <cstdint>

namespace kernelc::interpose {

/// See `heap_services`.
inline constinit std::atomic<std::uint64_t> handled_signals = 0;

void install_fault_handler() noexcept;

} // namespace kernelc::interpose
