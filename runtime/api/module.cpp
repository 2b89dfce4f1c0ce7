#include "device/foreign_capture.hpp"
#include "device/stream_state.hpp"
#include "device/validate.hpp"

#include <kernelc/error.hpp>
#include <kernelc/module.hpp>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory_resource>
#include <numeric>
#include <system_error>

namespace kernelc {
namespace {

std::string read_file(const std::string& path) {
  const auto refuse = [&] {
    throw error("cannot read '" + path + "': " + std::generic_category().message(errno));
  };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file)
    refuse();
  std::string text;
  std::array<char, 16384> chunk{};
  while (std::feof(file.get()) == 0) {
    text.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file.get()));
    if (std::ferror(file.get()) != 0)
      refuse();
  }
  return text;
}

} // namespace

void detail::synchronize_unless_capturing() {
  if (!is_capturing() && active_capture_of(state_of(current_stream())) == 0)
    current_stream().synchronize();
}

module module::from_ptx(const std::string& text) {
  detail::device_state& device = detail::state_of(current_device());
  return {device.native().load_module(text), device};
}

module module::from_file(const std::string& path) { return from_ptx(read_file(path)); }

bool module::contains(const std::string& name) const {
  detail::check_not_forked();
  return native_ && native_->find(name) != nullptr;
}

function module::function(const std::string& name) const {
  if (!contains(name))
    throw error("the module has no entry named '" + name + "'");
  return {native_->find(name), *device_, name};
}

detail::native_function& function::native() const {
  detail::check_not_forked();
  if (!native_)
    throw error("the function was moved from");
  return *native_;
}

std::span<const std::size_t> function::parameter_sizes() const { return native().parameter_sizes(); }

void function::check_sizes(std::span<const std::size_t> sizes) const {
  const std::span<const std::size_t> expected = parameter_sizes();
  if (sizes.size() != expected.size())
    throw launch_error("cannot launch '" + name_ + "': it takes " + std::to_string(expected.size()) +
                       " arguments, but was given " + std::to_string(sizes.size()));
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    if (sizes[index] != expected[index])
      throw launch_error("cannot launch '" + name_ + "': argument " + std::to_string(index + 1) + " has " +
                         std::to_string(sizes[index]) + " bytes, but its parameter " +
                         std::to_string(expected[index]));
  }
}

void function::launch_raw(const stream& on, const config& shape, const void* const* arguments) const {
  const std::span<const std::size_t> sizes = parameter_sizes();
  if (&detail::state_of(on).device != device_)
    throw launch_error("cannot launch '" + name_ + "': it was loaded on " + device_->label() +
                       ", but the stream is on " + detail::state_of(on).device.label());
  if (!detail::validate(shape, name_, *device_))
    return;
  std::array<std::byte, 512> room;
  std::pmr::monotonic_buffer_resource arena(room.data(), room.size());
  std::pmr::vector<std::byte> packed(&arena);
  packed.reserve(std::accumulate(sizes.begin(), sizes.end(), std::size_t{0}));
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    if (arguments == nullptr || arguments[index] == nullptr)
      throw launch_error("cannot launch '" + name_ + "': argument " + std::to_string(index + 1) +
                         " is missing");
    const auto* bytes = static_cast<const std::byte*>(arguments[index]);
    packed.insert(packed.end(), bytes, bytes + sizes[index]);
  }
  const detail::foreign_capture_scope captured(detail::state_of(on));
  detail::state_of(on).launch({.shape = shape, .parameters = packed, .function = native_.get()});
}

int function::max_active_blocks(dim3 block, std::size_t shared_bytes) const {
  detail::validate({.block = block, .shared_bytes = shared_bytes}, name_, *device_);
  return native().active_blocks(block.x * block.y * block.z, shared_bytes);
}

} // namespace kernelc
