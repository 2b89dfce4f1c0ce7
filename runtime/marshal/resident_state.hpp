// An object that stays on the device. Its root has an allocation to itself, so that its address outlasts the
// rebuilding of all that it owns.
#pragma once

#include "device/memory/allocation.hpp"
#include "marshal/host_objects.hpp"
#include "marshal/walker.hpp"

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

namespace kernelc::detail {

class capture;

class resident_state {
public:
  /// Where a pointer of the root leads.
  struct root_pointer {
    address at;
    device_target target;
  };

  resident_state(const void* value, const void* anchor);
  resident_state(const resident_state&) = delete;
  resident_state& operator=(const resident_state&) = delete;
  ~resident_state();

  address root() const { return root_; }
  address_range root_range() const;
  /// Has a graph keep all that the root leads to.
  void keep_in(capture& recording) const;
  bool holds_pointers() const { return !type_->is_flat; }
  void copy_to(std::byte* destination);

  /// Why kernels of this module cannot use the object, or null.
  const char* problem_for(const schema& tables) const;

  /// The root's bytes at `location`, if the host still knows them; they spare a kernel its loads.
  const std::byte* shadow(address location, std::size_t size) const;
  /// The same, once `shadow` has accepted the location.
  const std::byte* shadow_bytes(address location) const {
    return shadow_.data() + (location - shadow_start_);
  }
  const root_pointer* pointer_at(address location) const;
  /// Whether its pointers lead only to its own memory.
  bool is_closed() const { return is_closed_.load(std::memory_order_relaxed); }
  bool is_root_pointed_to() const { return is_root_pointed_to_.load(std::memory_order_relaxed); }
  /// Whether code that has only const access to the root can change none of the object's pointers.
  bool is_fixed_when_const() const { return is_fixed_when_const_.load(std::memory_order_relaxed); }
  /// Takes note of a kernel that may write the root, or what the root leads to.
  void note_write(bool to_root, bool is_deep, bool to_pointers);

  void add_regions(device_view& view) const;
  /// For when it needed a `rebuild`, and did not get one.
  void lose() { is_lost_ = true; }
  /// Copies what the object has come to own elsewhere in `view` into memory of its own. Returns the storage
  /// that this replaces.
  memory_handle rebuild(stream_state& stream, device_view& view);

private:
  walk_setup setup_for(walk_mode mode, device_view* view) const;
  memory_handle upload(stream_state& stream, object_graph& graph, device_view* view);
  void describe(const object_graph& graph, const image& layout);

  std::shared_ptr<const registered_module> module_;
  const shape* type_ = nullptr;
  std::string subject_;
  device_state* device_ = nullptr;

  address root_ = 0;
  memory_handle root_memory_;
  memory_handle storage_;
  std::vector<memory_handle> buffers_; ///< Those that the object refers to.
  std::vector<address> classes_;       ///< Its vtable pointers.

  address shadow_start_ = 0;
  std::vector<std::byte> shadow_;
  std::vector<root_pointer> root_pointers_;
  std::atomic<bool> has_shadow_ = false;
  std::atomic<bool> is_closed_ = false;
  std::atomic<bool> is_root_pointed_to_ = false;
  /// A replay may then write it at any time, unknown to the host.
  std::atomic<bool> is_written_by_graph_ = false;
  std::atomic<bool> is_fixed_when_const_ = false;
  std::atomic<bool> is_lost_ = false;

  std::mutex unowned_mutex_;
  std::vector<host_allocation> unowned_; ///< What the spans and references of its host copies point to.
};

} // namespace kernelc::detail
