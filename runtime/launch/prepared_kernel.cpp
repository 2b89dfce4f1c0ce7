#include "launch/prepared_kernel.hpp"

#include "format/transfers.hpp"

#include <kernelc/error.hpp>

#include <memory>

namespace kernelc::detail {

const prepared_kernel& prepared_kernel::of(const registered_kernel& kernel, const device_state& device) {
  return kernel.marshalling[device.table_position].get<prepared_kernel>(
      [&] { return std::make_unique<prepared_kernel>(kernel, device.native().target_for(kernel.module)); });
}

prepared_kernel::prepared_kernel(const registered_kernel& described, const format::target& compiled_for)
    : registered(described), info(described.info), target(compiled_for), code(described.compiled_for(target)),
      tables(schema::of(described.module)), subject("kernel " + info.name), accesses(code.accesses.size()) {
  argument_block.kind = format::type_kind::record;
  argument_block.size = info.arguments_size;
  argument_block.align = info.arguments_align;
  argument_block.is_flat = false;
  argument_block.fields.reserve(info.parameters.size());
  for (const format::parameter& parameter : info.parameters) {
    const std::string name = parameter.name.empty()
                                 ? "argument " + std::to_string(argument_block.fields.size() + 1)
                                 : parameter.name;
    const type_table* type = tables.type(parameter.type);
    argument_block.fields.push_back({.name = name, .offset = parameter.offset, .type = parameter.type});
    argument_block.members.push_back({type, &argument_block.fields.back()});
    if (parameter.global == 0) {
      arguments.push_back({parameter.offset, static_cast<std::uint32_t>(type->size)});
      continue;
    }
    auto find = [&](format::symbol_key key) {
      const void* found = described.module.address_of(key);
      if (found == nullptr && (found = find_address(key)) == nullptr)
        throw marshal_error(subject + ": the global variable " + name + " is not linked into the program");
      return address_of(found);
    };
    globals.push_back({parameter.offset, find(parameter.global),
                       parameter.guard != 0 ? find(parameter.guard) : 0, type->held});
    has_guards = has_guards || parameter.guard != 0;
  }

  for (std::uint32_t i = 1; i < accesses.size(); ++i) {
    accesses[code.accesses[i].parent].has_children = true;
    accesses[i].is_loaded_by_general_entry = is_loaded_by_general_entry(code, i);
  }
  for (const format::entry& entry : code.entries)
    for (const format::input& input : entry.inputs)
      accesses[input.source].is_input_source = true;
}

} // namespace kernelc::detail
