// Captures a schedule's launches once, and replays them.
#include "fusion.hpp"
#include "schedule.hpp"

#include <kernelc/graph.hpp>
#include <kernelc/plan.hpp>

#include <algorithm>
#include <exception>
#include <map>
#include <optional>
#include <set>

namespace kernelc::plans {

using detail::plan_node;
using detail::plan_step;

struct plan::state {
  explicit state(const std::vector<value>& wanted)
      : outputs(wanted), layout(detail::schedule(wanted)), memory(layout.bytes) {
    for (const plan_step& step : layout.steps) {
      if (step.node->role == plan_node::kind::input)
        unset_inputs.insert(step.owner);
      if (const std::size_t bytes = step.node->needs.state_bytes; bytes != 0)
        mem_set(memory.data() + step.state, 0, bytes);
      if (!step.chain.empty() && step.node->needs.result.size() != 0)
        programs.emplace(step.node, translate_chain(step.chain, [this](const plan_node& operand) {
                           return address_of(operand);
                         }));
    }
    launches.emplace([this] {
      for (const plan_step& step : layout.steps)
        enqueue(step);
    });
  }

  [[nodiscard]] const plan_step& step_of(const plan_node& node) const {
    const auto found = layout.step_of.find(&node);
    if (found == layout.step_of.end())
      throw plan_error(describe(node) + " is no part of this plan");
    return layout.steps[found->second];
  }

  [[nodiscard]] void* address_of(const plan_node& node) {
    const plan_step& owner = layout.steps[step_of(node).owner];
    if (owner.node->role == plan_node::kind::constant)
      return const_cast<void*>(owner.node->data);
    return memory.data() + owner.result;
  }

  void enqueue_operation(const plan_step& step) {
    const plan_node& node = *step.node;
    std::vector<const void*> operands;
    operands.reserve(node.operands.size());
    for (const auto& operand : node.operands)
      operands.push_back(address_of(*operand));
    node.definition->operation.enqueue({.signature = node.signature,
                                        .result_type = node.needs.result,
                                        .stream = current_stream(),
                                        .operand_data = std::move(operands),
                                        .result_data = address_of(node),
                                        .scratch = {memory.data() + step.scratch, node.needs.scratch_bytes},
                                        .state = {memory.data() + step.state, node.needs.state_bytes}});
  }

  void enqueue(const plan_step& step) {
    const plan_node& node = *step.node;
    if (node.role != plan_node::kind::operation || node.needs.is_view || node.needs.result.size() == 0 ||
        &layout.steps[step.runs_at] != &step)
      return;
    try {
      if (step.chain.empty())
        enqueue_operation(step);
      else
        enqueue_program(programs.at(&node), node.needs.result, address_of(node), current_stream());
    } catch (const out_of_memory&) {
      throw;
    } catch (const driver_error&) {
      throw;
    } catch (const std::exception& cause) {
      throw plan_error(describe(node) + ": " + cause.what());
    }
  }

  /// The memory of anything else is reused while the plan runs.
  void* input_or_output(const plan_node& node, dtype type) {
    void* address = address_of(node);
    const auto is_node = [&](const value& output) { return plan_node::of(output).get() == &node; };
    if (node.role != plan_node::kind::input && std::none_of(outputs.begin(), outputs.end(), is_node))
      throw plan_error(describe(node) + " is neither an input nor an output of this plan");
    if (type != node.needs.result.dtype)
      throw plan_error(describe(node) + " is " + to_string(node.needs.result) + ", not " + to_string(type));
    return address;
  }

  void require_inputs() const {
    if (!unset_inputs.empty())
      throw plan_error(describe(*layout.steps[*unset_inputs.begin()].node) + " has not been set");
  }

  void finish_pending() {
    if (const std::optional<stream> running = std::exchange(pending, std::nullopt)) {
      has_results = false;
      running->synchronize();
      has_results = true;
    }
  }

  std::vector<value> outputs;
  detail::plan_schedule layout;
  buffer<std::byte> memory;
  std::map<const plan_node*, detail::element_program> programs; ///< By the last node of their chains.
  std::optional<graph> launches;
  std::set<std::size_t> unset_inputs;
  std::optional<stream> pending; ///< Of a run that nothing here has waited for.
  bool has_results = false;
};

plan::plan(const std::vector<value>& outputs) : state_(std::make_unique<state>(outputs)) {}
plan::plan(plan&&) noexcept = default;
plan& plan::operator=(plan&&) noexcept = default;
plan::~plan() = default;

plan::state& plan::self() const {
  if (!state_)
    throw plan_error("this plan was moved from");
  return *state_;
}

void plan::set_elements(const value& input, detail::plan_elements elements) {
  const plan_node& node = *plan_node::of(input);
  if (node.role != plan_node::kind::input)
    throw plan_error(describe(node) + " is not an input, and cannot be set");
  detail::check_elements(elements, input.type(), describe(node));
  void* address = self().address_of(node);
  self().finish_pending();
  mem_copy(address, elements.data, input.type().bytes());
  self().unset_inputs.erase(self().step_of(node).owner);
}

void plan::run() {
  state& own = self();
  own.require_inputs();
  own.finish_pending();
  own.has_results = false;
  own.launches->run(current_stream());
  own.has_results = true;
}

void plan::run_async(const stream& on) {
  state& own = self();
  own.require_inputs();
  if (own.pending && *own.pending != on)
    on.join(*own.pending);
  own.launches->run_async(on);
  own.pending = on;
}

void plan::copy_out(const value& output, dtype type, void* destination) const {
  const plan_node& node = *plan_node::of(output);
  const void* address = self().input_or_output(node, type);
  self().finish_pending();
  if (!self().has_results)
    throw plan_error(describe(node) + " has no result: the plan has not run, or its last run failed");
  mem_copy(destination, address, output.type().bytes());
}

void* plan::expose(const value& which, dtype type) {
  const plan_node& node = *plan_node::of(which);
  void* address = self().input_or_output(node, type);
  if (node.role == plan_node::kind::input)
    self().unset_inputs.erase(self().step_of(node).owner);
  return address;
}

std::size_t plan::bytes() const { return self().memory.size(); }

} // namespace kernelc::plans
