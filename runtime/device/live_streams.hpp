// The streams of the process, for what has to wait for them all.
#pragma once

#include "device/fence.hpp"

#include <memory>
#include <vector>

namespace kernelc::detail {

/// Fences behind all work, on every stream, that is not known to have ended.
fence_list all_pending_work();
/// The same for the stream with this id, which may be gone.
fence_list pending_work_of(std::uint64_t stream_id);
/// Waits for each of these that can be waited for.
void wait_quietly(const fence_list& fences) noexcept;
/// Waits for all that work, or until the device is found to have faulted.
void wait_for_all_work() noexcept;
/// The streams on `device` that have an owner, each with a share taken for the caller.
std::vector<stream> streams_of(const device_state& device);

void add_stream(stream_state& added);
/// `unfinished`, if any, stands for the stream's work from now on.
void remove_stream(stream_state& removed, std::shared_ptr<fence> unfinished) noexcept;

} // namespace kernelc::detail
