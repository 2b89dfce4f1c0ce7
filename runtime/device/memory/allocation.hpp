// Pooled device and pinned memory, and what any address refers to.
#pragma once

#include "device/backend.hpp"

#include <cstddef>
#include <cstdint>
#include <utility>

namespace kernelc::detail {

struct allocation;
class device_state;
class stream_state;

/// A share in an allocation. When the last share goes, the memory returns to its pool, which reuses it only
/// once the work enqueued until then has ended. That never waits, and is safe while an exception unwinds.
class memory_handle {
public:
  memory_handle() noexcept = default;
  /// Takes over a share. `only_user`, if any, is the one stream that uses the memory, and outlives the
  /// handle.
  explicit memory_handle(allocation* owner, stream_state* only_user = nullptr) noexcept;
  memory_handle(memory_handle&& other) noexcept { swap(other); }
  memory_handle& operator=(memory_handle&& other) noexcept {
    memory_handle(std::move(other)).swap(*this);
    return *this;
  }
  ~memory_handle();

  std::byte* data() const noexcept { return data_; }
  std::size_t size() const noexcept { return size_; }
  explicit operator bool() const noexcept { return owner_ != nullptr; }
  /// `classify` gives this back for any address in the allocation.
  void set_tag(void* tag) const noexcept;
  /// Another share, which any stream may use.
  memory_handle share() const noexcept;
  allocation* release() noexcept { return std::exchange(owner_, nullptr); }

private:
  void swap(memory_handle& other) noexcept {
    std::swap(owner_, other.owner_);
    std::swap(only_user_, other.only_user_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
  }

  allocation* owner_ = nullptr;
  stream_state* only_user_ = nullptr;
  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
};

/// Device or pinned memory that any stream may use, aligned to `allocation_alignment`; empty for no bytes.
/// Kernels can use pinned memory at its host address. Throws `out_of_memory`.
memory_handle allocate(device_state& device, memory_kind kind, std::size_t bytes);

struct pointer_info {
  memory_kind kind = memory_kind::host;
  // The rest is set unless `kind` is `host`.
  std::byte* base = nullptr; ///< The allocation that holds the address.
  std::size_t size = 0;
  device_state* device = nullptr; ///< Null if every device can use it.
  void* tag = nullptr;
  bool is_freed = false; ///< It lies in the pool: the pointer dangles.
  /// All of this stays true of the address until `device_memory_epoch` changes.
  bool is_stable = false;
};

/// What `address` points into, or one past. Allocates nothing. Asks the driver, which takes a fraction of a
/// microsecond, about whatever kernelc did not allocate.
pointer_info classify(const void* address);

/// Changes whenever device memory that kernelc knows is freed, tagged or borrowed. Never zero.
std::uint64_t device_memory_epoch() noexcept;

/// A share in the live allocation of kernelc's that holds `address`, or an empty handle.
memory_handle share_allocation(const void* address);

} // namespace kernelc::detail
