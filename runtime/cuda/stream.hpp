// Streams, events and graphs of a GPU.
#pragma once

#include "cuda/context.hpp"
#include "device/backend.hpp"

namespace kernelc::detail::cuda {

std::unique_ptr<native_stream> make_stream(context& owner, stream_options& options);
std::unique_ptr<native_stream> wrap_stream(context& owner, handle stream, stream_options& options);
std::unique_ptr<native_event> make_event(context& owner, event_options options);
std::shared_ptr<native_graph> make_graph(context& owner, std::shared_ptr<const command_list> commands);

} // namespace kernelc::detail::cuda
