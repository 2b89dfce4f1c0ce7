// Each way that a thread can fail gives a kernel_error that says why, and leaves the device usable.
// RUN: %kernelc --check %s -o %t
// RUN: %run %t
// RUN: %kernelc -g --check %s -o %t.debug
// RUN: %cpu %t.debug

#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <cassert>
#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

namespace gpu = kernelc;

struct bad_row : std::runtime_error {
  explicit bad_row(int row) : std::runtime_error("row " + std::to_string(row) + " is not acceptable") {}
};

struct tagged {
  virtual ~tagged() = default;
  int tag = 0;
};
struct diamond : tagged, virtual std::logic_error {
  diamond() : std::logic_error("behind a virtual base") {}
};

enum class fault {
  none,
  literal,
  derived,
  integer,
  text,
  at,
  map_at,
  assertion,
  bounds,
  optional,
  variant,
  function,
  parse,
  abort
};

constexpr int throwing_line = __LINE__ + 10;
[[kernel]] void misbehave(fault kind, std::vector<int>& values) {
  values[gpu::global_id()] = 1;
  const int i = static_cast<int>(gpu::global_id());
  if (i != 70)
    return;
  switch (kind) {
  case fault::none:
    break;
  case fault::literal:
    throw std::domain_error("no such angle");
  case fault::derived:
    throw bad_row(i);
  case fault::integer:
    throw 7;
  case fault::text:
    throw "plain text";
  case fault::at:
    values.at(i + 100) = 2;
    break;
  case fault::map_at:
    values[0] = std::map<int, int>().at(i);
    break;
  case fault::assertion:
    assert(i % 2 == 1);
    break;
  case fault::bounds:
    values[i + 58] = 2;
    break;
  case fault::optional:
    values[0] = std::optional<int>().value();
    break;
  case fault::variant:
    values[0] = std::get<int>(std::variant<int, float>(1.F));
    break;
  case fault::function:
    std::function<void()>()();
    break;
  case fault::parse:
    values[0] = std::stoi("99999999999");
    break;
  case fault::abort:
    std::abort();
  }
}

/// The others must not wait for ever at the barrier, nor swamp the report.
[[kernel]] void fail_before_barrier(std::vector<int>& values) {
  if (gpu::thread_idx().x % 2 == 0)
    throw std::runtime_error("even");
  gpu::sync_threads();
  values[0] = 1;
}

int checked(int x) { return x < 0 ? x : throw std::range_error("no start"); }

/// Nor for a static variable that will never be initialised.
[[kernel]] void fail_in_initialiser(std::vector<int>& values) {
  static const int start = checked(values[1]);
  values[0] = start;
}

int main() {
  std::vector<int> values(128);
  const auto run = [&](fault kind) { gpu::launch(misbehave, gpu::cover(128, 64), kind, values); };
  const std::string place = "kernel_errors.cpp:" + std::to_string(throwing_line);
  for (const char* part : {"misbehave", "no such angle", "std::domain_error", place.c_str()})
    CHECK_THROWS(gpu::kernel_error, part, run(fault::literal));
  CHECK_THROWS(gpu::kernel_error, "row 70 is not acceptable", run(fault::derived));
  CHECK_THROWS(gpu::kernel_error, "behind a virtual base",
               gpu::parallel_for(1, [](std::size_t) { throw diamond(); }));
  CHECK_THROWS(gpu::kernel_error, "of type int", run(fault::integer));
  CHECK_THROWS(gpu::kernel_error, "plain text", run(fault::text));
  CHECK_THROWS(gpu::kernel_error, "(which is 170) >= this->size() (which is 128)", run(fault::at));
  CHECK_THROWS(gpu::kernel_error, "kernel_errors.cpp:", run(fault::at));
  CHECK_THROWS(gpu::kernel_error, "map::at", run(fault::map_at));
  CHECK_THROWS(gpu::kernel_error, "i % 2 == 1", run(fault::assertion));
  CHECK_THROWS(gpu::kernel_error, "index 128 is out of bounds for size 128", run(fault::bounds));
  CHECK_THROWS(gpu::kernel_error, "bad optional access", run(fault::optional));
  CHECK_THROWS(gpu::kernel_error, "wrong index for variant", run(fault::variant));
  CHECK_THROWS(gpu::kernel_error, "bad_function_call", run(fault::function));
  CHECK_THROWS(gpu::kernel_error, "std::out_of_range: stoi", run(fault::parse));
  CHECK_THROWS(gpu::kernel_error, "abort", run(fault::abort));
  CHECK_THROWS(gpu::kernel_error, "even", gpu::launch(fail_before_barrier, gpu::cover(100'000), values));
  CHECK_THROWS(gpu::kernel_error, "no start", gpu::launch(fail_in_initialiser, gpu::cover(1000), values));
  CHECK_THROWS(gpu::kernel_error, "index 128 is out of bounds for size 128",
               gpu::parallel_for(129, [p = gpu::raw(values)](std::size_t i) { p[i] = 1; }));
  CHECK(values == std::vector<int>(128, 0));

  run(fault::none);
  CHECK(values == std::vector<int>(128, 1));
}
