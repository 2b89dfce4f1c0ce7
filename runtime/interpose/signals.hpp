// The handler of SIGSEGV, through which the host's accesses to protected pages are served.
#pragma once

namespace kernelc::interpose {

void install_fault_handler() noexcept;

} // namespace kernelc::interpose
