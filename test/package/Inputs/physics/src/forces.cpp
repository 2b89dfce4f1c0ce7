#include <physics.hpp>

#ifdef NDEBUG
constexpr int release = 1;
#else
constexpr int release = 0;
#endif

[[kernel]] void forces(std::vector<int>& out) {
  out[0] = GRAVITY;
  out[1] = UNITS;
  out[2] = mass();
  out[3] = spring_force();
  out[4] = release;
}
