// Moves a thread from one stack to another. A stack that is not running is known by its stack pointer.
#pragma once

#include <cstddef>

namespace kernelc::detail::cpu {

/// A stack below `top`, on which the first switch calls `entry(argument)`. `entry` never returns.
void* prepare_stack(std::byte* top, void (*entry)(void*), void* argument) noexcept;

/// Stores the running stack in `*left` and continues `next`. Returns when something switches back.
void switch_stack(void** left, void* next) noexcept;

} // namespace kernelc::detail::cpu
