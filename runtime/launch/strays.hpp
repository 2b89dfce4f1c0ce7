#pragma once

#include "device/memory/allocation.hpp"
#include "launch/effects.hpp"

#include <span>

namespace kernelc::detail {

/// Tells this thread's launches of device memory in which no later kernel will look for pointers: the scratch
/// memory of a parallel algorithm.
class scratch_scope {
public:
  explicit scratch_scope(std::span<const memory_handle> scratch) noexcept;
  scratch_scope(const scratch_scope&) = delete;
  scratch_scope& operator=(const scratch_scope&) = delete;
  ~scratch_scope();

private:
  std::span<const memory_handle> outer_;
};

/// Throws a `marshal_error` that lists those of the graph's strays that the kernel may use.
void check_strays(const prepared_kernel& kernel, const object_graph& graph, const effects& uses);

} // namespace kernelc::detail
