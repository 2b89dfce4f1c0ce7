#include "embed/hooks.hpp"

#include "base/hand_over.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

namespace kernelc::detail {
namespace {

struct hook_state {
  std::mutex mutex;
  kernelc_hooks hooks{};
  std::vector<stream> kept;
};

hook_state& shared() {
  return immortal([] { return new hook_state; });
}

kernelc_hooks current_hooks() {
  const std::scoped_lock lock(shared().mutex);
  return shared().hooks;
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

void set_hooks(const kernelc_hooks& given) {
  const std::scoped_lock lock(shared().mutex);
  shared().hooks = given;
}

hooked_scope::hooked_scope() {
  const kernelc_hooks ask = current_hooks();
  if (void* context = ask.context != nullptr ? ask.context(ask.user) : nullptr)
    context_.emplace(device::from_context(context));
  if (ask.stream != nullptr)
    stream_.emplace(find_or_wrap(ask.stream(ask.user)));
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
