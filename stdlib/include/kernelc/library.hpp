// Kernels that are loaded, or compiled, while the program runs.
#pragma once

#include <kernelc/detail/string_abi.hpp>
#include <kernelc/error.hpp>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <typeinfo>
#include <vector>

namespace kernelc {

class library;

namespace detail {
class library_state;
const library_state& state_of(const library& handle);
} // namespace detail

/// kernelc could not be run, or refused the source. The text has its diagnostics.
class compile_error : public error {
public:
  using error::error;
};

struct compile_options {
  std::vector<std::string> flags{}; ///< Each reaches kernelc as one argument; no shell reads them.
  /// Empty: `$KERNELC`, else the kernelc installed with the shared runtime, else the first on `$PATH`.
  std::string compiler{};
  /// Empty: `$KERNELC_CACHE`, else `kernelc` in `$XDG_CACHE_HOME` or `~/.cache`.
  std::string cache_folder{};
};

/// A shared library that kernelc built. Copies share it; the last one unloads it, so work that was enqueued
/// from it must have ended by then.
class library {
public:
  static library open(const std::string& path);
  /// Runs kernelc on `source`, unless the cache holds the result.
  static library compile(std::string_view source, const compile_options& options = {});

  /// The kernels' source names, sorted: `ns::k<float>`.
  [[nodiscard]] std::vector<std::string> kernel_names() const;

  /// What `launch` takes, valid while the library is loaded. Throws `error` unless a kernel has this name and
  /// exactly these parameters.
  template <class Signature>
    requires std::is_function_v<Signature>
  [[nodiscard]] Signature* kernel(std::string_view name) const {
    return reinterpret_cast<Signature*>(const_cast<void*>(find(name, typeid(Signature))));
  }

private:
  friend const detail::library_state& detail::state_of(const library&);
  explicit library(std::shared_ptr<const detail::library_state> state) noexcept : state_(std::move(state)) {}
  [[nodiscard]] const void* find(std::string_view name, const std::type_info& signature) const;

  std::shared_ptr<const detail::library_state> state_;
};

} // namespace kernelc
