// What the primitives of device code do when host code calls them.
#include <kernelc/detail/abi.hpp>
#include <kernelc/error.hpp>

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

unsigned __kernelc_special(int) { only_on_device("thread_idx(), block_idx() or the like"); }
std::size_t __kernelc_global_id() { only_on_device("global_id()"); }
void __kernelc_sync_threads() { only_on_device("sync_threads()"); }
void __kernelc_sync_warp(unsigned) { only_on_device("sync_warp()"); }
unsigned __kernelc_ballot(unsigned, bool) { only_on_device("ballot()"); }
unsigned __kernelc_shuffle(int, unsigned, unsigned, unsigned) { only_on_device("shuffle()"); }
void* __kernelc_dynamic_shared() { only_on_device("dynamic_shared()"); }
bool __kernelc_on_gpu() { return false; }

void __kernelc_fence(int) {
  // Orders as a fence does, and unlike one is understood by ThreadSanitizer.
  static constinit std::atomic<int> shared_by_all = 0;
  shared_by_all.fetch_add(0, std::memory_order_seq_cst);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
