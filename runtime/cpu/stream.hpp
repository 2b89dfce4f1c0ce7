// Streams, events and graphs of the CPU device.
#pragma once

#include "device/backend.hpp"

namespace kernelc::detail::cpu {

std::unique_ptr<native_stream> make_stream();
std::unique_ptr<native_event> make_event(event_options options);
std::shared_ptr<native_graph> make_graph(std::shared_ptr<const command_list> commands);

} // namespace kernelc::detail::cpu
