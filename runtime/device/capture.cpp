#include "device/capture.hpp"

#include "device/memory/memory_pool.hpp"
#include "device/stream_state.hpp"

#include <kernelc/error.hpp>

#include <cstring>

namespace kernelc::detail {

void capture::copy(void* destination, const void* source, std::size_t bytes) {
  keep(destination);
  keep(source);
  commands->copy(destination, source, bytes);
  if (captured_stream != nullptr)
    captured_stream->copy(destination, source, bytes);
}

void capture::fill(void* destination, unsigned char byte, std::size_t bytes) {
  keep(destination);
  commands->fill(destination, byte, bytes);
  if (captured_stream != nullptr)
    captured_stream->fill(destination, byte, bytes);
}

void capture::launch(const kernel_launch& work) {
  keep_pointees(work.parameters, 1);
  commands->launch(work);
  if (captured_stream != nullptr)
    captured_stream->launch(work);
}

void capture::keep(const void* address) {
  allocation* block = memory_pool::instance().share(address);
  if (block == nullptr)
    return;
  const bool is_new = kept_.try_emplace(block->base, memory_handle(block)).second;
  // Staging memory holds the image of a launch's arguments, and so the buffers among them.
  if (is_new && block->use == memory_use::staging)
    keep_pointees({block->base, block->size}, sizeof(void*));
}

bool capture::keeps(const void* address, std::size_t bytes) const {
  const auto* first = static_cast<const std::byte*>(address);
  auto found = kept_.upper_bound(first);
  if (found == kept_.begin())
    return false;
  const memory_handle& block = (--found)->second;
  return first + bytes <= block.data() + block.size();
}

// Whatever looks like a pointer is taken for one. A mistake only keeps some memory for longer.
void capture::keep_pointees(std::span<const std::byte> bytes, std::size_t stride) {
  for (std::size_t at = 0; at + sizeof(void*) <= bytes.size(); at += stride) {
    const void* address = nullptr;
    std::memcpy(static_cast<void*>(&address), bytes.data() + at, sizeof address);
    if (address != nullptr && reinterpret_cast<std::uintptr_t>(address) >> 56 == 0)
      keep(address);
  }
}

capture*& active_capture() noexcept {
  static constinit thread_local capture* active = nullptr;
  return active;
}

bool is_capturing() noexcept { return active_capture() != nullptr; }

void check_not_capturing(const char* operation) {
  if (is_capturing())
    throw error(std::string(operation) +
                " cannot be captured in a graph, which holds only launches, copies and "
                "fills that do not wait; do it before or after the capture");
}

} // namespace kernelc::detail
