// Every function of Boost.Math can raise an error, and puts the offending value into the message with a
// string stream. Replacing that one step lets the library run unchanged, with the host's messages.

#include <cstdio>
#include <limits>
#include <string>

namespace {

template <class T>
[[gnu::noinline]] std::string spell(T value) {
  if constexpr (std::numeric_limits<T>::is_integer) {
    return std::to_string(value);
  } else {
    char text[32];
    std::snprintf(text, sizeof text, "%.*g", std::numeric_limits<T>::max_digits10, value);
    return text;
  }
}

} // namespace

namespace boost::math::policies::detail {

template <class T>
std::string prec_format(const T& value);

#define KERNELC_BOOST_FORMAT(T)                                                                              \
  template <>                                                                                                \
  std::string prec_format(const T& value) {                                                                  \
    return spell(value);                                                                                     \
  }

KERNELC_BOOST_FORMAT(float)
KERNELC_BOOST_FORMAT(double)
KERNELC_BOOST_FORMAT(int)
KERNELC_BOOST_FORMAT(unsigned)
KERNELC_BOOST_FORMAT(long)
KERNELC_BOOST_FORMAT(unsigned long)

} // namespace boost::math::policies::detail
