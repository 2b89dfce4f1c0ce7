#include "cpu/fiber.hpp"

#include "base/sanitizers.hpp"
#include "cpu/stack_switch.hpp"
#include "device/stacks.hpp"

#include <kernelc/error.hpp>

#include <sys/mman.h>

#include <atomic>
#include <cstdlib>

namespace kernelc::detail::cpu {
namespace {

constexpr std::size_t guard_size = std::size_t{64} << 10;
/// A guard splits a mapping in two, and Linux allows a process 65,530 of them.
constinit std::atomic<int> guards_left = 16384;
constinit std::atomic<std::size_t> fibers_made = 0;

/// What a GPU thread can have in local variables, and the room for recursion. Only what is touched takes
/// memory.
std::size_t stack_size() {
  const std::size_t size = (std::size_t{576} << 10) + largest_cpu_stack();
  return (size / guard_size + 2) * guard_size;
}

} // namespace

fiber::fiber(void (*body)(void*), void* argument) : body_(body), argument_(argument), size_(stack_size()) {
  void* mapping = mmap(nullptr, size_, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (mapping == MAP_FAILED)
    throw out_of_memory("out of memory: cannot map a stack of " + std::to_string(size_) +
                        " bytes for a thread of the CPU device; KERNELC_STACK sets its size");
  stack_ = static_cast<std::byte*>(mapping);
  madvise(stack_, size_, MADV_NOHUGEPAGE);
  has_guard_ = --guards_left >= 0 && mprotect(stack_, guard_size, PROT_NONE) == 0;
  if (!has_guard_)
    ++guards_left;
  // Stacks whose tops were all aligned alike would compete for a few sets of the cache.
  const std::size_t stagger = fibers_made++ % 128 * 448;
  other_side_ = prepare_stack(stack_ + size_ - stagger, start, this);
  if (has_thread_sanitizer())
    identity_ = __tsan_create_fiber(0);
}

fiber::~fiber() {
  if (identity_ != nullptr)
    __tsan_destroy_fiber(identity_);
  if (has_address_sanitizer())
    __asan_unpoison_memory_region(stack_, size_);
  munmap(stack_, size_);
  if (has_guard_)
    ++guards_left;
}

void fiber::start(void* self) {
  auto& started = *static_cast<fiber*>(self);
  started.arrive(nullptr);
  started.body_(started.argument_);
  std::abort();
}

void fiber::arrive(void* fake_stack) noexcept {
  if (has_address_sanitizer())
    __sanitizer_finish_switch_fiber(fake_stack, &caller_stack_, &caller_stack_size_);
}

void fiber::resume() noexcept {
  void* const target = other_side_;
  void* fake_stack = nullptr;
  if (has_address_sanitizer())
    __sanitizer_start_switch_fiber(&fake_stack, stack_, size_);
  if (identity_ != nullptr) {
    caller_identity_ = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(identity_, 0);
  }
  switch_stack(&other_side_, target);
  if (has_address_sanitizer())
    __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
}

void fiber::suspend() noexcept {
  void* const target = other_side_;
  void* fake_stack = nullptr;
  if (has_address_sanitizer())
    __sanitizer_start_switch_fiber(&fake_stack, caller_stack_, caller_stack_size_);
  if (identity_ != nullptr)
    __tsan_switch_to_fiber(caller_identity_, 0);
  switch_stack(&other_side_, target);
  arrive(fake_stack);
}

} // namespace kernelc::detail::cpu
