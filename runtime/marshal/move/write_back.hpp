// Makes the caller's objects what the kernel left of them.
#pragma once

#include "marshal/find/walker.hpp"
#include "marshal/move/host_objects.hpp"
#include "marshal/move/image.hpp"

#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace kernelc::detail {

/// A static variable that held no object when the launch began.
struct pending_static {
  index variable = none;
  index guard = none;
  const type_table* type = nullptr;
};

/// `prepare` does all that can fail, and touches nothing of the caller's.
class write_back {
public:
  /// `staging` holds the staged segments as the kernel left them.
  write_back(const object_graph& sent, const image& layout, std::byte* staging)
      : sent_(sent), layout_(layout), staging_(staging) {}

  /// Keeps the returning segments that hold pointers, as they are before the kernel runs.
  static void remember(const object_graph& sent, const image& layout, const std::byte* staging,
                       std::vector<std::byte>& before);
  /// If not, no container or pointer has changed, and `prepare` is not needed.
  bool has_changed(const std::vector<std::byte>& before) const;

  /// `view` must hold the image and the kernel's heap.
  void prepare(const walk_subject& subject, device_view& view, visited_set& visited,
               std::span<const pending_static> statics, bool has_residents,
               std::span<const taken_storage> taken);
  /// Has `commit` write, of the staged segments without pointers, only the bytes that the kernel changed.
  /// `baseline` holds the layout's returned range as it was sent. Throws if another thread has changed such a
  /// byte too.
  void merge_from(std::byte* baseline, std::string_view subject);
  void commit(stream_state& stream);

private:
  struct count_change {
    address block;
    int uses;
    int weaks;
  };

  void add_roots(walker& walk, std::span<const pending_static> statics);
  void find_released(const path_finder& paths);
  void find_count_changes();
  void find_holes(const path_finder& paths);
  void refuse_shared_with_residents(device_view& view, const path_finder& paths) const;
  template <class Use>
  void for_each_range(index position, bool is_const, Use use) const;
  void write_segment(index position) const noexcept;
  void write_around_holes(index position, address_range range, bool compares) const noexcept;
  void write_range(index position, address_range range, bool compares) const noexcept;
  const std::byte* staged_bytes(index piece) const;
  bool commit_lone_counter() const;
  /// Null unless the segment is merged.
  std::byte* baseline_at(index position, address location) const noexcept;

  const object_graph& sent_;
  const image& layout_;
  std::byte* staging_;
  std::byte* baseline_ = nullptr;

  // Set by `prepare`.
  object_graph found_;
  std::vector<index> root_origins_; ///< For each root of `found_`, its piece in `sent_`.
  std::optional<host_objects> copy_;
  std::vector<host_allocation> released_;
  std::vector<bool> is_released_; ///< By piece of `sent_`.
  std::vector<std::size_t> used_; ///< By segment of `sent_`. A container may have grown within its capacity.
  std::vector<count_change> count_changes_;
  std::vector<host_only_member> kept_members_;
  std::vector<host_only_member> new_members_;
  std::vector<host_only_member> ended_members_;
};

} // namespace kernelc::detail
