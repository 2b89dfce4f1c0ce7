// What only the host can make or end: [[host_only]] members, and classes with their own operator new.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace gpu = kernelc;

namespace {

const gpu::config one_thread{.grid = 1, .block = 1};

struct item {
  int value = 0;
  [[host_only]] std::shared_ptr<int> handle;
};

template <class Items>
[[kernel]] void drop_last(Items& items) {
  items.pop_back();
}

template <class Items>
void dropped_members_are_destroyed() {
  const auto handle = std::make_shared<int>();
  Items items(3, {1, handle});
  gpu::launch(drop_last<Items>, one_thread, items);
  CHECK(items.size() == 2 && items.back().handle == handle);
  CHECK_EQ(handle.use_count(), 3);
}

struct file {
  int size;
  [[host_only]] int descriptor;
};

[[kernel]] void grow(std::vector<file>& files) { files.resize(3); }

void members_cannot_follow_a_reallocation() {
  std::vector<file> files{{1, 10}, {2, 20}};
  CHECK_THROWS(gpu::marshal_error, "files[0].descriptor is [[host_only]], and would lose its value",
               gpu::launch(grow, one_thread, files));
  CHECK_EQ(files.size(), 2);
  files.reserve(3);
  gpu::launch(grow, one_thread, files);
  CHECK(files.size() == 3 && files[1].descriptor == 20);
}

struct pooled {
  static void* operator new(std::size_t bytes) { return static_cast<char*>(::operator new(bytes + 16)) + 16; }
  static void operator delete(void* memory) { ::operator delete(static_cast<char*>(memory) - 16); }
  int value = 0;
};

[[kernel]] void change(std::unique_ptr<pooled>& held, int step) {
  if (step == 0)
    held->value = 4;
  else if (step == 1)
    held.reset();
  else
    held = std::make_unique<pooled>();
}

void own_allocators_are_not_bypassed() {
  auto held = std::make_unique<pooled>();
  gpu::launch(change, one_thread, held, 0);
  CHECK_THROWS(gpu::marshal_error, "its own operator delete", gpu::launch(change, one_thread, held, 1));
  CHECK_EQ(held->value, 4);
  held.reset();
  CHECK_THROWS(gpu::marshal_error, "held", gpu::launch(change, one_thread, held, 2));
  CHECK(!held);
}

using routes = std::map<std::vector<const int*>, int>;
[[kernel]] void count(const routes& all, std::size_t& size) { size = all.size(); }

void keys_may_hide_addresses() {
  const routes all{{{nullptr}, 1}};
  std::size_t size = 0;
  CHECK_THROWS(gpu::marshal_error, "keyed by address", gpu::launch(count, one_thread, all, size));
}

} // namespace

int main() {
  dropped_members_are_destroyed<std::vector<item>>();
  dropped_members_are_destroyed<std::list<item>>();
  members_cannot_follow_a_reallocation();
  own_allocators_are_not_bypassed();
  keys_may_hide_addresses();
}
