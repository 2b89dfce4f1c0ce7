// The process's resident host memory, pinned memory included.
#pragma once

#include <fstream>
#include <string>

namespace bench {

inline double status_bytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  double kilobytes = 0;
  for (std::string word; status >> word;)
    if (word == field)
      status >> kilobytes;
  return kilobytes * 1024;
}

/// How far the peak rises during `work`, which has to be the first thing to raise it by much.
template <class F>
double peak_bytes_added(F&& work) {
  const double before = status_bytes("VmRSS:");
  work();
  return status_bytes("VmHWM:") - before;
}

} // namespace bench
