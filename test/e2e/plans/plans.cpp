// The registry, the reuse of memory, replay, and what bad graphs report.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/kernelc.hpp>
#include <kernelc/plan.hpp>

#include <algorithm>
#include <random>

namespace gpu = kernelc;
using namespace kernelc::plans;
using std::size_t;
using std::vector;

[[kernel]] void accumulate(std::span<const float> x, float weight, float* running, std::span<float> result) {
  if (const size_t i = gpu::global_id(); i < x.size())
    result[i] = running[i] += weight * x[i];
}

void a_registered_operation_keeps_its_state() {
  int captures = 0;
  const operation running_sum{
      .check =
          [](const signature& applied) {
            applied.expect_operands(1);
            static_cast<void>(applied.options<float>());
            return requirements{.result = applied.operands[0], .state_bytes = applied.operands[0].bytes()};
          },
      .enqueue =
          [&](const invocation& call) {
            ++captures;
            gpu::launch_async(call.stream, accumulate, gpu::cover(call.result_type.size()),
                              call.operand<float>(0), call.signature.options<float>(),
                              reinterpret_cast<float*>(call.state.data()), call.result<float>());
          }};
  const auto is_listed = [] { return std::ranges::count(list_operations(), "running_sum") == 1; };
  register_operation("running_sum", running_sum);
  CHECK(is_listed() && std::ranges::is_sorted(list_operations()));
  CHECK_THROWS(plan_error, "'running_sum' is already registered",
               register_operation("running_sum", running_sum));

  const value x = input("x", dtype::f32, {2});
  const value y = apply("running_sum", {-x}, 2.F) + 1;
  CHECK_THROWS(plan_error, "operation 'running_sum' on (f32[2]): its options", apply("running_sum", {x}, 2));
  CHECK_THROWS(plan_error, "operation 'running_sum' on (i32[2]): i32[2] is accessed as f32",
               plan({apply("running_sum", {cast(x, dtype::i32)}, 2.F)}));
  deregister_operation("running_sum");
  CHECK(!is_listed());
  CHECK_THROWS(plan_error, "no operation 'running_sum'", apply("running_sum", {x}, 2.F));
  CHECK_THROWS(plan_error, "no operation 'running_sum'", deregister_operation("running_sum"));

  captures = 0;
  plan steps({y});
  steps.set(x, vector{1.F, 2.F});
  const auto transfers = gpu::stats().transfers;
  steps.run();
  const gpu::stream first, second;
  steps.run_async(first);
  steps.run_async(second);
  CHECK_EQ(gpu::stats().transfers, transfers);
  CHECK(steps.get<float>(y) == vector{-5.F, -11.F});
  CHECK_EQ(captures, 1);
}

void a_chain_needs_two_arrays() {
  constexpr size_t count = 1024;
  const value x = input("x", dtype::f32, {count});
  value y = x;
  for (int link = 0; link < 51; ++link)
    y = reshape(-y, {count});
  plan chain({y});
  CHECK_EQ(chain.bytes(), 3 * count * sizeof(float));
  const gpu::buffer<float> on_device(vector<float>(count, 3.F));
  chain.set(x, on_device);
  chain.run();
  CHECK(chain.get<float>(y) == vector<float>(count, -3.F));

  gpu::parallel_for(count, [data = chain.data<float>(x)](size_t i) { data[i] = 4; });
  chain.run();
  CHECK(chain.get<float>(y) == vector<float>(count, -4.F));
}

/// Results of mixed sizes and lifetimes, where memory that is reused too early changes an output.
void reuse_never_changes_a_result(unsigned seed) {
  std::mt19937 engine(seed);
  vector<value> values;
  vector<vector<int>> expected;
  for (const size_t size : {1, 100, 1000}) {
    expected.emplace_back(size);
    std::ranges::generate(expected.back(), [&] { return static_cast<int>(engine()); });
    values.push_back(constant(expected.back(), {size}));
  }
  while (values.size() < 60) {
    const size_t a = engine() % values.size(), b = values.size() - 1 - engine() % 3;
    unsigned total = 0;
    for (const int element : expected[b])
      total += static_cast<unsigned>(element);
    vector<int> result = expected[a];
    for (int& element : result)
      element = static_cast<int>(static_cast<unsigned>(element) - total);
    values.push_back(reshape(values[a], {result.size()}) - sum(values[b]));
    expected.push_back(result);
  }
  plan mixed({values[59], values[20], values[58], values[59], values[1]});
  for (int run = 0; run < 2; ++run) {
    mixed.run();
    for (const size_t output : {59, 20, 58, 1})
      CHECK(mixed.get<int>(values[output]) == expected[output]);
  }
}

void borrowed_memory_is_read_at_each_run() {
  gpu::buffer<double> weights(vector{1., 2.});
  const value total = sum(borrow(weights, {2}));
  plan add_up({total});
  weights.copy_from({10., 20.});
  add_up.run();
  CHECK_EQ(add_up.get<double>(total)[0], 30.);
}

