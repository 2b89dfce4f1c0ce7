// One reusable object for each thread, which stays safe while the thread or the program exits.
#pragma once

#include <memory>
#include <utility>

namespace kernelc::detail {

/// An object is taken out while it is used, so a nested use (a launch from a destructor that a launch runs)
/// gets another.
template <class T>
class thread_cache {
public:
  /// Null if there is none.
  static std::unique_ptr<T> take() noexcept { return std::unique_ptr<T>(std::exchange(kept, nullptr)); }

  static void keep(std::unique_ptr<T> object) noexcept {
    // Past the thread's destructors an object is still kept, for the launches of later destructors.
    thread_local const reaper on_exit;
    delete std::exchange(kept, object.release());
  }

private:
  struct reaper {
    ~reaper() { delete std::exchange(kept, nullptr); }
  };

  static inline thread_local T* kept = nullptr;
};

} // namespace kernelc::detail
