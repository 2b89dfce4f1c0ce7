// Fused chains of element-wise operations: the same bits as one operation at a time, and less memory.
// RUN: %cxx %s %build/lib/libkernelc_plans.a %runtime -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/plan.hpp>

#include <cstring>
#include <random>

namespace gpu = kernelc;
using namespace kernelc::plans;
using std::size_t;
using std::vector;

template <class T>
value random_constant(std::mt19937& engine, const shape& extents) {
  vector<T> elements(tensor_type{dtype_of<T>, extents}.size());
  for (T& element : elements)
    element = static_cast<T>(std::uniform_real_distribution(-4., 4.)(engine));
  return constant(elements, extents);
}

/// Every value is read by the last one, and many by several others, so that chains run out of slots.
template <class T>
vector<value> random_graph(std::mt19937& engine, size_t columns) {
  vector<const char*> of_one = {"negate", "abs", "sign", "relu"};
  if (dtype_of<T> != dtype::i32)
    of_one.insert(of_one.end(), {"sin", "cos", "tanh", "sigmoid", "floor", "ceil"});
  const vector<const char*> of_two = {"add",     "subtract", "subtract", "multiply",
                                      "minimum", "maximum",  "less"};
  vector<value> values;
  for (const shape& extents :
       vector<shape>{{3, 1, 1}, {columns}, {}, {11, 1}, {3, 1, columns}, {3, 11, columns}})
    values.push_back(random_constant<T>(engine, extents));
  const auto any = [&] { return values[engine() % values.size()]; };
  while (values.size() < 24) {
    const value recent = values[values.size() - 1 - engine() % 2];
    const char* binary = of_two[engine() % of_two.size()];
    const value choices[] = {apply(of_one[engine() % of_one.size()], {recent}),
                             apply(binary, {recent, any()}), apply(binary, {any(), recent}), 3 - recent,
                             recent / (abs(any()) * 2 + 1)};
    values.push_back(choices[engine() % std::size(choices)]);
  }
  for (size_t index = values.size(); index-- > 0;)
    values.push_back(values.back() - values[index]);
  return values;
}

template <class T>
void fusing_keeps_every_bit(unsigned seed, size_t columns) {
  std::mt19937 engine(seed);
  const vector<value> values = random_graph<T>(engine, columns);
  plan fused({values.back()});
  plan apart(values); // An output ends its chain.
  fused.run();
  apart.run();
  const vector<T> got = fused.get<T>(values.back()), expected = apart.get<T>(values.back());
  for (size_t i = 0; i < got.size(); ++i)
    CHECK(std::memcmp(&got[i], &expected[i], sizeof(T)) == 0 ||
          (got[i] != got[i] && expected[i] != expected[i]));
}

/// Blocks that are whole and one that is not, with rows that are and are not made of runs of four.
template <class T>
void broadcasts_match_the_host(size_t columns) {
  std::mt19937 engine(1);
  const size_t rows = 70;
  const value x = random_constant<T>(engine, {2, rows, columns});
  const value bias = random_constant<T>(engine, {columns});
  const value scale = random_constant<T>(engine, {rows, 1});
  const value shift = random_constant<T>(engine, {2, 1, columns});
  const auto host = evaluate<T>({x, bias, scale, shift, shift - (x + bias) * scale});
  for (size_t i = 0; i < host[0].size(); ++i) {
    const T sum = host[0][i] + host[1][i % columns];
    const T product = sum * host[2][i / columns % rows];
    CHECK(host[4][i] == host[3][i / columns / rows * columns + i % columns] - product);
  }
}

void a_borrowed_array_need_not_be_aligned() {
  vector<float> host(5001);
  for (size_t i = 0; i < host.size(); ++i)
    host[i] = static_cast<float>(i);
  gpu::buffer<float> whole(host);
  const gpu::buffer<float> tail = whole.slice(1, 5000);
  const vector<float> got = evaluate<float>(borrow(tail, {5000}) - 1);
  CHECK(got == vector(host.begin(), host.end() - 1));
  CHECK_EQ(evaluate<float>(softmax(borrow(tail, {1250, 4}) * 0 + 1))[4999], 0.25F);
  CHECK_NEAR(evaluate<float>(softmax(borrow(tail, {1250, 4})))[4999], 0.6439143, 1e-6);
}

void casts_round_inside_a_chain() {
  const value x = constant(vector{1.001F, 70000.F}, {2});
  CHECK(evaluate<float>(cast(cast(x, dtype::f16), dtype::f32) - 1) == vector{0x1p-10F, INFINITY});
  CHECK(evaluate<float>(cast(cast(x, dtype::bf16) * 2, dtype::f32)) == vector{2.F, 140288.F});
  CHECK(evaluate<double>(cast(cast(x + 1, dtype::i32) * 2, dtype::f64) / 8) == vector{0.5, 17500.25});
}

void only_a_zero_in_the_data_fails_a_division() {
  const value n = constant(vector{1, 2, 3, 4, 5}, {5});
  CHECK(evaluate<int>(60 / n) == vector{60, 30, 20, 15, 12});
  CHECK_THROWS(gpu::kernel_error, "integer division by zero", evaluate<int>(60 / (n - 5) * 0));
}

void a_chain_needs_no_memory_of_its_own() {
  constexpr size_t count = 1024, array = count * sizeof(float);
  const value x = input("x", dtype::f32, {count});
  value y = x;
  for (int link = 0; link < 20; ++link)
    y = y * sigmoid(y) + x;
  CHECK_EQ(plan({y}).bytes(), 2 * array);

  // As one chain, this would keep all 40 arrays until its end.
  value total = x;
  for (int term = 0; term < 40; ++term)
    total = total + softmax(x);
  CHECK(plan({total}).bytes() <= 7 * array);
}

void a_replaced_builtin_is_not_fused() {
  deregister_operation("ceil");
  register_operation("ceil", {.check = [](const signature& applied) {
                       return requirements{.result = applied.operands[0], .is_view = true};
                     }});
  CHECK(evaluate<float>(ceil(constant(vector{0.25F}, {1}) * 2) + 1) == vector{1.5F});
}

int main() {
  for (unsigned seed = 0; seed < 6; ++seed) {
    const size_t columns = seed % 2 == 0 ? 68 : 67;
    fusing_keeps_every_bit<float>(seed, columns);
    fusing_keeps_every_bit<double>(seed, columns);
    fusing_keeps_every_bit<int>(seed, columns);
    fusing_keeps_every_bit<gpu::half>(seed, columns);
    fusing_keeps_every_bit<gpu::bfloat16>(seed, columns);
  }
  for (const size_t columns : {36, 37}) {
    broadcasts_match_the_host<float>(columns);
    broadcasts_match_the_host<double>(columns);
    broadcasts_match_the_host<int>(columns);
    broadcasts_match_the_host<gpu::half>(columns);
    broadcasts_match_the_host<gpu::bfloat16>(columns);
  }
  a_borrowed_array_need_not_be_aligned();
  casts_round_inside_a_chain();
  only_a_zero_in_the_data_fails_a_division();
  a_chain_needs_no_memory_of_its_own();
  a_replaced_builtin_is_not_fused();
}
