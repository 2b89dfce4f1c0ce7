// Steps run in depth-first order, on one stream. A result lives from its step to its last reader, so one pass
// that allocates and frees offsets in that order finds the reuse. Inputs and state must survive a whole run
// and the next, so they are placed before the pass; outputs are never freed.
#include "schedule.hpp"

#include "fusion.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

namespace kernelc::detail {
namespace {

constexpr std::size_t alignment = 256;
constexpr std::size_t forever = ~std::size_t{0};

std::size_t checked_sum(std::size_t a, std::size_t b) {
  if (a + b < a)
    throw plans::plan_error("the size of the plan's memory overflows");
  return a + b;
}

std::size_t aligned(std::size_t bytes) { return checked_sum(bytes, alignment - 1) / alignment * alignment; }

/// Best fit over a range of offsets that grows as needed.
class arena {
public:
  std::size_t allocate(std::size_t bytes) {
    bytes = aligned(bytes);
    if (bytes == 0)
      return 0;
    if (const auto fit = by_size_.lower_bound({bytes, 0}); fit != by_size_.end()) {
      const auto [size, offset] = *fit;
      remove_gap(by_offset_.find(offset));
      if (size > bytes)
        add_gap(offset + bytes, size - bytes);
      return offset;
    }
    const std::size_t offset = take_gap_ending_at(end_);
    end_ = checked_sum(offset, bytes);
    return offset;
  }

  void free(std::size_t offset, std::size_t bytes) {
    if (bytes == 0)
      return;
    std::size_t end = offset + aligned(bytes);
    if (const auto next = by_offset_.find(end); next != by_offset_.end()) {
      end += next->second;
      remove_gap(next);
    }
    offset = take_gap_ending_at(offset);
    add_gap(offset, end - offset);
  }

  [[nodiscard]] std::size_t size() const { return end_; }

private:
  using gaps = std::map<std::size_t, std::size_t>;

  void add_gap(std::size_t offset, std::size_t size) {
    by_offset_.emplace(offset, size);
    by_size_.emplace(size, offset);
  }

  void remove_gap(gaps::iterator gap) {
    by_size_.erase({gap->second, gap->first});
    by_offset_.erase(gap);
  }

  /// Returns the start of that gap, or `end` if there is none.
  std::size_t take_gap_ending_at(std::size_t end) {
    const auto after = by_offset_.lower_bound(end);
    if (after == by_offset_.begin())
      return end;
    const auto gap = std::prev(after);
    const std::size_t start = gap->first;
    if (start + gap->second != end)
      return end;
    remove_gap(gap);
    return start;
  }

  gaps by_offset_;
  std::set<std::pair<std::size_t, std::size_t>> by_size_;
  std::size_t end_ = 0;
};

void append_in_order(plan_schedule& plan, const plan_node* root) {
  std::vector<std::pair<const plan_node*, std::size_t>> path;
  const auto visit = [&](const plan_node* node) {
    if (!plan.step_of.contains(node))
      path.emplace_back(node, 0);
  };
  visit(root);
  while (!path.empty()) {
    auto& [node, next_operand] = path.back();
    if (next_operand < node->operands.size()) {
      visit(node->operands[next_operand++].get());
      continue;
    }
    const std::size_t index = plan.steps.size();
    const std::size_t owner =
        node->needs.is_view ? plan.steps[plan.step_of.at(node->operands[0].get())].owner : index;
    plan.steps.push_back({.node = node, .owner = owner});
    plan.step_of.emplace(node, index);
    path.pop_back();
  }
}

/// Whether the step's result is computed into memory of its own.
bool is_given_memory(const plan_schedule& plan, std::size_t index) {
  const plan_step& step = plan.steps[index];
  return step.node->role == plan_node::kind::operation && step.owner == index && step.runs_at == index;
}

/// For each step, the computed results that nothing reads after it.
std::vector<std::vector<std::size_t>> find_deaths(const plan_schedule& plan,
                                                  const std::vector<plans::value>& outputs) {
  const auto owner_of = [&](const auto& node) { return plan.steps[plan.step_of.at(node.get())].owner; };
  std::vector<std::size_t> last_use(plan.steps.size(), 0);
  for (const plan_step& step : plan.steps)
    for (const auto& operand : step.node->operands)
      last_use[owner_of(operand)] = std::max(last_use[owner_of(operand)], step.runs_at);
  for (const plans::value& output : outputs)
    last_use[owner_of(plan_node::of(output))] = forever;

  std::vector<std::vector<std::size_t>> deaths(plan.steps.size());
  for (std::size_t index = 0; index < plan.steps.size(); ++index)
    if (last_use[index] != forever && is_given_memory(plan, index))
      deaths[last_use[index]].push_back(index);
  return deaths;
}

} // namespace

plan_schedule schedule(const std::vector<plans::value>& outputs) {
  plan_schedule plan;
  for (const plans::value& output : outputs)
    append_in_order(plan, plan_node::of(output).get());
  fuse(plan, outputs);

  arena memory;
  for (plan_step& step : plan.steps) {
    step.state = memory.allocate(step.node->needs.state_bytes);
    if (step.node->role == plan_node::kind::input)
      step.result = memory.allocate(step.node->needs.result.bytes());
  }

  const auto deaths = find_deaths(plan, outputs);
  for (std::size_t index = 0; index < plan.steps.size(); ++index) {
    plan_step& step = plan.steps[index];
    const plans::requirements& needs = step.node->needs;
    if (is_given_memory(plan, index)) {
      step.result = memory.allocate(needs.result.bytes());
      step.scratch = memory.allocate(needs.scratch_bytes);
      memory.free(step.scratch, needs.scratch_bytes);
    }
    for (const std::size_t dead : deaths[index])
      memory.free(plan.steps[dead].result, plan.steps[dead].node->needs.result.bytes());
  }
  plan.bytes = memory.size();
  return plan;
}

} // namespace kernelc::detail
