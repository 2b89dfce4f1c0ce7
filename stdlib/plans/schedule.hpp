// Orders a graph's nodes and gives each its place in one allocation.
#pragma once

#include "node.hpp"

#include <cstddef>
#include <unordered_map>
#include <vector>

namespace kernelc::detail {

struct plan_step {
  const plan_node* node = nullptr;
  std::size_t owner = 0; ///< The step whose memory holds the result: this one, unless it is a view.
  /// The step whose launch computes it: this one, unless it is fused into a later one.
  std::size_t runs_at = 0;
  /// The element-wise operations that this step's launch computes, in order, and ending with its own.
  std::vector<const plan_node*> chain = {};
  // Offsets into the allocation. A constant has its own memory and a fused step has none, so no `result`.
  std::size_t result = 0;
  std::size_t scratch = 0;
  std::size_t state = 0;
};

struct plan_schedule {
  std::vector<plan_step> steps; ///< Operands come before their users.
  std::unordered_map<const plan_node*, std::size_t> step_of;
  std::size_t bytes = 0;
};

plan_schedule schedule(const std::vector<plans::value>& outputs);

} // namespace kernelc::detail
