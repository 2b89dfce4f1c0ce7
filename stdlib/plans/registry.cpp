// Operations by name.
#include "builtin.hpp"
#include "node.hpp"

#include <map>
#include <mutex>
#include <utility>

namespace kernelc::plans {
namespace {

struct registry {
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<const detail::plan_definition>> operations;
};

// Leaked, so that plans can be made before main and at exit.
registry& the_registry() {
  static registry* const instance = [] {
    detail::builtin::table builtins;
    detail::builtin::add_sources(builtins);
    detail::builtin::add_elementwise(builtins);
    detail::builtin::add_cast(builtins);
    detail::builtin::add_reductions(builtins);
    detail::builtin::add_rearrangements(builtins);
    detail::builtin::add_matmul(builtins);
    detail::builtin::add_windows(builtins);
    detail::builtin::add_softmax(builtins);
    auto* made = new registry;
    for (auto& [name, definition] : builtins)
      made->operations.emplace(name, std::make_shared<const detail::plan_definition>(std::move(definition)));
    return made;
  }();
  return *instance;
}

[[noreturn]] void throw_unknown(const std::string& name) {
  throw plan_error("no operation '" + name + "' is registered");
}

} // namespace

void register_operation(const std::string& name, operation definition) {
  if (name.empty())
    throw plan_error("an operation needs a name");
  if (!definition.check)
    throw plan_error("operation '" + name + "' has no `check`");
  const auto shared = std::make_shared<const detail::plan_definition>(std::move(definition));
  registry& known = the_registry();
  const std::scoped_lock lock(known.mutex);
  if (!known.operations.emplace(name, shared).second)
    throw plan_error("operation '" + name + "' is already registered");
}

void deregister_operation(const std::string& name) {
  // Destroyed after the lock is released, since it holds the user's code.
  std::shared_ptr<const detail::plan_definition> removed;
  registry& known = the_registry();
  const std::scoped_lock lock(known.mutex);
  const auto found = known.operations.find(name);
  if (found == known.operations.end())
    throw_unknown(name);
  removed = std::move(found->second);
  known.operations.erase(found);
}

std::vector<std::string> list_operations() {
  registry& known = the_registry();
  const std::scoped_lock lock(known.mutex);
  std::vector<std::string> names;
  names.reserve(known.operations.size());
  for (const auto& entry : known.operations)
    names.push_back(entry.first);
  return names;
}

} // namespace kernelc::plans

std::shared_ptr<const kernelc::detail::plan_definition>
kernelc::detail::find_operation(const std::string& name) {
  plans::registry& known = plans::the_registry();
  const std::scoped_lock lock(known.mutex);
  const auto found = known.operations.find(name);
  if (found == known.operations.end())
    plans::throw_unknown(name);
  return found->second;
}
