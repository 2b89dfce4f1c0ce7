// The CPU device: the same device code on the host's cores, with memory of its own.
#pragma once

#include "device/backend.hpp"

namespace kernelc::detail::cpu {

std::unique_ptr<backend> make_backend();

} // namespace kernelc::detail::cpu
