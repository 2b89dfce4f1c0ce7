#include "cpu/target.hpp"

#include "base/settings.hpp"

#include <kernelc/error.hpp>

#include <algorithm>
#include <cstdio>

namespace kernelc::detail::cpu {
namespace {

const format::target* target_of_kind(const format::module& module, format::target_kind kind) {
  const auto found = std::ranges::find(module.targets, kind, &format::target::kind);
  return found != module.targets.end() ? &*found : nullptr;
}

const format::target& choose_target(const format::module& module) {
  if (emulating_gpu()) {
    if (const format::target* emulated = target_of_kind(module, format::target_kind::emulated_gpu))
      return *emulated;
    std::fprintf(stderr,
                 "kernelc: the kernels of '%s' were compiled without --emulate-gpu, so they run as ordinary "
                 "CPU code\n",
                 module.source.c_str());
  }
  if (const format::target* plain = target_of_kind(module, format::target_kind::cpu))
    return *plain;
  throw launch_error("the kernels of '" + module.source + "' have no code for the CPU device");
}

struct chosen_target : attachment {
  explicit chosen_target(const registered_module& module) : target(choose_target(module.info)) {
    for (const format::compiled_kernel& kernel : target.kernels)
      for (const format::entry& entry : kernel.entries)
        if (entry.host_function >= module.host_functions.size())
          throw launch_error("the kernels of '" + module.info.source +
                             "' are damaged: a function is missing");
  }

  const format::target& target;
};

} // namespace

const format::target& find_target(const registered_module& module) {
  // Where there is a CPU device, it is the only one.
  return module.code.front()
      .get<chosen_target>([&] { return std::make_unique<chosen_target>(module); })
      .target;
}

} // namespace kernelc::detail::cpu
