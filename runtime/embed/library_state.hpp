// A loaded shared library, and the kernels that it registered.
#pragma once

#include "module/registry.hpp"

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace kernelc::detail {

class library_state {
public:
  explicit library_state(const std::string& file);

  /// Several, if the name is overloaded.
  [[nodiscard]] std::vector<listed_kernel> named(std::string_view name) const;

  const std::string path;
  std::vector<listed_kernel> kernels;

private:
  std::unique_ptr<void, int (*)(void*)> handle_;
};

} // namespace kernelc::detail
