#pragma once

#include <cassert>

inline int checked(int value) {
  assert(value >= 0);
  return value;
}
