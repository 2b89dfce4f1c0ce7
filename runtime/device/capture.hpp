// What a graph holds, and how it gets there.
#pragma once

#include "device/command_list.hpp"
#include "device/failure_channel.hpp"

#include <kernelc/stats.hpp>

#include <functional>
#include <map>
#include <memory>
#include <vector>

namespace kernelc::detail {

/// Takes what one thread enqueues, on whichever stream. Since a thread can only make work wait for what it
/// enqueued earlier, replaying it all in that order respects every fork, join and event.
class capture final : public work_sink {
public:
  explicit capture(device_state& owner) : device(owner) {}

  void copy(void* destination, const void* source, std::size_t bytes) override;
  void fill(void* destination, unsigned char byte, std::size_t bytes) override;
  void launch(const kernel_launch& work) override;
  /// Keeps the allocation at `address` alive, if it is one of kernelc's.
  void keep(const void* address);
  bool keeps(const void* address, std::size_t bytes) const;

  device_state& device;
  std::shared_ptr<command_list> commands = std::make_shared<command_list>();
  std::shared_ptr<failure_channel> failures; ///< Null if no kernel can fail.
  memory_handle heap;                        ///< Serves every kernel in turn.
  statistics per_replay;
  /// Each throws if a kernel cannot run in the state that the program is in now.
  std::vector<std::function<void()>> before_replay;
  /// If another library makes the graph, the stream that it captures, which gets the work too.
  work_sink* captured_stream = nullptr;

private:
  void keep_pointees(std::span<const std::byte> bytes, std::size_t stride);

  std::map<const std::byte*, memory_handle> kept_;
};

void count_replay(const statistics& work) noexcept;

/// This thread's, or null.
capture*& active_capture() noexcept;
/// Throws `error`, saying that `operation` cannot be captured, if this thread is capturing.
void check_not_capturing(const char* operation);

} // namespace kernelc::detail
