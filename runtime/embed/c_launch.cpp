#include "embed/c_launch.hpp"

#include "device/memory/allocation.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace kernelc::detail {
namespace {

using format::type_kind;

/// Laid out as a std::span, whose first word also serves as a pointer or a reference.
struct memory_view {
  const void* data;
  std::size_t count;
};

std::string count_mismatch(const std::string& kernel, std::size_t parameters, std::size_t arguments) {
  return "kernel '" + kernel + "' takes " + std::to_string(parameters) +
         (parameters == 1 ? " argument, not " : " arguments, not ") + std::to_string(arguments);
}

std::string size_mismatch(std::size_t wanted, std::size_t given) {
  return "needs " + std::to_string(wanted) + " bytes, but has " + std::to_string(given);
}

/// What is wrong with `given` for a parameter that refers to memory, or nothing.
std::string check_memory(const format::module& module, const format::type& type,
                         const kernelc_argument& given) {
  if (given.kind != KERNELC_MEMORY)
    return "needs a KERNELC_MEMORY argument";
  if (type.kind == type_kind::pointer)
    return {}; // The launch checks where it points.
  const format::type& element = module.types[type.element];
  if (element.kind != type_kind::bytes)
    return "holds pointers, which C cannot pass";
  if (given.data == nullptr && given.bytes != 0)
    return "is null";
  if (reinterpret_cast<std::uintptr_t>(given.data) % element.align != 0)
    return "is not aligned to " + std::to_string(element.align) + " bytes";
  if (type.kind == type_kind::reference)
    return given.bytes >= element.size ? "" : size_mismatch(element.size, given.bytes);
  if (type.size < sizeof(memory_view))
    return given.bytes == type.count * element.size ? ""
                                                    : size_mismatch(type.count * element.size, given.bytes);
  if (element.size == 0 || given.bytes % element.size != 0)
    return "has " + std::to_string(given.bytes) + " bytes, which are no whole number of elements";
  return {};
}

std::string check_value(std::size_t size, const kernelc_argument& given) {
  if (given.kind != KERNELC_VALUE)
    return "needs a KERNELC_VALUE argument";
  if (given.data == nullptr)
    return "is null";
  return given.bytes == size ? "" : size_mismatch(size, given.bytes);
}

} // namespace

void launch_from_c(const listed_kernel& target, const config& shape, launch_mode mode,
                   std::span<const kernelc_argument> arguments) {
  const format::kernel& kernel = target.kernel->info;
  const format::module& module = target.kernel->module.info;
  std::size_t declared = 0;
  while (declared < kernel.parameters.size() && kernel.parameters[declared].global == 0)
    ++declared;
  if (declared != arguments.size())
    throw c_error(count_mismatch(kernel.name, declared, arguments.size()));

  std::vector<memory_view> views(declared);
  std::vector<const void*> values(declared);
  for (std::size_t i = 0; i < declared; ++i) {
    const format::type& type = module.types[kernel.parameters[i].type];
    const kernelc_argument& given = arguments[i];
    const bool is_memory =
        type.kind == type_kind::span || type.kind == type_kind::pointer || type.kind == type_kind::reference;
    const std::string problem = is_memory ? check_memory(module, type, given) : check_value(type.size, given);
    if (!problem.empty())
      throw c_error("parameter '" + kernel.parameters[i].name + "' (" + type.name + ") of kernel '" +
                    kernel.name + "' " + problem);
    views[i].data = given.data;
    if (type.kind == type_kind::span && given.bytes != 0)
      views[i].count = given.bytes / module.types[type.element].size;
    values[i] = is_memory ? &views[i] : given.data;
  }
  launch_kernel(target.address, shape, current_stream(), mode, {.values = values.data(), .count = declared});
}

void launch_from_c(const function& target, const config& shape, launch_mode mode,
                   std::span<const kernelc_argument> arguments) {
  const std::span<const std::size_t> sizes = target.parameter_sizes();
  if (sizes.size() != arguments.size())
    throw c_error(count_mismatch(target.name(), sizes.size(), arguments.size()));

  std::vector<const void*> values;
  for (const kernelc_argument& given : arguments) {
    const auto subject = [&] {
      return "parameter " + std::to_string(values.size() + 1) + " of kernel '" + target.name() + "' ";
    };
    const bool is_memory = given.kind == KERNELC_MEMORY;
    const kernelc_argument value =
        is_memory ? kernelc_argument{KERNELC_VALUE, &given.data, sizeof(void*)} : given;
    if (const std::string problem = check_value(sizes[values.size()], value); !problem.empty())
      throw c_error(subject() + problem);
    if (is_memory && given.data != nullptr && classify(given.data).kind == memory_kind::host)
      throw marshal_error(subject() + "is host memory, which is not copied for loaded PTX");
    values.push_back(value.data);
  }
  target.launch_raw(current_stream(), shape, values.data());
  if (mode == launch_mode::wait)
    synchronize_unless_capturing();
}

} // namespace kernelc::detail
