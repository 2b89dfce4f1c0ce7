// Finds the chains. The steps are visited from the last to the first, and one joins a chain if nothing else
// reads it.
#include "fusion.hpp"

#include "builtin.hpp"

#include <algorithm>
#include <optional>
#include <set>

namespace kernelc::detail {
namespace {

/// A program computes in one type, so a cast that leaves it is no part of any.
bool is_elementwise(const plan_node& node) {
  const auto has_same_working_type = [&](const plans::tensor_type& operand) {
    return builtin::working_dtype(operand.dtype) == builtin::working_dtype(node.needs.result.dtype);
  };
  return node.role == plan_node::kind::operation && node.definition->function && !node.needs.is_view &&
         std::ranges::all_of(node.signature.operands, has_same_working_type);
}

/// Who reads a step's result, among the steps that have been visited.
struct readers {
  bool need_memory = false; ///< It is an output, or an operand of something that is not element-wise.
  std::set<std::size_t> chains;
};

/// The computed values that a chain reads and does not compute itself, so far.
using frontier = std::set<const plan_node*>;

frontier after_joining(frontier values, const plan_node& node) {
  values.erase(&node);
  for (const auto& operand : node.operands)
    if (operand->role == plan_node::kind::operation && !is_number(*operand))
      values.insert(operand.get());
  return values;
}

class chain_finder {
public:
  chain_finder(plan_schedule& plan, const std::vector<plans::value>& outputs)
      : plan_(plan), readers_(plan.steps.size()) {
    for (const plans::value& output : outputs)
      readers_of(*plan_node::of(output)).need_memory = true;
  }

  void visit(std::size_t index) {
    plan_step& step = plan_.steps[index];
    const plan_node& node = *step.node;
    if (!is_elementwise(node)) {
      step.runs_at = index;
      for (const auto& operand : node.operands)
        readers_of(*operand).need_memory = true;
      return;
    }
    if (is_number(node) && !readers_[index].need_memory) {
      step.runs_at = *readers_[index].chains.begin();
      return;
    }
    step.runs_at = chain_to_join(node).value_or(index);
    plan_.steps[step.runs_at].chain.push_back(&node);
    frontiers_[step.runs_at] = after_joining(frontiers_[step.runs_at], node);
    for (const auto& operand : node.operands)
      readers_of(*operand).chains.insert(step.runs_at);
  }

private:
  readers& readers_of(const plan_node& node) { return readers_[plan_.step_of.at(&node)]; }

  std::optional<std::size_t> chain_to_join(const plan_node& node) {
    const readers& read_by = readers_of(node);
    if (read_by.need_memory || read_by.chains.size() != 1)
      return std::nullopt;
    const std::size_t last = *read_by.chains.begin();
    // What is broadcast would be computed many times.
    if (node.needs.result.size() != plan_.steps[last].node->needs.result.size())
      return std::nullopt;
    // The frontier is what is live at this point of the program, in slots or in arrays that have to be kept
    // until the chain runs. So one limit bounds both the slots and the memory that fusing can cost.
    if (after_joining(frontiers_[last], node).size() > max_slots)
      return std::nullopt;
    return last;
  }

  plan_schedule& plan_;
  std::vector<readers> readers_;
  std::unordered_map<std::size_t, frontier> frontiers_; ///< By the last step of the chain.
};

} // namespace

bool is_number(const plan_node& node) {
  return node.role == plan_node::kind::operation && node.definition->function == element_function::fill;
}

void fuse(plan_schedule& plan, const std::vector<plans::value>& outputs) {
  chain_finder finder(plan, outputs);
  for (std::size_t index = plan.steps.size(); index-- > 0;)
    finder.visit(index);
  for (plan_step& step : plan.steps)
    std::ranges::reverse(step.chain);
}

} // namespace kernelc::detail
