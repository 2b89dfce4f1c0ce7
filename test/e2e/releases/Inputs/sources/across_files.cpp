// A kernel that only a device link can finish, from this object's unit and that of callee.cpp.
#include "stored.hpp"

[[kernel]] void add_area(const shape& from, std::vector<int>& values) {
  [[shared]] int area;
  if (kernelc::thread_idx().x == 0)
    area = from.area();
  kernelc::sync_threads();
  int& value = values.at(kernelc::global_id());
  value = scaled(value) + area;
}