void depth_uses_no_stack() {
  value y = fill({dtype::i32, {}}, 7);
  for (int link = 0; link < 200'000; ++link)
    y = reshape(y, {1});
  CHECK(evaluate<int>(y) == vector{7});
}

void mismatches_name_the_operation() {
  const value a = input("a", dtype::f32, {2, 3});
  const value n = input("n", dtype::i32, {2, 3});
  const value image = input("image", dtype::f32, {1, 2, 4, 4});
  CHECK_THROWS(plan_error, "operation 'matmul' on (f32[2, 3], f32[2, 3]): the columns", matmul(a, a));
  CHECK_THROWS(plan_error, "operation 'add' on (f32[2, 3], i32[2, 3]): the element types differ", a + n);
  CHECK_THROWS(plan_error, "'multiply' on (f32[2, 3], f32[3, 2]): extents 2 and 3", a * transpose(a));
  CHECK_THROWS(plan_error, "'exp' on (i32[2, 3]): it is defined for f32 and f64", exp(n));
  CHECK_THROWS(plan_error, "'add' on (f32[2, 3]): it takes 2 operands", apply("add", {a}));
  CHECK_THROWS(plan_error, "'fill': i32 cannot hold", n * 0.5);
  CHECK_THROWS(plan_error, "'sum' on (f32[2, 3]): there is no axis 2", sum(a, {.axes = {2}}));
  CHECK_THROWS(plan_error, "'max' on (f32[0, 3]): it is not defined", max(slice(a, {{1, 1}})));
  CHECK_THROWS(plan_error, "'reshape' on (f32[2, 3]): f32[7]", reshape(a, {7}));
  CHECK_THROWS(plan_error, "'slice' on (f32[2, 3]): [1, 3) is no part of axis 0", slice(a, {{1, 3}}));
  CHECK_THROWS(plan_error, "'transpose' on (f32[2, 3]): an axis is given twice", transpose(a, {1, -1}));
  CHECK_THROWS(plan_error, "input channels", conv2d(image, reshape(image, {2, 1, 4, 4})));
  CHECK_THROWS(plan_error, "'max_pool' on (f32[1, 2, 4, 4]): the window is larger",
               max_pool(image, {{5, 1}}));
  CHECK_THROWS(plan_error, "'uniform': ", uniform({.type = {dtype::f32, {1}}, .low = 1, .high = 1}));
  CHECK_THROWS(plan_error, "input 'huge': the size", input("huge", dtype::f32, {1UL << 40, 1UL << 40}));
  CHECK_THROWS(plan_error, "a constant is f32[3], but was given 2", constant(vector{1.F, 2.F}, {3}));
  CHECK_THROWS(gpu::out_of_memory, "", plan({fill({dtype::f32, {1UL << 50}}, 0)}));
}

void misuse_is_reported() {
  const value n = input("n", dtype::i32, {1});
  const value inner = 6 / n;
  const value result = -inner;
  plan divide_six({result});
  CHECK_THROWS(plan_error, "input 'n' has not been set", divide_six.run());
  CHECK_THROWS(plan_error, "input 'n' is i32[1], but was given 1 elements of f32",
               divide_six.set(n, vector{1.F}));
  CHECK_THROWS(plan_error, "is not an input", divide_six.set(inner, vector{1}));
  CHECK_THROWS(plan_error, "input 'm' is no part", divide_six.set(input("m", dtype::i32, {1}), vector{1}));
  CHECK_THROWS(plan_error, "has not run", (void)divide_six.get<int>(result));
  divide_six.set(n, vector{0});
  divide_six.run_async();
  CHECK_THROWS(gpu::kernel_error, "division by zero", (void)divide_six.get<int>(result));
  CHECK_THROWS(plan_error, "its last run failed", (void)divide_six.get<int>(result));
  divide_six.set(n, vector{2});
  divide_six.run();
  CHECK(divide_six.get<int>(result) == vector{-3});
  CHECK_THROWS(plan_error, "neither an input nor an output", (void)divide_six.get<int>(inner));
  CHECK_THROWS(plan_error, "is i32[1], not f32", (void)divide_six.get<float>(result));
}

void several_outputs_in_one_call() {
  const value x = input("x", dtype::f32, {2});
  const value n = input("n", dtype::i32, {1});
  const vector data{1.F, 2.F};
  CHECK(evaluate<float>(-x, {{x, data}}) == vector{-1.F, -2.F});
  CHECK(evaluate<float>({x + 1, sum(x)}, {{x, gpu::buffer<float>(data)}}) ==
        vector<vector<float>>{{2, 3}, {3}});
  const auto [doubled, next] = evaluate<float, int>({x * 2, n + 1}, {{n, vector{4}}, {x, data}});
  CHECK(doubled == vector{2.F, 4.F} && next == vector{5});
  CHECK_THROWS(plan_error, "input 'n' has not been set", evaluate<float, int>({-x, -n}, {{x, data}}));
  CHECK_THROWS(plan_error, "2 element types, but 1 outputs", evaluate<float, int>({-x}, {{x, data}}));
}

int main() {
  several_outputs_in_one_call();
  a_registered_operation_keeps_its_state();
  a_chain_needs_two_arrays();
  for (unsigned seed = 0; seed < 10; ++seed)
    reuse_never_changes_a_result(seed);
  borrowed_memory_is_read_at_each_run();
  depth_uses_no_stack();
  mismatches_name_the_operation();
  misuse_is_reported();
}
