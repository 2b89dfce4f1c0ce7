// Which of a module's code the CPU device runs.
#pragma once

#include "module/registry.hpp"

namespace kernelc::detail::cpu {

/// The emulated GPU's if KERNELC_EMULATE_GPU asks for it, and otherwise the CPU's. Throws `launch_error` if
/// the module has neither.
const format::target& find_target(const registered_module& module);

} // namespace kernelc::detail::cpu
