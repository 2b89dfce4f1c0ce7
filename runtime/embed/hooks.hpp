// The context and the stream that an application supplies to the C interface.
#pragma once

#include <kernelc/device.hpp>
#include <kernelc/kernelc.h>
#include <kernelc/stream.hpp>

#include <optional>

namespace kernelc::detail {

kernelc_hooks_v2 current_hooks();
/// Returns the earlier ones.
kernelc_hooks_v2 exchange_hooks(const kernelc_hooks_v2& given);

/// Holds the application's context, from the hook that gives it to the hook that releases it. Both are those
/// of one moment, whatever is set meanwhile.
class context_loan {
public:
  context_loan();
  context_loan(const context_loan&) = delete;
  context_loan& operator=(const context_loan&) = delete;
  ~context_loan();

  const kernelc_hooks_v2 hooks;
  void* const context;
};

/// Asks the hooks, and makes their answers current.
class hooked_scope {
public:
  hooked_scope();

  /// A failure is recorded with the `stream` that wraps the application's, so that one must serve later
  /// scopes too, until the failure has been looked for. It is kept no longer, since the application may
  /// destroy its own.
  static void keep_stream();
  static void release_stream();

private:
  context_loan loan_;
  std::optional<device_scope> context_;
  std::optional<stream_scope> stream_;
};

} // namespace kernelc::detail
