#include "residency/resident_memory.hpp"

#include <utility>

namespace kernelc::detail {

resident_memory::resident_memory(memory_handle memory) : memory_(std::move(memory)) {
  used = memory_.size();
  memory_.set_tag(static_cast<lasting_memory*>(this));
}

resident_memory::~resident_memory() {
  memory_.set_tag(nullptr); // A graph may keep the memory for longer.
}

std::shared_ptr<resident_memory> resident_memory::at(address location) {
  auto* found = static_cast<lasting_memory*>(classify(pointer_to(location)).tag);
  return found != nullptr ? static_cast<resident_memory*>(found)->weak_from_this().lock() : nullptr;
}

void resident_memory::add_shared_object(address stand_in, const shared_object& object) {
  const std::scoped_lock lock(mutex_);
  shared_objects_.emplace(stand_in, object);
}

std::optional<shared_object> resident_memory::find_shared_object(address stand_in) {
  const std::scoped_lock lock(mutex_);
  const auto found = shared_objects_.find(stand_in);
  return found != shared_objects_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<shared_object> resident_memory::take_shared_object(address stand_in) {
  const std::scoped_lock lock(mutex_);
  const auto found = shared_objects_.extract(stand_in);
  return found ? std::optional(found.mapped()) : std::nullopt;
}

} // namespace kernelc::detail
