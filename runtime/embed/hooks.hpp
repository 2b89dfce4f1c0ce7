// The context and the stream that an application supplies to the C interface.
#pragma once

#include <kernelc/device.hpp>
#include <kernelc/kernelc.h>
#include <kernelc/stream.hpp>

#include <optional>

namespace kernelc::detail {

void set_hooks(const kernelc_hooks& given);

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
  std::optional<device_scope> context_;
  std::optional<stream_scope> stream_;
};

} // namespace kernelc::detail
