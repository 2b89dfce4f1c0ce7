#include "launch/kernel_plan.hpp"

#include <kernelc/error.hpp>

#include <memory>

namespace kernelc::detail {

const kernel_plan& kernel_plan::of(const registered_kernel& kernel, const device_state& device) {
  return kernel.marshalling[device.slot].get<kernel_plan>(
      [&] { return std::make_unique<kernel_plan>(kernel, device.native().target_for(kernel.module)); });
}

kernel_plan::kernel_plan(const registered_kernel& described, const format::target& compiled_for)
    : kernel(described), info(kernel.info), target(compiled_for), code(kernel.compiled_for(target)),
      tables(schema::of(kernel.module)), subject("kernel " + info.name), accesses(code.accesses.size()) {
  block.kind = format::type_kind::record;
  block.size = info.arguments_size;
  block.align = info.arguments_align;
  block.is_flat = false;
  block.fields.reserve(info.parameters.size());
  for (const format::parameter& one : info.parameters) {
    const std::string name =
        one.name.empty() ? "argument " + std::to_string(block.fields.size() + 1) : one.name;
    const shape* type = tables.type(one.type);
    block.fields.push_back({.name = name, .offset = one.offset, .type = one.type});
    block.members.push_back({type, &block.fields.back()});
    if (one.global == 0) {
      arguments.push_back({one.offset, static_cast<std::uint32_t>(type->size)});
      continue;
    }
    auto find = [&](format::symbol_key key) {
      const void* found = kernel.module.address_of(key);
      if (found == nullptr && (found = find_address(key)) == nullptr)
        throw marshal_error(subject + ": the global variable " + name + " is not linked into the program");
      return address_of(found);
    };
    globals.push_back({one.offset, find(one.global), one.guard != 0 ? find(one.guard) : 0, type->held});
  }

  for (std::size_t i = 1; i < accesses.size(); ++i)
    accesses[code.accesses[i].parent].has_children = true;
  for (const format::entry& entry : code.entries)
    for (const format::input& input : entry.inputs)
      accesses[input.source].is_input_source = true;
}

} // namespace kernelc::detail
