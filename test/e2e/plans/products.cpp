// `matmul` and `conv2d` on tiles, against the same operations in f64, which builtins.cpp checks against loops.
// The operands are small integers, so every sum is exact and the results must be equal.
// RUN: %cxx %s %build/lib/libkernelc_plans.a %runtime -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/device.hpp>
#include <kernelc/plan.hpp>

#include <cmath>

using namespace kernelc::plans;
using std::size_t;
using std::vector;

/// The larger tiles are taken only if there are enough of them for the device.
const size_t processors = kernelc::current_device().properties().multiprocessors;

value integers(const shape& extents, unsigned seed) {
  return floor(uniform({.type = {dtype::f64, extents}, .seed = seed, .low = -8, .high = 9}));
}

template <class Operation>
bool agrees_with_f64(const shape& first, const shape& second, Operation operation) {
  const value a = integers(first, 1), b = integers(second, 2);
  const value exact = operation(a, b);
  vector<value> all_equal;
  for (const dtype type : {dtype::f32, dtype::f16, dtype::bf16})
    all_equal.push_back(
        cast(min(equal(operation(cast(a, type), cast(b, type)), cast(exact, type))), dtype::i32));
  return evaluate<int>(all_equal) == vector<vector<int>>{{1}, {1}, {1}};
}

bool multiplies(const shape& a, const shape& b) {
  return agrees_with_f64(a, b, [](const value& x, const value& y) { return matmul(x, y); });
}

bool convolves(const shape& images, const shape& filters, conv_options options) {
  return agrees_with_f64(images, filters,
                         [&](const value& x, const value& y) { return conv2d(x, y, options); });
}

void products() {
  CHECK(multiplies({1, 1}, {1, 1}));
  CHECK(multiplies({3, 0}, {0, 5}));
  CHECK(evaluate<float>(matmul(fill({dtype::f32, {0, 3}}, 1), fill({dtype::f32, {3, 2}}, 1))).empty());
  CHECK(multiplies({1, 700}, {700, 3}));
  CHECK(multiplies({2, 1, 67, 35}, {3, 35, 130}));
  CHECK(multiplies({2, 3, 5, 24}, {1, 24, 16})); // It runs as one tall matrix.
  CHECK(multiplies({64, 328}, {2, 328, 64}));    // There are more steps than stages.
  // Large tiles, whole and ragged, with rows that are aligned and rows that are not.
  CHECK(multiplies({processors, 250, 72}, {processors, 72, 264}));
  CHECK(multiplies({processors, 250, 67}, {processors, 67, 257}));
  CHECK(multiplies({processors / 2 + 1, 128, 392}, {processors / 2 + 1, 392, 256})); // Four deep steps.
  // The last patch of tiles is lower than the others.
  CHECK(multiplies({2048 * (1 + processors / 16) + 130, 8}, {8, 272}));
}

void convolutions() {
  CHECK(convolves({1, 1, 1, 1}, {16, 1, 1, 1}, {}));
  CHECK(convolves({2, 0, 3, 3}, {16, 0, 2, 2}, {}));
  CHECK(evaluate<float>(conv2d(fill({dtype::f32, {1, 1, 2, 2}}, 1), fill({dtype::f32, {0, 1, 1, 1}}, 1)))
            .empty());
  CHECK(convolves({2, 3, 9, 8}, {4, 3, 3, 2}, {.padding = {1, 2}})); // It has too few filters for tiles.
  CHECK(convolves({5, 3, 9, 8}, {19, 3, 3, 2}, {.stride = {2, 1}, .padding = {1, 2}, .dilation = {1, 3}}));
  CHECK(convolves({2, 11, 7, 30}, {70, 11, 2, 5}, {.stride = {1, 3}, .padding = {6, 0}, .dilation = {4, 2}}));
  CHECK(convolves({1, 2, 2, 2}, {16, 2, 2, 2}, {.stride = {1U << 30U, 1}, .padding = {(1U << 31U) - 1, 0}}));
  CHECK(convolves({3, 17, 5, 6}, {16, 17, 3, 3}, {.padding = {1, 1}})); // A pixel is an odd number of chunks.
  CHECK(convolves({3, 41, 11, 24}, {19, 41, 1, 1}, {})); // With 16 bits it runs as a plain product.
  // Large tiles, which lie in one image and in two.
  CHECK(convolves({processors, 8, 16, 16}, {128, 8, 3, 3}, {.padding = {1, 1}}));
  CHECK(convolves({processors, 9, 17, 15}, {250, 9, 3, 3}, {}));
}

/// tf32 would lose the last 13 bits of each element.
void floats_keep_every_bit() {
  constexpr double fine = 1 + 0x1p-23;
  const value product =
      matmul(fill({dtype::f32, {256 * processors, 1}}, fine), fill({dtype::f32, {1, 128}}, 2));
  const value convolved =
      conv2d(fill({dtype::f32, {1, 1, 9, 9}}, fine), fill({dtype::f32, {16, 1, 1, 1}}, 2), {});
  CHECK(evaluate<float>({min(product), min(convolved)}) == vector<vector<float>>{{2 * fine}, {2 * fine}});
}

int count_nans(const value& x) { return evaluate<int>(sum(1 - cast(equal(x, x), dtype::i32)))[0]; }

/// Nothing of the images may be taken for the padding, or for the zeros that fill up channels and tiles.
void a_nan_stays_under_its_windows(dtype type) {
  vector<float> image(3 * 64, 1);
  image[0] = NAN;
  const value images = cast(constant(image, {1, 3, 8, 8}), type);
  CHECK_EQ(count_nans(conv2d(images, fill({type, {16, 3, 3, 3}}, 1), {.padding = {1, 1}})), 16 * 4);
}

/// Infinity times the padding's zero is a NaN, whichever kernel the number of filters leads to.
void padding_is_zeros(dtype type) {
  constexpr int places_on_the_edge = 28;
  for (const int filters : {15, 16})
    CHECK_EQ(count_nans(conv2d(fill({type, {1, 1, 8, 8}}, 1),
                               fill({type, {static_cast<size_t>(filters), 1, 3, 3}}, INFINITY),
                               {.padding = {1, 1}})),
             filters * places_on_the_edge);
}

void operands_need_no_alignment() {
  using kernelc::bfloat16;
  kernelc::buffer<bfloat16> storage(vector<bfloat16>(1 + (64 * 64), 2));
  const kernelc::buffer<bfloat16> odd = storage.slice(1, 64 * 64);
  const value square = borrow(odd, {64, 64});
  CHECK(evaluate<float>(cast(matmul(square, square), dtype::f32)) == vector<float>(64 * 64, 256));
  CHECK(evaluate<float>(cast(conv2d(borrow(odd, {1, 64, 8, 8}), borrow(odd, {64, 64, 1, 1})), dtype::f32)) ==
        vector<float>(64 * 64, 256));
}

int main() {
  products();
  convolutions();
  floats_keep_every_bit();
  for (const dtype type : {dtype::f32, dtype::f64, dtype::f16, dtype::bf16}) {
    a_nan_stays_under_its_windows(type);
    padding_is_zeros(type);
  }
  operands_need_no_alignment();
}
