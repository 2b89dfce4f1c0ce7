#pragma once

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string>

namespace kernelc::detail {

/// The source form of a `std::type_info`'s name.
inline std::string demangle(const char* type) {
  const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(type, nullptr, nullptr, nullptr),
                                                    std::free);
  return text ? text.get() : type;
}

} // namespace kernelc::detail
