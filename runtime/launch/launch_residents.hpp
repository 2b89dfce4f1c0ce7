// The residents of one launch: what its kernel may do to each, and what they need before and after it.
#pragma once

#include "launch/effects.hpp"
#include "residency/exposure.hpp"
#include "residency/resident_heap.hpp"
#include "residency/resident_state.hpp"

#include <memory>
#include <optional>
#include <vector>

namespace kernelc::detail {

struct reached_resident {
  resident_state* state = nullptr;
  resident_change change{};
  bool is_const = true; ///< The arguments give only const access to it.
  bool is_written = false;
  bool is_followed = false;       ///< The kernel follows its pointers, or lets them escape.
  bool has_pointer_store = false; ///< A store is certain to go to a part that holds pointers.
};

class launch_residents {
public:
  /// `reached` is room that launches reuse.
  launch_residents(const prepared_kernel& kernel, stream_state& stream,
                   std::vector<reached_resident>& reached)
      : kernel_(kernel), stream_(stream), reached_(reached) {}

  /// Finds them. Throws a `marshal_error` if the kernel cannot use one.
  void acquire(const object_graph& graph, const effects& uses);
  bool empty() const { return reached_.empty(); }
  /// Whether one may have to settle, for which the launch must wait.
  bool must_settle() const { return must_settle_; }

  /// The heap for a kernel that allocates, if `must_settle`.
  std::byte* open_heap() { return heap_.emplace(stream_).memory()->data(); }
  /// To be called once the inputs are packed, and the kernel is certain to be enqueued.
  void expect_kernel();

  /// After the kernel, failed or not. `launch_image` is empty if it has no memory.
  void release(address_range launch_image);
  /// After `release`: what the residents took from the image, sorted.
  std::span<const taken_storage> taken() const { return taken_; }
  /// Makes the pointers that the kernel left in buffers follow that storage.
  void redirect_buffers(const effects& uses);
  /// Adds the heap, if there is one, to a view for the caller's objects.
  void add_heap_to(device_view& view);

private:
  void find_named(const object_graph& graph);
  void find_changes(const object_graph& graph, const effects& uses);
  void add_exposed();
  void guard_replays();
  void settle(address_range launch_image);
  void redirect(address_range buffer);
  reached_resident* find(const resident_state* state);

  const prepared_kernel& kernel_;
  stream_state& stream_;
  std::vector<reached_resident>& reached_; ///< Sorted by `state`.
  bool reaches_exposed_ =
      false; ///< The kernel may store pointers in residents that the launch does not name.
  bool must_settle_ = false;
  bool settles_only_for_heap_ = false;
  rewiring_lock lock_;
  std::optional<resident_heap> heap_;
  /// The caller's objects may have taken over storage in these.
  std::vector<std::shared_ptr<resident_memory>> released_;
  std::vector<taken_storage> taken_;
};

} // namespace kernelc::detail
