// PTX that the user loads.
#pragma once

#include "cuda/context.hpp"
#include "device/backend.hpp"

namespace kernelc::detail::cuda {

std::shared_ptr<native_module> load_user_module(context& owner, const std::string& ptx);
/// The context must be current.
void launch_user_function(const kernel_launch& work, handle stream);

} // namespace kernelc::detail::cuda
