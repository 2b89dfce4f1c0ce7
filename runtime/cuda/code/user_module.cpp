#include "cuda/code/user_module.hpp"

#include "cuda/code/loaded_code.hpp"
#include "cuda/ptx/outline.hpp"
#include "device/live_streams.hpp"

#include <kernelc/error.hpp>

#include <map>

namespace kernelc::detail::cuda {
namespace {

class user_function final : public native_function {
public:
  user_function(const std::shared_ptr<loaded_module>& module, const std::string& name,
                std::vector<std::size_t> sizes)
      : context_(module->owner()), code_(module, name), name_(name), sizes_(std::move(sizes)) {}

  std::span<const std::size_t> parameter_sizes() const noexcept override { return sizes_; }
  int active_blocks(unsigned block_threads, std::size_t shared_bytes) override {
    const context_scope scope(context_);
    return code_.active_blocks(block_threads, shared_bytes);
  }

  void launch(const kernel_launch& work, handle stream) {
    parameter_list parameters(sizes_.size());
    const std::byte* next = work.parameters.data();
    for (const std::size_t size : sizes_) {
      parameters.add(next);
      next += size;
    }
    code_.launch(name_, work.shape, parameters.data(), stream);
  }

private:
  context& context_;
  loaded_function code_;
  std::string name_;
  std::vector<std::size_t> sizes_;
};

/// The driver does not promise to wait for a module's kernels before it unloads them.
void unload_when_idle(loaded_module* module) noexcept {
  if (!is_forked())
    wait_for_all_work();
  delete module;
}

class user_module final : public native_module {
public:
  user_module(context& owner, const std::string& text)
      : module_(new loaded_module(owner, text, "PTX"), unload_when_idle) {
    const ptx::outline parsed(text);
    for (const ptx::entry& item : parsed.entries())
      entries_[std::string(item.name)].sizes = item.parameter_sizes;
  }

  std::shared_ptr<native_function> find(const std::string& name) override {
    const auto found = entries_.find(name);
    if (found == entries_.end())
      return nullptr;
    const std::lock_guard lock(mutex_);
    if (!found->second.function) {
      const context_scope scope(module_->owner());
      found->second.function = std::make_shared<user_function>(module_, name, found->second.sizes);
    }
    return found->second.function;
  }

private:
  struct known_entry {
    std::vector<std::size_t> sizes;
    std::shared_ptr<user_function> function;
  };

  std::shared_ptr<loaded_module> module_;
  std::mutex mutex_;
  std::map<std::string, known_entry> entries_;
};

} // namespace

std::shared_ptr<native_module> load_user_module(context& owner, const std::string& ptx) {
  // The driver would take these for a cubin, and trust its headers.
  if (ptx.find('\0') < ptx.find_last_not_of('\0') || ptx.starts_with("\177ELF"))
    throw error("the module is binary data, not PTX text");
  const context_scope scope(owner);
  return std::make_shared<user_module>(owner, ptx);
}

void launch_user_function(const kernel_launch& work, handle stream) {
  static_cast<user_function&>(*work.function).launch(work, stream);
}

} // namespace kernelc::detail::cuda
