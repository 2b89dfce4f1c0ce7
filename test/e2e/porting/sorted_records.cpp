// An algorithm moves elements through its scratch memory, which does not count as following their pointers.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/algorithm.hpp>

#include <algorithm>
#include <vector>

struct record {
  const int* owner;
  int key;
};

int main() {
  constexpr int count = 5000;
  int keys[count];
  std::vector<record> records;
  for (int i = 0; i < count; ++i)
    records.push_back({&keys[i], keys[i] = i * 7919 % count});
  std::sort(kernelc::par, records.begin(), records.end(),
            [](const record& a, const record& b) { return a.key < b.key; });
  for (int i = 0; i < count; ++i)
    CHECK(records[i].key == i && *records[i].owner == i);

  kernelc::buffer<record> kept(count);
  CHECK_THROWS(kernelc::marshal_error, "owner points to host memory",
               std::reverse_copy(kernelc::par, records.begin(), records.end(), kept.begin()));
  CHECK_THROWS(kernelc::marshal_error, "owner points to host memory",
               (void)std::count_if(kernelc::par, records.begin(), records.end(),
                                   [](const record& item) { return *item.owner == 1; }));
}
