// libstdc++ 12 gave this function a new symbol version, so a binary that was linked against it would not load
// with libstdc++ 11. Binaries that must run on any system link this private copy. The static runtime does
// not, since it is linked where it is used.
#include <pthread.h>

#include <condition_variable>

#if _GLIBCXX_RELEASE < 12
#define KERNELC_WAIT_NOEXCEPT noexcept
#else
#define KERNELC_WAIT_NOEXCEPT
#endif

void std::condition_variable::wait(unique_lock<mutex>& lock) KERNELC_WAIT_NOEXCEPT {
  pthread_cond_wait(native_handle(), lock.mutex()->native_handle());
}
