// libstdc++ puts a waiting thread to sleep with a futex, in a loop that expects it to wake for no reason. A
// device thread never sleeps, so `std::atomic::wait`, latches and semaphores poll. The declarations are
// repeated here because libstdc++'s own are inline.

namespace std::__detail {

template <class T>
void __platform_wait(const T* address, int old) noexcept;
template <class T>
void __platform_notify(const T* address, bool all) noexcept;

template <>
void __platform_wait(const int*, int) noexcept {}
template <>
void __platform_notify(const int*, bool) noexcept {}

} // namespace std::__detail

/// Under `std::this_thread::yield`. The compiler already lets other threads run in a loop that polls.
extern "C" int sched_yield() noexcept { return 0; }
