// Raw pointers as code for a CPU has them: to what the kernel never looks at, and to constants.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"
#include "same_on_device.hpp"

#include <kernelc/kernelc.hpp>

#include <algorithm>
#include <any>
#include <array>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <source_location>
#include <string>
#include <vector>

namespace gpu = kernelc;

struct particle {
  void* user_data;
  const double* table;
  std::vector<int> links;
  int value;
  void (*on_change)();
};

void log_change() { std::cout << "changed\n"; }

void unfollowed_pointers_keep_their_values() {
  const auto on_heap = std::make_unique<double>(2);
  int on_stack = 0;
  void* const tag = reinterpret_cast<void*>(0x1234);
  const auto sentinel = reinterpret_cast<void (*)()>(-1);
  std::vector<particle> all{{&on_stack, on_heap.get(), {1, 2}, 0, log_change},
                            {tag, nullptr, {3}, 0, sentinel}};
  gpu::parallel_for(all.size(), [&](std::size_t i) {
    all[i].links[0] += 10;
    all[i].value = (all[i].table != nullptr ? 100 : 0) + (all[i].user_data == tag ? 1 : 0);
  });
  CHECK(all[0].user_data == &on_stack && all[0].table == on_heap.get() && all[0].on_change == log_change);
  CHECK(all[1].user_data == tag && all[1].on_change == sentinel);
  CHECK(all[0].value == 100 && all[1].value == 1 && all[1].links[0] == 13);

  struct keyed {
    int* item;
    int key;
  };
  std::vector<keyed> pair{{&on_stack, 2}, {nullptr, 1}};
  gpu::parallel_for(1, [&](std::size_t) { std::swap(pair[0], pair[1]); });
  CHECK(pair[0].item == nullptr && pair[1].item == &on_stack && pair[1].key == 2);

  // Here the compiler loses track of pointers, but sees that the kernel never names this one.
  std::map<int, keyed> by_key{{0, pair[1]}};
  gpu::parallel_for(1, [&](std::size_t) { pair.push_back(by_key.at(0)); });
  CHECK(pair[2].item == &on_stack);
  CHECK_THROWS(gpu::marshal_error, "by_key[0].second.item",
               gpu::parallel_for(1, [&](std::size_t) { ++*by_key.at(0).item; }));
  CHECK_THROWS(gpu::marshal_error, "by_key[0].second.item",
               gpu::parallel_for(1, [&](std::size_t) { ++**reinterpret_cast<int**>(&by_key.at(0)); }));
}

void followed_pointers_are_all_listed() {
  const auto on_heap = std::make_unique<double[]>(2);
  int on_stack = 0;
  struct model {
    const double* weights;
    int* counter;
    const float* unused;
  };
  const float unused = 0;
  std::vector<model> models(100, {on_heap.get(), &on_stack, &unused});
  std::string message;
  try {
    gpu::parallel_for(models.size(), [&](std::size_t i) { *models[i].counter = int(models[i].weights[0]); });
  } catch (const gpu::marshal_error& error) {
    message = error.what();
  }
  const auto has = [&](const char* text) { return message.find(text) != std::string::npos; };
  CHECK(has("models[0].counter") && !has("models[1]") && !has("unused"));
  // In a program that is linked with that option, the heap's block travels.
  CHECK(has("models[0].weights") == has("--track-memory") && has("does not travel"));

  int out = 0;
  const int* const direct = &on_stack;
  CHECK_THROWS(gpu::marshal_error, "direct points to host memory that does not travel",
               gpu::parallel_for(1, [direct, &out](std::size_t) { out = *direct; }));
  // Through a copy that the analysis cannot trace, and through device memory that a later kernel could read.
  std::vector<const int*> several(4, direct);
  CHECK_THROWS(gpu::marshal_error, "several[0]", gpu::parallel_for(1, [&](std::size_t i) {
                 const std::vector<const int*> copy(several.begin(), several.end());
                 out = *copy[i];
               }));
  gpu::buffer<const int*> kept(4);
  CHECK_THROWS(gpu::marshal_error, "several[0]",
               gpu::parallel_for(4, [&](std::size_t i) { kept[i] = several[i]; }));
}

const int primes[] = {2, 3, 5, 7, 11};
constexpr std::array<const char*, 3> colours{"red", "green", "blue"};
const std::array<double, 2> computed{std::stod("0.5"), std::stod("1.5")};

void constants_travel() {
  struct query {
    const char* name;
    const char* binary;
    const wchar_t* wide;
    const int* middle;
    const int* end;
    const char* const* names;
    const double* late;
  };
  const char* const text = "a literal";
  const query given{text + 2, "x\0y", L"wide", primes + 2, std::end(primes), colours.data(), computed.data()};
  std::array<int, 7> got{};
  const char* chosen = nullptr;
  gpu::parallel_for(1, [&](std::size_t i) {
    got = {int(std::strlen(given.name)) + given.name[i - 2],
           given.binary[i + 2],
           given.wide[i + 3],
           given.middle[i - 2] + given.middle[i + 2],
           given.end[-1],
           given.names[i + 2][3],
           int(given.late[i + 1] * 2)};
    chosen = given.names[i + 1];
  });
  CHECK(got == std::array<int, 7>{7 + 'a', 'y', 'e', 13, 11, 'e', 3});
  CHECK(chosen == colours[1]);

  const std::source_location here = std::source_location::current();
  check_same("a source_location", 5, [here](std::size_t i) { return here.line() + here.function_name()[i]; });
}

