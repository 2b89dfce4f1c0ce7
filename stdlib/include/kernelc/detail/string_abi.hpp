// For the headers whose functions pass a `std::string` to the runtime, or get one from it.
#pragma once

#include <kernelc/detail/standard_library.hpp>

#if defined(__GLIBCXX__) && !_GLIBCXX_USE_CXX11_ABI
#error                                                                                                       \
    "kernelc's modules, libraries and plans need the C++11 std::string; build without _GLIBCXX_USE_CXX11_ABI=0"
#endif
