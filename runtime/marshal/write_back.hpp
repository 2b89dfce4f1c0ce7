// Makes the caller's objects what the kernel left of them.
#pragma once

#include "marshal/host_objects.hpp"
#include "marshal/image.hpp"
#include "marshal/walker.hpp"

#include <optional>
#include <span>
#include <vector>

namespace kernelc::detail {

/// A static variable that held no object when the launch began.
struct pending_static {
  index variable = none;
  index guard = none;
  const shape* type = nullptr;
};

/// `prepare` does all that can fail, and touches nothing of the caller's.
class write_back {
public:
  /// `staging` holds the staged segments as the kernel left them.
  write_back(object_graph& sent, const image& layout, std::byte* staging)
      : sent_(sent), layout_(layout), staging_(staging) {}

  /// Keeps the returning segments that hold pointers, as they are before the kernel runs.
  static void remember(const object_graph& sent, const image& layout, const std::byte* staging,
                       std::vector<std::byte>& before);
  /// If not, no container or pointer has changed, and `prepare` is not needed.
  bool has_changed(const std::vector<std::byte>& before) const;

  /// `setup.view` must hold the image, and all else where the kernel may have found storage.
  void prepare(walk_setup setup, visited_set& visited, std::span<const pending_static> statics);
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
  void write_segment(const segment& one) const noexcept;
  void write_around_holes(const segment& one, address_range range, bool compares) const noexcept;
  void write_range(const segment& one, address_range range, bool compares) const noexcept;
  const std::byte* staged_bytes(index piece) const;

  object_graph& sent_;
  const image& layout_;
  std::byte* staging_;

  // Set by `prepare`.
  object_graph found_;
  std::vector<index> root_origins_; ///< For each root of `found_`, its piece in `sent_`.
  std::optional<host_objects> copy_;
  std::vector<host_allocation> released_;
  std::vector<count_change> count_changes_;
  std::vector<host_only_member> kept_members_;
  std::vector<host_only_member> new_members_;
  std::vector<host_only_member> ended_members_;
};

} // namespace kernelc::detail
