// An object that stays on the device, and behaves there as it would on the host.
//
// The constructor sends a deep copy. From then on nothing of it moves: kernels free and allocate its storage
// as they like, on a `resident_heap`. After a kernel that may have changed its pointers, `settle` walks it in
// device memory to learn what it owns now. That tells which allocations to keep, and finds storage that it
// took from the launch's arguments, which alone has to be copied, since the launch's image ends.
#pragma once

#include "marshal/find/send_walker.hpp"
#include "marshal/move/host_objects.hpp"
#include "residency/resident_memory.hpp"
#include "residency/root_shadow.hpp"

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace kernelc::detail {

class capture;

/// What a kernel that is about to run may do to a resident.
struct resident_change {
  bool writes_root = false;
  bool writes_below_root = false;  ///< Through pointers that the launch cannot follow.
  bool rewires = false;            ///< It changes pointers in it.
  bool links_outward = false;      ///< Those may come to point to other memory.
  bool keeps_root_address = false; ///< It stores the root's address somewhere.
  bool exposes = false;            ///< It stores pointers, and writes memory outside the resident.
};

class resident_state {
public:
  resident_state(const void* value, const void* anchor);
  resident_state(const resident_state&) = delete;
  resident_state& operator=(const resident_state&) = delete;
  ~resident_state();

  address root() const { return root_; }
  address_range root_range() const { return root_memory_->range(); }
  const device_state& device() const { return *device_; }
  const root_shadow& shadow() const { return shadow_; }
  void copy_to(std::byte* destination);
  /// Has a graph keep all that the root leads to.
  void keep_in(capture& recording) const;

  bool is_usable() const { return !is_lost_ && !module_->is_unloaded; }
  /// Why kernels of this module cannot use the object, or null.
  const char* problem_for(const schema& tables) const;

  bool holds_pointers() const { return !type_->is_flat; }
  /// Whether its pointers lead only to its own memory.
  bool is_closed() const { return is_closed_; }
  /// See exposure.hpp.
  bool is_exposed() const { return is_exposed_; }
  bool is_root_pointed_to() const { return is_root_pointed_to_ || is_root_address_kept_; }
  /// Whether code that has only const access to the root can change none of the object's pointers.
  bool is_fixed_when_const() const { return is_fixed_when_const_; }
  /// See shared_objects.hpp.
  bool has_stand_ins() const { return has_stand_ins_; }

  void expect(const resident_change& change);

  /// `view` must hold `launch_image`, the memory that ends with the launch. `heap` may be null. Allocations
  /// that the resident no longer needs are added to `released`, since others may have taken storage in them.
  /// What it took from the image is added to `taken`.
  /// Returns an error to report, if there is one that leaves the resident usable.
  [[nodiscard]] std::string settle(stream_state& stream, device_view& view, address_range launch_image,
                                   const std::shared_ptr<resident_memory>& heap,
                                   std::vector<std::shared_ptr<resident_memory>>& released,
                                   std::vector<taken_storage>& taken);
  /// For when it needed to `settle`, and could not.
  void lose() { is_lost_ = true; }

private:
  /// Memory that came up because a view or an aliasing pointer referred to it. Nothing on the device owns it,
  /// so it lasts as long as the resident.
  struct borrowed_array {
    address start;
    const type_table* element; ///< Null for bytes.
    std::size_t count;
    bool is_const;
  };

  walk_subject subject() const;
  void release_shared_objects() noexcept;
  void walk_original(address original, const send_options& options, object_graph& graph) const;
  void allocate_root(const object_graph& graph);
  std::shared_ptr<resident_memory> upload(stream_state& stream, const object_graph& graph, image& layout,
                                          device_view* view);
  void note_unowned(const object_graph& graph, const image& layout, resident_memory* storage);
  void describe(const object_graph& graph, const image& layout, device_view* view);

  std::shared_ptr<const registered_module> module_;
  const type_table* type_ = nullptr;
  std::string name_;
  device_state* device_ = nullptr;
  address root_ = 0;
  std::shared_ptr<resident_memory> root_memory_;
  std::vector<memory_handle> buffers_; ///< Those that the object referred to when it was made.
  root_shadow shadow_;

  // Threads may share a const resident, and each of their launches may settle it.
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<resident_memory>> storage_;
  std::vector<borrowed_array> borrowed_;
  std::vector<address> stand_ins_;
  std::vector<address> classes_;         ///< Its vtable pointers.
  std::vector<host_allocation> unowned_; ///< What the spans and references of its host copies point to.

  // Found by a walk, and made cautious by `expect`.
  std::atomic<bool> is_closed_ = false;
  std::atomic<bool> is_root_pointed_to_ = false;
  std::atomic<bool> is_fixed_when_const_ = false;
  std::atomic<bool> has_stand_ins_ = false;
  std::atomic<bool> has_shared_pointers_ = false;

  // These never become false again.
  std::atomic<bool> is_exposed_ = false;
  std::atomic<bool> is_root_address_kept_ = false;
  std::atomic<bool> is_written_unseen_ = false; ///< A graph or a kept pointer may write the root at any time.
  std::atomic<bool> is_rewired_by_graph_ = false;
  std::atomic<bool> is_lost_ = false;
};

} // namespace kernelc::detail
