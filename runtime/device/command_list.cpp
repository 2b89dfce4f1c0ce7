#include "device/command_list.hpp"

#include <kernelc/error.hpp>

#include <algorithm>
#include <atomic>
#include <utility>

namespace kernelc::detail {
namespace {

constinit std::atomic<std::size_t> lists_that_need_stack = 0;

} // namespace

command_list::~command_list() {
  if (needs_stack_)
    --lists_that_need_stack;
}

bool command_list::any_needs_stack() noexcept { return lists_that_need_stack != 0; }

void command_list::copy(void* destination, const void* source, std::size_t bytes) {
  commands_.emplace_back(copy_command{destination, source, bytes});
}

void command_list::fill(void* destination, unsigned char byte, std::size_t bytes) {
  commands_.emplace_back(fill_command{destination, byte, bytes});
}

void command_list::launch(const kernel_launch& work) {
  if (work.kernel != nullptr) {
    std::shared_ptr<const registered_module> owner = work.kernel->module.shared_from_this();
    if (std::ranges::find(modules_, owner) == modules_.end())
      modules_.push_back(std::move(owner));
    if (work.kernel->compiled_for(*work.target).needs.stack && !std::exchange(needs_stack_, true))
      ++lists_that_need_stack;
  }
  commands_.emplace_back(
      launch_command{work,
                     {work.parameters.begin(), work.parameters.end()},
                     work.function != nullptr ? work.function->shared_from_this() : nullptr});
}

void command_list::enqueue_on(work_sink& sink) const {
  for (const auto& command : commands_) {
    if (const auto* copied = std::get_if<copy_command>(&command)) {
      sink.copy(copied->destination, copied->source, copied->bytes);
    } else if (const auto* filled = std::get_if<fill_command>(&command)) {
      sink.fill(filled->destination, filled->byte, filled->bytes);
    } else {
      const auto& launched = std::get<launch_command>(command);
      kernel_launch work = launched.work;
      work.entry_used = nullptr;
      work.parameters = launched.parameters;
      sink.launch(work);
    }
  }
}

void command_list::check_still_loaded() const {
  for (const auto& owner : modules_) {
    if (owner->is_unloaded)
      throw error("the graph launches a kernel of '" + owner->info.source +
                  "', whose library has been unloaded");
  }
}

} // namespace kernelc::detail
