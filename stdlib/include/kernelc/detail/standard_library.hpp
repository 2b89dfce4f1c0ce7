// Refuses a standard library whose classes are not laid out as in kernelc's runtime.
#pragma once

#include <version>

#if !defined(__GLIBCXX__)
#error "kernelc needs libstdc++; build without -stdlib=libc++"
#elif defined(_GLIBCXX_DEBUG)
#error                                                                                                       \
    "kernelc does not support _GLIBCXX_DEBUG, which changes the containers' layout; use _GLIBCXX_ASSERTIONS"
#endif
