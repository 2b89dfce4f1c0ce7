// Launches whose arguments come untyped from C.
#pragma once

#include "module/registry.hpp"

#include <kernelc/kernelc.h>
#include <kernelc/launch.hpp>
#include <kernelc/module.hpp>

#include <span>

namespace kernelc::detail {

/// A mistake of the C interface's caller, with the status that reports it.
class c_error : public error {
public:
  explicit c_error(const std::string& message, kernelc_status code = KERNELC_INVALID_ARGUMENT)
      : error(message), status(code) {}

  kernelc_status status;
};

// Both check the arguments against the kernel's parameters, and use the current stream.
void launch_from_c(const listed_kernel& target, const config& shape, launch_mode mode,
                   std::span<const kernelc_argument> arguments);
void launch_from_c(const function& target, const config& shape, launch_mode mode,
                   std::span<const kernelc_argument> arguments);

} // namespace kernelc::detail
