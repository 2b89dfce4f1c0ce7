// An array with a copy on the host and a copy on the device.
#pragma once

#include <kernelc/buffer.hpp>

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace kernelc {

/// Copies its elements only when the side that is asked for is stale, after the current stream's work. Ask
/// again for each use: a span that was kept is not brought up to date, and writes through it go unnoticed.
template <class T>
class mirrored {
  static_assert(!std::is_same_v<T, bool>, "use mirrored<unsigned char> for flags");

public:
  mirrored() = default;
  /// `count` value-initialised elements. Device memory is allocated when it is first asked for.
  explicit mirrored(std::size_t count) : host_(count) {}
  explicit mirrored(std::vector<T> elements) noexcept : host_(std::move(elements)) {}

  [[nodiscard]] std::size_t size() const noexcept { return host_.size(); }
  /// Whether that side has changes that the other lacks.
  [[nodiscard]] bool is_host_dirty() const noexcept { return dirty_ == side::host; }
  [[nodiscard]] bool is_device_dirty() const noexcept { return dirty_ == side::device; }

  std::span<const T> host_read() {
    if (is_device_dirty()) {
      // Also reports a failed kernel, whose output must not be taken for a result.
      current_stream().synchronize();
      device_.copy_to(host_);
      dirty_ = side::neither;
    }
    return host_;
  }
  std::span<T> host_update() {
    host_read();
    return host_overwrite();
  }
  /// For writing every element: nothing is copied first.
  std::span<T> host_overwrite() noexcept {
    dirty_ = side::host;
    return host_;
  }

  std::span<const T> device_read() {
    if (is_host_dirty()) {
      on_device().copy_from(host_);
      dirty_ = side::neither;
    }
    return on_device();
  }
  std::span<T> device_update() {
    device_read();
    return device_overwrite();
  }
  /// For writing every element: nothing is copied first.
  std::span<T> device_overwrite() {
    const std::span<T> elements = on_device();
    dirty_ = side::device;
    return elements;
  }

private:
  enum class side : unsigned char { neither, host, device };

  buffer<T>& on_device() {
    if (device_.size() != host_.size())
      device_ = buffer<T>(host_.size());
    return device_;
  }

  std::vector<T> host_;
  buffer<T> device_;
  side dirty_ = side::host;
};

} // namespace kernelc
