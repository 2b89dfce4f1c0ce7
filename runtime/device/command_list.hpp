// Work that is written down instead of run.
#pragma once

#include "device/backend.hpp"
#include "module/registry.hpp"

#include <memory>
#include <variant>
#include <vector>

namespace kernelc::detail {

class command_list final : public work_sink {
public:
  command_list() = default;
  command_list(const command_list&) = delete;
  command_list& operator=(const command_list&) = delete;
  ~command_list() override;

  /// Whether any list in the process launches a kernel that needs the stacks to stay as large as they are.
  static bool any_needs_stack() noexcept;

  void copy(void* destination, const void* source, std::size_t bytes) override;
  void fill(void* destination, unsigned char byte, std::size_t bytes) override;
  void launch(const kernel_launch& work) override;

  void enqueue_on(work_sink& sink) const;
  /// Throws `error` if a kernel's shared library has been unloaded.
  void check_still_loaded() const;

private:
  struct copy_command {
    void* destination;
    const void* source;
    std::size_t bytes;
  };
  struct fill_command {
    void* destination;
    unsigned char byte;
    std::size_t bytes;
  };
  struct launch_command {
    kernel_launch work;
    std::vector<std::byte> parameters;
    std::shared_ptr<native_function> function;
  };

  std::vector<std::variant<copy_command, fill_command, launch_command>> commands_;
  std::vector<std::shared_ptr<const registered_module>> modules_;
  bool needs_stack_ = false;
};

} // namespace kernelc::detail
