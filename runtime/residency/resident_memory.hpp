// A device allocation in which parts of residents lie.
//
// Storage never moves, so that pointers to it stay valid, and kernels may hand it from one resident to
// another. An allocation is therefore shared by all the residents that own or point to something in it, and
// is freed with the last of them.
#pragma once

#include "device/memory/allocation.hpp"
#include "marshal/device_view.hpp"
#include "marshal/find/owner_walker.hpp"

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

namespace kernelc::detail {

class resident_state;

class resident_memory : public lasting_memory, public std::enable_shared_from_this<resident_memory> {
public:
  explicit resident_memory(memory_handle memory);
  resident_memory(const resident_memory&) = delete;
  resident_memory& operator=(const resident_memory&) = delete;
  ~resident_memory();

  /// The one that `location` lies in, or null.
  static std::shared_ptr<resident_memory> at(address location);

  /// For a heap that no resident has kept: from now on, pointers into it do not count as lasting.
  void end_with_launch() { memory_.set_tag(nullptr); }

  std::byte* data() const { return memory_.data(); }
  address_range range() const { return {address_of(data()), address_of(data()) + memory_.size()}; }

  std::atomic<resident_state*> root_of = nullptr; ///< Set if this holds a resident's root object.

  // What the stand-ins that lie here own. See shared_objects.hpp.
  void add_shared_object(address stand_in, const shared_object& object);
  std::optional<shared_object> find_shared_object(address stand_in);
  /// The same, and forgets the object.
  std::optional<shared_object> take_shared_object(address stand_in);

private:
  const memory_handle memory_;
  std::mutex mutex_;
  std::map<address, shared_object> shared_objects_;
};

/// The resident whose root object a launch points to, or null.
inline resident_state* resident_with_root(const device_target& target) {
  return target.home != nullptr ? static_cast<resident_memory*>(target.home)->root_of.load() : nullptr;
}

} // namespace kernelc::detail