int twice(int x) { return 2 * x; }

void erased_types_travel() {
  const std::vector<int> offsets{100, 200};
  std::vector<std::function<int(int)>> steps{
      twice, [k = 3](int x) { return x + k; }, [offsets](int x) { return x + offsets[1]; },
      [&offsets](int x) { return x + offsets[0]; }, [calls = 0](int) mutable { return ++calls; }};
  std::vector<int> out(steps.size());
  gpu::parallel_for(steps.size(), [&, &all = std::as_const(steps)](std::size_t i) { out[i] = all[i](5); });
  CHECK(out == std::vector<int>{10, 8, 205, 105, 1});
  CHECK_EQ(steps[4](0), 2);

  std::vector<std::any> values{7, std::string(40, 'x'), {}};
  gpu::parallel_for(1, [&](std::size_t) {
    steps[2] = [text = std::any_cast<std::string>(values[1])](int x) { return x + int(text.size()); };
    values[2] = std::vector<int>(3, std::any_cast<int>(values[0]));
    values[1] = 1.5;
  });
  CHECK_EQ(steps[2](1), 41);
  CHECK(std::any_cast<double>(values[1]) == 1.5);
  CHECK(std::any_cast<std::vector<int>>(values[2]) == std::vector<int>{7, 7, 7});

  steps[0] = [](int x) { return std::cout << x, x; };
  CHECK_THROWS(gpu::marshal_error, "steps[0] points to a function that was not compiled",
               gpu::parallel_for(1, [&](std::size_t i) { out[i] = steps[i](1); }));
}

struct tagged {
  tagged() : number(0) {}
  tagged(const tagged&) = delete;
  ~tagged() { clear(); }
  void clear() {
    if (std::exchange(is_text, false))
      std::destroy_at(&text);
  }
  void set(const char* value) {
    clear();
    std::construct_at(&text, value);
    is_text = true;
  }
  void __to_gpu__(gpu::marshaller& m) const {
    if (is_text)
      m.holds(text);
  }

  bool is_text = false;
  union {
    long number;
    std::string text;
  };
};

long outstanding_bytes = 0;

template <class T>
struct counting_allocator {
  using value_type = T;
  T* allocate(std::size_t count) {
    outstanding_bytes += long(count * sizeof(T));
    return std::allocator<T>().allocate(count);
  }
  void deallocate(T* data, std::size_t count) {
    outstanding_bytes -= long(count * sizeof(T));
    std::allocator<T>().deallocate(data, count);
  }
};

/// Device code allocates without counting, so that the count shows what the host did.
struct counted_array {
  int* data;
  std::size_t size;
  void __to_gpu__(gpu::marshaller& m) const { m.owns(data, size, size, counting_allocator<int>()); }
};

/// The interface of `std::mdspan`, which this library does not have yet.
template <class T, class Extents, class Layout, class Accessor>
struct grid_view {
  using data_handle_type = T*;
  struct mapping_type {
    int required_span_size() const { return rows * stride; }
    int rows, stride;
  };
  T* data_handle() const { return elements; }
  const mapping_type& mapping() const { return map; }
  Accessor accessor() const { return {}; }

  T* elements;
  mapping_type map;
};

[[kernel]] void mark_diagonal(grid_view<int, int, int, int> grid) {
  grid.elements[gpu::global_id() * (grid.map.stride + 1)] = 1;
}

void traits_describe_unions_and_allocators() {
  std::array<tagged, 3> values;
  values[0].set("short");
  values[1].set("a text that is too long to lie within the string");
  values[2].number = 5;
  gpu::parallel_for(3, [&](std::size_t i) {
    if (values[i].is_text)
      values[i].text += ", and then some more of it";
    else
      values[i].set(values[i].number == 5 ? "five" : "other");
  });
  CHECK_EQ(values[0].text, "short, and then some more of it");
  CHECK(values[1].text.ends_with("the string, and then some more of it"));
  CHECK_EQ(values[2].text, "five");

  counted_array array{counting_allocator<int>().allocate(2), 2};
  gpu::parallel_for(1, [&](std::size_t) {
    std::allocator<int>().deallocate(array.data, array.size);
    array = {std::allocator<int>().allocate(10), 10};
    std::fill_n(array.data, 10, 4);
  });
  CHECK(array.data[9] == 4 && outstanding_bytes == 40);
  counting_allocator<int>().deallocate(array.data, array.size);

  std::vector<int> cells(9);
  gpu::launch(mark_diagonal, {.grid = 1, .block = 3}, {cells.data(), {3, 3}});
  CHECK(cells == std::vector<int>{1, 0, 0, 0, 1, 0, 0, 0, 1});
}

int main() {
  unfollowed_pointers_keep_their_values();
  followed_pointers_are_all_listed();
  constants_travel();
  erased_types_travel();
  traits_describe_unions_and_allocators();
}
