// What the primitives of device code do when host code calls them.
#include <kernelc/detail/abi.hpp>
#include <kernelc/error.hpp>

#include <algorithm>
#include <atomic>

namespace {

[[noreturn]] void only_on_device(const char* name) {
  throw kernelc::error(std::string(name) + " was called on the host, but has a meaning only in a kernel");
}

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

void __kernelc_called_on_host(const char* kernel) {
  throw kernelc::error(std::string("kernel '") + kernel +
                       "' was called like a function; use kernelc::launch");
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define KERNELC_PRIMITIVE(name, effect, result, parameters, called)                                          \
  result __kernelc_##name parameters { only_on_device(called); }
#define KERNELC_PORTABLE_PRIMITIVE(...)
#define KERNELC_SUPPORT_PRIMITIVE(...)
#include <kernelc/detail/primitives.def>

bool __kernelc_on_gpu() { return false; }
unsigned __kernelc_architecture() { return 0; }
bool __kernelc_has_warpgroups() { return false; }

void* __kernelc_in_scope(void* address, int) { return address; }

void __kernelc_copy(int, void* to, const void* from, unsigned bytes, unsigned valid_bytes) {
  std::copy_n(static_cast<const char*>(from), valid_bytes, static_cast<char*>(to));
  std::fill_n(static_cast<char*>(to) + valid_bytes, bytes - valid_bytes, 0);
}
void __kernelc_commit_copies() {}
void __kernelc_wait_for_copies(unsigned) {}
void __kernelc_prefetch(const void* address) { __builtin_prefetch(address); }

void __kernelc_fence(int) {
  // Orders as a fence does, and unlike one is understood by ThreadSanitizer.
  static constinit std::atomic<int> shared_by_all = 0;
  shared_by_all.fetch_add(0, std::memory_order_seq_cst);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
