// The registry of named operations. It starts with the built-in ones, and any thread may use it.
#pragma once

#include <kernelc/plans/value.hpp>
#include <kernelc/stream.hpp>

#include <any>
#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace kernelc::plans {

/// What an operation is applied to.
struct signature {
  std::vector<tensor_type> operands;
  std::any any_options;

  /// The last argument of `apply`, which must be a `T`.
  template <class T>
  [[nodiscard]] const T& options() const {
    if (const T* found = std::any_cast<T>(&any_options))
      return *found;
    throw plan_error("its options are missing or of the wrong type");
  }
  /// Throws unless there are `count` operands.
  void expect_operands(std::size_t count) const;
};

/// What an operation makes, and the device memory that it needs for that.
struct requirements {
  tensor_type result;
  std::size_t scratch_bytes = 0; ///< Uninitialised, and shared with other operations.
  std::size_t state_bytes = 0;   ///< Zero before the plan's first run, then kept from run to run.
  bool is_view = false;          ///< The result is the first operand's memory, and nothing is enqueued.
};

/// One use of an operation in a plan. All memory is on the device, and the result overlaps no operand.
struct invocation {
  const plans::signature& signature;
  const tensor_type& result_type;
  const kernelc::stream& stream;
  std::vector<const void*> operand_data;
  void* result_data;
  std::span<std::byte> scratch;
  std::span<std::byte> state;

  template <element T>
  [[nodiscard]] std::span<const T> operand(std::size_t index) const {
    const tensor_type& type = signature.operands.at(index);
    expect(type, dtype_of<T>);
    return {static_cast<const T*>(operand_data[index]), type.size()};
  }
  template <element T>
  [[nodiscard]] std::span<T> result() const {
    expect(result_type, dtype_of<T>);
    return {static_cast<T*>(result_data), result_type.size()};
  }

private:
  static void expect(const tensor_type& type, dtype asked);
};

struct operation {
  /// Runs in `apply`. Whatever it throws becomes a `plan_error` with the operation's name and operands.
  std::function<requirements(const signature&)> check;
  /// Runs once for each plan, while it is captured: calls `launch_async` on the invocation's stream. It is
  /// skipped if the result has no elements.
  std::function<void(const invocation&)> enqueue;
};

/// Throws `plan_error` if the name is taken.
void register_operation(const std::string& name, operation definition);
/// Values and plans that already use the operation keep it.
void deregister_operation(const std::string& name);
/// In alphabetical order.
std::vector<std::string> list_operations();

} // namespace kernelc::plans
