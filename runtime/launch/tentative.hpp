// The launches of a call under `--stdpar`, whose author thought of a CPU and knows no rule of a launch.
//
//   - The host takes the call over if a launch fails, so what its kernel did to tracked blocks must be
//   undone.
//   - A pointer or a reference may lead into an array of which only a part travels.
//   - Other host threads may use other parts of its objects meanwhile, so only changed bytes come back.
#pragma once

#include "launch/launch_blocks.hpp"

#include <kernelc/detail/algorithms/policy.hpp>

#include <mutex>
#include <span>
#include <vector>

namespace kernelc::detail {

/// While one lasts, this thread's launches are tentative, and other threads wait to make theirs. A kernel's
/// atomic operations are on a copy, so they would not be atomic with those of another.
class tentative_scope {
public:
  explicit tentative_scope(const parallel::call_site& where);
  tentative_scope(const tentative_scope&) = delete;
  tentative_scope& operator=(const tentative_scope&) = delete;
  ~tentative_scope() { current = nullptr; }

  static inline constinit thread_local tentative_scope* current = nullptr;
  const parallel::call_site& site;

  /// Before a kernel is enqueued. If it can meet a limit of the device, keeps a copy of what it may write.
  void save_blocks(const format::compiled_kernel& code, std::span<const block_claim> claims,
                   stream_state& stream);
  /// Puts those copies back. Returns false, and does nothing, if a kernel has changed a block of which there
  /// is none.
  bool undo();

private:
  struct saved_range {
    void* on_host;
    std::size_t size;
    memory_handle copy;
    stream_state* stream;
  };

  std::unique_lock<std::mutex> turn_;
  std::vector<saved_range> saved_;
  bool can_undo_ = true;
};

/// Throws a `marshal_error` if the kernel may step out of an array of which only a part travels. The rules of
/// a launch leave that to the caller.
void check_partial_arrays(const prepared_kernel& kernel, const object_graph& graph, const effects& uses,
                          const tentative_scope& call);

} // namespace kernelc::detail
