// What the language and kernelc's own headers expect from a run-time library.

#include <kernelc/detail/abi.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <typeinfo>

namespace kernelc::detail {

/// The device's stand-in for a host control block. The host applies the change in its counts afterwards.
class host_owner final : public std::_Sp_counted_base<> {
public:
  void _M_dispose() noexcept override {}
  void _M_destroy() noexcept override {}
  void* _M_get_deleter(const std::type_info&) noexcept override { return nullptr; }
};

/// Only the host keeps track of lent memory.
void lend(const void*, std::size_t) {}

void buffer_check_subscript() {}

/// A launch knows by itself where a kernel may store a resident's address.
class resident_state;
[[gnu::always_inline]] void expose_resident(resident_state*) {}

} // namespace kernelc::detail

bool std::_Sp_make_shared_tag::_S_eq(const type_info& type) noexcept {
  return type == typeid(_Sp_make_shared_tag);
}

namespace {

// The values of a guard's first word. Compiled code tests the first byte itself.
constexpr std::uint32_t guard_free = 0;
constexpr std::uint32_t guard_done = 1;
constexpr std::uint32_t guard_busy = 0x100;

} // namespace

/// glibc declares this one as mutable. As a constant, it removes `shared_ptr`'s non-atomic paths.
extern const char never_single_threaded __asm__("__libc_single_threaded");
const char never_single_threaded = 0;

extern "C" {

/// Never run: it leads the compiler to the stand-in's vtable.
void* __kernelc_host_owner() { return new kernelc::detail::host_owner; }

/// Destructors of statics are the host's business, since the objects return to it.
int __cxa_atexit(void (*)(void*), void*, void*) noexcept { return 0; }
}

extern "C" int __cxa_guard_acquire(std::uint32_t* guard) {
  for (;;) {
    std::uint32_t seen = __atomic_load_n(guard, __ATOMIC_ACQUIRE);
    if (seen == guard_done)
      return 0;
    if (seen == guard_free &&
        __atomic_compare_exchange_n(guard, &seen, guard_busy, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
      return 1;
    // An initialiser that fails never releases its guard.
    if (__atomic_load_n(&__kernelc_failure.claimed, __ATOMIC_RELAXED) != 0)
      __kernelc_exit();
  }
}

extern "C" void __cxa_guard_release(std::uint32_t* guard) noexcept {
  __atomic_store_n(guard, guard_done, __ATOMIC_RELEASE);
}
