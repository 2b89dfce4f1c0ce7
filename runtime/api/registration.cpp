// What an object with kernels calls when it is loaded and unloaded.
#include "base/fork.hpp"
#include "device/live_streams.hpp"
#include "module/registry.hpp"

#include <kernelc/detail/abi.hpp>

using namespace kernelc::detail;

// In a forked child nothing can be launched, and the registry's lock may be held for ever.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
void __kernelc_register(const module_record* record) noexcept {
  if (!is_forked())
    register_module(record);
}

void __kernelc_unregister(const module_record* record) noexcept {
  if (is_forked())
    return;
  if (const std::shared_ptr<const registered_module> removed = unregister_module(record))
    wait_for_all_work(); // Its code is about to be unmapped.
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
