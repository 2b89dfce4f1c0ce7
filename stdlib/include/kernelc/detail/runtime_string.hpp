// A `std::string` that the runtime keeps for good, as the including file can read it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace kernelc::detail {

#if defined(__GLIBCXX__) && !_GLIBCXX_USE_CXX11_ABI

/// This file has libstdc++'s old `std::string`, and the runtime the new one, whose layout this is.
class runtime_string {
public:
  [[nodiscard]] const char* c_str() const noexcept { return data_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  operator std::string() const { return {data_, size_}; }
  operator std::string_view() const noexcept { return {data_, size_}; }

private:
  const char* data_ = "";
  std::size_t size_ = 0;
  [[maybe_unused]] char short_string_[16] = {};
};
using runtime_string_result = std::string;

#else

using runtime_string = std::string;
using runtime_string_result = const std::string&;

#endif

} // namespace kernelc::detail
