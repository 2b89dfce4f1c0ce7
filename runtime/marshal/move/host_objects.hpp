// Gives a host address to all that a walk of device memory found, and turns its pointers into host pointers.
// Until `commit`, nothing of the caller's has been touched and the destructor frees all that is new.
#pragma once

#include "marshal/device_view.hpp"
#include "marshal/libstdcxx.hpp"
#include "marshal/move/image.hpp"
#include "marshal/move/taken_storage.hpp"
#include "marshal/object_graph.hpp"
#include "marshal/path.hpp"

#include <memory>
#include <vector>

namespace kernelc::detail {

/// Host memory, and the allocator that a container expects it to come from.
struct host_allocation {
  void* data = nullptr;
  std::size_t align = 1;
  ownership owner = ownership::operator_new;
  const own_allocator* allocator = nullptr; ///< For `ownership::own_allocator`, which also needs the size.
  std::size_t size = 0;

  static host_allocation make(std::size_t size, std::size_t align, ownership owner,
                              const own_allocator* allocator = nullptr);
  void free() const noexcept;
};

/// A `[[host_only]]` member on the host.
struct host_only_member {
  address at = 0;
  const type_table* type = nullptr;

  auto operator<=>(const host_only_member&) const = default;
};

class host_objects {
public:
  /// `found` has been walked but not merged.
  host_objects(object_graph& found, device_view& view) : found_(found), view_(view) {}
  host_objects(const host_objects&) = delete;
  host_objects& operator=(const host_objects&) = delete;
  ~host_objects();

  /// After a launch: what lies in its image keeps its host address, and is converted within the view.
  void prepare(const path_finder& paths, const object_graph& sent, const image& layout,
               std::span<const taken_storage> taken);
  /// For a resident: the first piece is written to `destination`.
  void prepare(const path_finder& paths, std::byte* destination);

  address to_host(index piece, address location) const {
    const index holder = found_.piece_segments[piece];
    return hosts_[holder] + (location - found_.segments[holder].start);
  }
  /// Those that lie in the image, sorted.
  const std::vector<host_only_member>& holes_in_image() const { return holes_in_image_; }
  /// New storage that only spans and references lead to, which the caller must free in the end.
  const std::vector<host_allocation>& unowned() const { return unowned_; }

  void commit() noexcept;

private:
  /// Ends the copy of a shared object.
  struct disposal {
    host_allocation storage;
    void (*destroy)(void*) = nullptr;
    void* object = nullptr;

    void operator()() const noexcept;
  };
  using control_block = libstdcxx::disposing_block<disposal>;

  void convert(std::byte* root);
  bool is_in_image(const segment& merged) const { return layout_ != nullptr && layout_->holds(merged.start); }
  void allocate(index position);
  void share_objects();
  void recount_copied_blocks();
  void resolve(slot& loose);
  bool is_stray(const slot& loose);
  bool is_lasting_device_memory(address value);

  object_graph& found_;
  device_view& view_;
  const path_finder* paths_ = nullptr; ///< Only while preparing.
  const object_graph* sent_ = nullptr;
  const image* layout_ = nullptr;
  std::span<const taken_storage> taken_;

  std::vector<address> hosts_; ///< One for each segment.
  std::vector<host_allocation> allocations_;
  std::vector<std::pair<index, host_allocation>> unclaimed_; ///< By segment.
  std::vector<host_allocation> unowned_;
  std::vector<std::unique_ptr<control_block>> blocks_;
  std::vector<address> weakly_held_; ///< Copied control blocks that only weak pointers have.
  std::vector<host_only_member> holes_in_image_;
  std::vector<address> sent_device_pointers_;
  std::vector<std::pair<address, address>> sent_strays_; ///< The value of each, and its place on the device.
};

} // namespace kernelc::detail
