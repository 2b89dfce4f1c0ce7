// Virtual calls, dynamic_cast, function pointers and recursion, on objects from either side.
// RUN: %kernelc %s -o %t
// RUN: %run %t

#include "check.hpp"
#include "same_on_device.hpp"

#include <array>
#include <memory>
#include <numeric>
#include <string>
#include <typeinfo>

namespace gpu = kernelc;

struct shape {
  virtual ~shape() = default;
  virtual int area() const = 0;
  virtual void grow() {}
};

struct named {
  virtual ~named() = default;
  virtual std::size_t letters() const { return name.size(); }
  std::string name = "a name that is too long to be inline";
};

struct square : shape {
  explicit square(int length) : side(length) {}
  int area() const override { return side * side; }
  int side;
};

struct strips final : named, shape {
  int area() const override { return std::accumulate(widths.begin(), widths.end(), 0); }
  void grow() override { widths.push_back(10); }
  std::vector<int> widths = {1, 2, 3};
};

void host_objects_keep_their_class() {
  std::vector<std::unique_ptr<shape>> shapes;
  shapes.push_back(std::make_unique<square>(4));
  shapes.push_back(std::make_unique<strips>());
  shapes.push_back(nullptr);
  std::vector<std::array<long, 4>> seen(3);
  gpu::parallel_for(3, [&](std::size_t i) {
    if (!shapes[i])
      shapes[i] = std::make_unique<square>(7);
    shape& s = *shapes[i];
    s.grow();
    const auto* as_named = dynamic_cast<const named*>(&s);
    const auto* as_square = dynamic_cast<const square*>(&s);
    seen[i] = {s.area(), as_named ? long(as_named->letters()) : -1, as_square ? as_square->side : -1,
               typeid(s) == typeid(strips)};
  });
  CHECK(seen == std::vector<std::array<long, 4>>{{16, -1, 4, 0}, {16, 36, -1, 1}, {49, -1, 7, 0}});
  CHECK_EQ(shapes[1]->area(), 16);
  CHECK_EQ(shapes[2]->area(), 49);
}

struct root {
  virtual ~root() = default;
  int mark = 1;
};
struct left : virtual root {
  int l = 2;
};
struct right : virtual root {
  int r = 3;
};
struct diamond : left, right {};
struct repeated {
  virtual ~repeated() = default;
};
struct first : repeated {};
struct second : repeated {};
struct hidden {
  virtual ~hidden() = default;
};
struct tangle : first, diamond, second, private hidden {};

auto casts(std::size_t i) {
  tangle whole;
  diamond part;
  left alone;
  root* const roots[] = {&whole, &part, &alone};
  root* volatile base = roots[i];
  repeated* volatile twice = static_cast<second*>(&whole);
  const auto from = [](const void* origin, const void* p) {
    return p ? static_cast<const char*>(p) - static_cast<const char*>(origin) : -1000;
  };
  return std::array{from(base, dynamic_cast<right*>(base)),   from(base, dynamic_cast<diamond*>(base)),
                    from(base, dynamic_cast<second*>(base)),  from(base, dynamic_cast<repeated*>(base)),
                    from(base, dynamic_cast<hidden*>(base)),  from(base, dynamic_cast<void*>(base)),
                    from(twice, dynamic_cast<first*>(twice)), from(twice, dynamic_cast<tangle*>(twice))};
}

int twice(int x) { return 2 * x; }
int negated(int x) { return -x; }
int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

void function_pointers_travel() {
  std::vector<int (*)(int)> functions = {twice, negated, fibonacci};
  int (shape::*measure)() const = &shape::area;
  std::vector<int> results(3);
  gpu::parallel_for(3, [&](std::size_t i) {
    results[i] = functions[i](12) + (square(1).*measure)();
    functions[i] = negated;
  });
  CHECK(results == std::vector{25, -11, 145});
  CHECK_EQ(functions[0](5), -5);
}

int main() {
  host_objects_keep_their_class();
  check_same("casts", 3, [](std::size_t i) { return casts(i); });
  function_pointers_travel();
}
