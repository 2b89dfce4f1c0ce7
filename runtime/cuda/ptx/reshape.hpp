// Runs a kernel's threads in blocks of another shape than the one that they see.
#pragma once

#include <kernelc/config.hpp>

#include <optional>
#include <string>
#include <string_view>

namespace kernelc::detail::cuda::ptx {

/// Whether no thread of the entry `name` can tell which others share its warp or its block, or waits for any.
bool has_independent_threads(std::string_view text, std::string_view name);

/// The module with its entry `name` changed to run in blocks of `real`, and still see blocks of `seen`. Its
/// threads must be independent. It takes three more parameters: the extents of the grid that it is to see.
std::string reshape_blocks(std::string_view text, std::string_view name, dim3 seen, dim3 real);

/// The launch in blocks of `real` that has all the threads of `seen`. Nothing if no grid is that large.
std::optional<config> reshaped(const config& seen, dim3 real) noexcept;

} // namespace kernelc::detail::cuda::ptx
