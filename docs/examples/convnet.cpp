// A small convolutional network as a plan, checked against plain loops on the host.
#include <kernelc/plan.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <random>
#include <vector>

namespace plans = kernelc::plans;
using floats = std::vector<float>;

namespace {

constexpr std::size_t batch = 4;
constexpr std::size_t side = 16;
constexpr std::size_t classes = 10;
constexpr std::size_t channels[] = {1, 4, 8};
constexpr std::size_t features = channels[2] * (side / 4) * (side / 4);

struct weights {
  floats filters[2];
  floats biases[2];
  floats dense;
};

plans::value network(plans::value x, const weights& learned) {
  for (std::size_t layer = 0; layer < 2; ++layer) {
    const std::size_t out = channels[layer + 1];
    const plans::value filters = plans::constant(learned.filters[layer], {out, channels[layer], 3, 3});
    const plans::value biases = plans::constant(learned.biases[layer], {out, 1, 1});
    x = max_pool(relu(conv2d(x, filters, {.padding = {1, 1}}) + biases));
  }
  return softmax(matmul(reshape(x, {batch, features}), plans::constant(learned.dense, {features, classes})));
}

/// One image through one convolution, ReLU and pooling.
floats host_layer(const floats& image, std::size_t n, const floats& filters, const floats& biases) {
  const std::size_t in = image.size() / (n * n);
  floats pooled(biases.size() * (n / 2) * (n / 2), 0.F);
  for (std::size_t i = 0; i < biases.size() * n * n; ++i) {
    const std::size_t out = i / (n * n);
    const std::size_t y = i / n % n;
    const std::size_t x = i % n;
    float total = biases[out];
    for (std::size_t tap = 0; tap < in * 9; ++tap) {
      const std::size_t row = y + (tap / 3 % 3);
      const std::size_t column = x + (tap % 3);
      if (row >= 1 && row <= n && column >= 1 && column <= n)
        total += image[(((tap / 9 * n) + row - 1) * n) + column - 1] * filters[(out * in * 9) + tap];
    }
    float& best = pooled[(((out * n / 2) + (y / 2)) * (n / 2)) + (x / 2)];
    best = std::max(best, total);
  }
  return pooled;
}

std::vector<double> host_network(floats x, const weights& learned) {
  x = host_layer(x, side, learned.filters[0], learned.biases[0]);
  x = host_layer(x, side / 2, learned.filters[1], learned.biases[1]);
  std::vector<double> scores(classes);
  double total = 0;
  for (std::size_t c = 0; c < classes; ++c) {
    for (std::size_t f = 0; f < features; ++f)
      scores[c] += x[f] * learned.dense[(f * classes) + c];
    total += scores[c] = std::exp(scores[c]);
  }
  for (double& score : scores)
    score /= total;
  return scores;
}

} // namespace

int main() {
  std::mt19937 engine(1);
  const auto random = [&](std::size_t count, float limit) {
    floats values(count);
    for (float& value : values)
      value = std::uniform_real_distribution(-limit, limit)(engine);
    return values;
  };
  const weights learned{
      {random(channels[1] * channels[0] * 9, 0.5F), random(channels[2] * channels[1] * 9, 0.3F)},
      {random(channels[1], 0.1F), random(channels[2], 0.1F)},
      random(features * classes, 0.2F)};

  const plans::value images = plans::input("images", plans::dtype::f32, {batch, 1, side, side});
  const plans::value scores = network(images, learned);
  plans::plan classify({scores});

  for (int round = 0; round < 3; ++round) {
    const floats pixels = random(batch * side * side, 1.F);
    classify.set(images, pixels);
    classify.run();
    const floats got = classify.get<float>(scores);
    for (std::size_t image = 0; image < batch; ++image) {
      const float* first = &pixels[image * side * side];
      const std::vector<double> expected = host_network({first, first + (side * side)}, learned);
      for (std::size_t c = 0; c < classes; ++c) {
        if (!(std::abs(got[(image * classes) + c] - expected[c]) < 1e-5)) {
          std::printf("image %zu, class %zu: %g, but %g on the host\n", image, c, got[(image * classes) + c],
                      expected[c]);
          return 1;
        }
      }
    }
  }
  std::printf("3 batches match the host; the plan holds %zu bytes\n", classify.bytes());
}
