// Types, and the making of nodes.
#include "node.hpp"

#include <cstdint>
#include <exception>
#include <utility>

namespace kernelc::plans {
namespace {

// Far past any device's memory, and low enough that sums of a few extents or sizes cannot overflow.
constexpr std::size_t max_elements = std::size_t{1} << 56U;

struct dtype_facts {
  const char* name;
  std::size_t bytes;
};

const dtype_facts& facts_of(dtype type) {
  static constexpr dtype_facts facts[] = {{"f32", 4}, {"f64", 8}, {"i32", 4}, {"f16", 2}, {"bf16", 2}};
  if (type > dtype::bf16)
    throw plan_error("the element type is none of f32, f64, i32, f16 and bf16");
  return facts[static_cast<std::size_t>(type)];
}

void check_type(const tensor_type& type) {
  if (type.shape.size() > max_rank)
    throw plan_error(to_string(type) + " has more than " + std::to_string(max_rank) + " axes");
  static_cast<void>(type.bytes());
}

std::shared_ptr<detail::plan_node> make_leaf(detail::plan_node::kind role, std::string name,
                                             tensor_type type) {
  auto node = std::make_shared<detail::plan_node>();
  node->role = role;
  node->name = std::move(name);
  node->needs.result = std::move(type);
  try {
    check_type(node->needs.result);
  } catch (const plan_error& cause) {
    throw plan_error(describe(*node) + ": " + cause.what());
  }
  return node;
}

} // namespace

std::size_t tensor_type::size() const {
  // Zero extents are left out of the check, so that the strides of an empty array cannot overflow either.
  std::size_t count = 1;
  bool is_empty = false;
  for (const std::size_t extent : shape) {
    if (extent == 0)
      is_empty = true;
    else if (__builtin_mul_overflow(count, extent, &count) || count > max_elements)
      throw plan_error("the size of " + to_string(*this) + " overflows");
  }
  return is_empty ? 0 : count;
}

std::size_t tensor_type::bytes() const { return size() * facts_of(dtype).bytes; }

std::string to_string(dtype type) { return facts_of(type).name; }

std::string to_string(const tensor_type& type) {
  std::string text = to_string(type.dtype) + "[";
  for (std::size_t axis = 0; axis < type.shape.size(); ++axis)
    text += (axis == 0 ? "" : ", ") + std::to_string(type.shape[axis]);
  return text + "]";
}

const tensor_type& value::type() const noexcept { return node_->needs.result; }

void signature::expect_operands(std::size_t count) const {
  if (operands.size() != count)
    throw plan_error("it takes " + std::to_string(count) + (count == 1 ? " operand" : " operands"));
}

void invocation::expect(const tensor_type& type, dtype asked) {
  if (type.dtype != asked)
    throw plan_error(to_string(type) + " is accessed as " + to_string(asked));
}

value input(std::string name, dtype type, shape extents) {
  return detail::plan_node::to_value(
      make_leaf(detail::plan_node::kind::input, std::move(name), {type, std::move(extents)}));
}

value apply(const std::string& name, std::vector<value> operands, std::any options) {
  auto node = std::make_shared<detail::plan_node>();
  node->role = detail::plan_node::kind::operation;
  node->name = name;
  node->definition = detail::find_operation(name);
  node->signature.any_options = std::move(options);
  for (const value& operand : operands) {
    node->signature.operands.push_back(operand.type());
    node->operands.push_back(detail::plan_node::of(operand));
  }
  try {
    node->needs = node->definition->operation.check(node->signature);
    check_type(node->needs.result);
    if (node->needs.is_view && (operands.empty() || operands[0].type().bytes() != node->needs.result.bytes()))
      throw plan_error(to_string(node->needs.result) + " is not the size of the operand that it would view");
    if (!node->needs.is_view && !node->definition->operation.enqueue && !node->definition->function)
      throw plan_error("it is not a view, and has no `enqueue`");
  } catch (const std::exception& cause) {
    throw plan_error(describe(*node) + ": " + cause.what());
  }
  return detail::plan_node::to_value(std::move(node));
}

} // namespace kernelc::plans

namespace kernelc::detail {

// A long chain would overflow the stack if each node destroyed the next, so nested destructors hand their
// operands to the outermost one.
plan_node::~plan_node() {
  static thread_local std::vector<std::shared_ptr<plan_node>>* outermost = nullptr;
  if (outermost != nullptr) {
    for (auto& operand : operands)
      outermost->push_back(std::move(operand));
    return;
  }
  outermost = &operands;
  while (!operands.empty()) {
    const std::shared_ptr<plan_node> next = std::move(operands.back());
    operands.pop_back();
  }
  outermost = nullptr;
}

std::string describe(const plan_node& node) {
  if (node.role == plan_node::kind::constant)
    return "a constant";
  if (node.role == plan_node::kind::input)
    return "input '" + node.name + "'";
  std::string operands;
  for (const plans::tensor_type& type : node.signature.operands)
    operands += (operands.empty() ? " on (" : ", ") + to_string(type);
  return "operation '" + node.name + "'" + operands + (operands.empty() ? "" : ")");
}

void check_elements(const plan_elements& elements, const plans::tensor_type& type,
                    const std::string& subject) {
  if (elements.type != type.dtype || elements.size != type.size())
    throw plans::plan_error(subject + " is " + to_string(type) + ", but was given " +
                            std::to_string(elements.size) + " elements of " + to_string(elements.type));
}

plans::value make_borrowed(plan_elements elements, plans::shape extents) {
  auto node = plans::make_leaf(plan_node::kind::constant, {}, {elements.type, std::move(extents)});
  check_elements(elements, node->needs.result, describe(*node));
  node->data = elements.data;
  return plan_node::to_value(std::move(node));
}

plans::value make_constant(plan_elements elements, plans::shape extents) {
  plans::value result = make_borrowed(elements, std::move(extents));
  plan_node& node = *plan_node::of(result);
  node.owned =
      buffer<std::byte>(std::span(static_cast<const std::byte*>(elements.data), result.type().bytes()));
  node.data = node.owned.data();
  return result;
}

} // namespace kernelc::detail
