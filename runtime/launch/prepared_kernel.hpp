// What launches of one kernel on one device have in common, worked out at the first.
#pragma once

#include "device/device_state.hpp"
#include "marshal/schema.hpp"
#include "module/registry.hpp"

#include <string>
#include <vector>

namespace kernelc::detail {

class prepared_kernel : public attachment {
public:
  struct argument {
    std::uint32_t offset;
    std::uint32_t size;
  };

  struct global {
    std::uint32_t offset;
    address location;
    address guard; ///< Zero unless it is a function's static variable.
    const type_table* type;
  };

  struct access_facts {
    bool is_input_source = false; ///< An entry takes parameters from where it points.
    bool has_children = false;
    bool is_loaded_by_general_entry = false;
  };

  static const prepared_kernel& of(const registered_kernel& kernel, const device_state& device);

  prepared_kernel(const registered_kernel& described, const format::target& compiled_for);

  const registered_kernel& registered;
  const format::kernel& info;
  const format::target& target;
  const format::compiled_kernel& code;
  const schema& tables;
  const std::string subject;
  type_table argument_block; ///< A record with a member for each parameter.
  std::vector<argument> arguments;
  std::vector<global> globals;
  bool has_guards = false;            ///< Some of `globals` are static variables.
  std::vector<access_facts> accesses; ///< Parallel to `code.accesses`.
};

} // namespace kernelc::detail
