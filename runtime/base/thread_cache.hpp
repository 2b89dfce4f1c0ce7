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
    thread_local const reaper on_exit;
    if (!is_reaped)
      delete std::exchange(kept, object.release());
  }

private:
  struct reaper {
    ~reaper() {
      is_reaped = true;
      delete std::exchange(kept, nullptr);
    }
  };

  static inline thread_local T* kept = nullptr;
  static inline thread_local bool is_reaped = false; ///< Later destructors may still launch.
};

} // namespace kernelc::detail
