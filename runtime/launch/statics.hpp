// The static variables of functions that a kernel calls. Whichever side uses one first constructs it, so
// until its guard is set it travels as plain bytes, and may come back as an object.
#pragma once

#include "launch/prepared_kernel.hpp"
#include "marshal/move/write_back.hpp"

#include <mutex>
#include <span>
#include <vector>

namespace kernelc::detail {

class statics {
public:
  /// Reads the guards. As on the host, one thread constructs a static variable while the others wait: if
  /// there is one to construct, the result holds the lock for that.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> read_guards(const prepared_kernel& kernel);
  /// The variables that hold no object yet.
  std::span<const address> unconstructed() const { return unconstructed_; }

  /// After the walk, finds the pieces of the variables and their guards.
  void find_pieces(const prepared_kernel& kernel, const object_graph& graph);
  /// Those that only the construction would write, which has been done.
  std::span<const index> unchanged() const { return unchanged_; }
  /// Those that may come back with pointers.
  std::span<const pending_static> pending() const { return pending_; }

private:
  std::vector<address> unconstructed_;
  std::vector<index> unchanged_;
  std::vector<pending_static> pending_;
};

} // namespace kernelc::detail
