// The exceptions that kernelc throws.
#pragma once

#include <stdexcept>
#include <string>

namespace kernelc {

/// The base of all. After any but a hardware fault, the device stays usable.
class error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// A launch's configuration is one that no device accepts. Nothing has run.
class launch_error : public error {
public:
  using error::error;
};

/// An argument cannot travel.
class marshal_error : public error {
public:
  using error::error;
};

/// An allocation cannot be met, even after the pools have given back what they held.
class out_of_memory : public error {
public:
  using error::error;
};

/// A device thread threw, failed an assertion or a bounds check, or exhausted the heap.
class kernel_error : public error {
public:
  using error::error;
};

/// The CUDA driver failed or is missing, or the process was forked after it had used a device.
class driver_error : public error {
public:
  explicit driver_error(const std::string& message, int code = 0) : error(message), code_(code) {}

  /// The `CUresult`, or zero if no call of the driver failed.
  int code() const noexcept { return code_; }

private:
  int code_;
};

} // namespace kernelc
