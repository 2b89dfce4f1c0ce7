#include "embed/hooks.hpp"

#include "base/hand_over.hpp"

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

namespace kernelc::detail {
namespace {

struct hook_state {
  std::mutex mutex;
  kernelc_hooks_v2 hooks{};
  std::vector<stream> kept;
};

hook_state& shared() {
  return immortal([] { return new hook_state; });
}

stream find_or_wrap(void* handle) {
  const device current = current_device();
  const std::scoped_lock lock(shared().mutex);
  for (const stream& known : shared().kept)
    if (known.device() == current && known.native_handle() == handle)
      return known;
  return stream::wrap(handle);
}

} // namespace

kernelc_hooks_v2 current_hooks() {
  const std::scoped_lock lock(shared().mutex);
  return shared().hooks;
}

kernelc_hooks_v2 exchange_hooks(const kernelc_hooks_v2& given) {
  const std::scoped_lock lock(shared().mutex);
  return std::exchange(shared().hooks, given);
}

context_loan::context_loan()
    : hooks(current_hooks()), context(hooks.context != nullptr ? hooks.context(hooks.user) : nullptr) {}

context_loan::~context_loan() {
  if (hooks.context != nullptr && hooks.release_context != nullptr)
    hooks.release_context(hooks.user, context);
}

hooked_scope::hooked_scope() {
  if (loan_.context != nullptr)
    context_.emplace(device::from_context(loan_.context));
  if (loan_.hooks.stream != nullptr)
    stream_.emplace(find_or_wrap(loan_.hooks.stream(loan_.hooks.user)));
}

void hooked_scope::keep_stream() {
  const stream& current = current_stream();
  const std::scoped_lock lock(shared().mutex);
  std::vector<stream>& kept = shared().kept;
  if (shared().hooks.stream != nullptr && std::find(kept.begin(), kept.end(), current) == kept.end())
    kept.push_back(current);
}

void hooked_scope::release_stream() {
  const stream& current = current_stream();
  const std::scoped_lock lock(shared().mutex);
  std::erase(shared().kept, current);
}

} // namespace kernelc::detail
