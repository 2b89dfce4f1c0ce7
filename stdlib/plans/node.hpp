// What a `plans::value` points to.
#pragma once

#include "definition.hpp"

#include <kernelc/buffer.hpp>
#include <kernelc/plans/operation.hpp>

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

namespace kernelc::detail {

struct plan_node {
  enum class kind : std::uint8_t { input, constant, operation };

  plan_node() = default;
  plan_node(const plan_node&) = delete;
  plan_node& operator=(const plan_node&) = delete;
  ~plan_node();

  static const std::shared_ptr<plan_node>& of(const plans::value& handle) { return handle.node_; }
  static plans::value to_value(std::shared_ptr<plan_node> node) { return plans::value(std::move(node)); }

  kind role = kind::input;
  std::string name;
  plans::requirements needs;

  buffer<std::byte> owned;    ///< Of a constant that is not borrowed.
  const void* data = nullptr; ///< Of any constant.

  std::shared_ptr<const plan_definition> definition;
  plans::signature signature;
  std::vector<std::shared_ptr<plan_node>> operands;
};

/// Throws `plan_error` if there is none.
std::shared_ptr<const plan_definition> find_operation(const std::string& name);

/// `operation 'add' on (f32[2], f32[3])`, `input 'x'` or `a constant`.
std::string describe(const plan_node& node);

/// Throws unless `elements` has the element type and the size of `type`.
void check_elements(const plan_elements& elements, const plans::tensor_type& type,
                    const std::string& subject);

} // namespace kernelc::detail
