// Times the kernels of kernels.hpp and checks their results. Both kernelc and nvcc compile this file.
#include "suite.hpp"
#include "kernels.hpp"

#include <cstring>

namespace {

const int gemm_side = quick ? 64 : 2048;
const int body_count = quick ? 256 : 65536;
const int ball_count = quick ? 256 : 1 << 21;
const int row_length = quick ? 512 : 4096;
const int taps = 31;
const int sphere_count = 64;
const int step_limit = 256;

const dim3 line(block_size);
const dim3 patch(32, 8);
/// For kernels whose threads loop over the data.
const dim3 few_blocks(quick ? 2 : 2048);
dim3 lines(int threads) { return dim3((threads + block_size - 1) / block_size); }
dim3 patches(int n) { return dim3(n / patch.x, n / patch.y); }

std::vector<ball> as_balls(const std::vector<float>& values) {
  std::vector<ball> balls(ball_count);
  std::memcpy(balls.data(), values.data(), balls.size() * sizeof(ball));
  return balls;
}

class plain_suite : public suite {
public:
  plain_suite() {
    add_streaming();
    add_reductions();
    add_linear_algebra();
    add_arithmetic();
  }

private:
  void add_streaming() {
    const auto same = [&](int i) { return a_[i]; };
    add({"memcpy", [&] { enqueue_copy(out_.data(), da_.data(), count * sizeof(float)); }, count, nans, same});
    add({"copy", [&] { enqueue<copy>(lines(count), line, count, da_, out_); }, count, nans, same});
    add({"triad", [&] { enqueue<triad>(lines(count), line, count, 3.0F, da_, db_, out_); }, count, nans,
         [&](int i) { return a_[i] + 3.0 * b_[i]; }});
    add({"transpose", [&] { enqueue<transpose>(dim3(side / tile, side / tile), patch, side, da_, out_); },
         count, nans, [&](int i) { return a_[i % side * side + i / side]; }});
    add({"stencil", [&] { enqueue<stencil>(patches(side), patch, side, da_, out_); }, count, nans,
         [&](int i) {
           const bool edge = i < side || i >= count - side || i % side == 0 || i % side == side - 1;
           return edge ? a_[i] : (a_[i - 1] + a_[i + 1] + a_[i - side] + a_[i + side]) / 4;
         }});
    add({"fir", [&] { enqueue<fir>(lines(count - taps), line, count - taps, taps, da_, db_, out_); },
         count - taps, nans,
         [&](int i) { return sum_over(taps, [&](int k) { return a_[i + k] * b_[k]; }); }});
  }

  void add_reductions() {
    add({"dot", [&] { enqueue<dot>(few_blocks, line, count, da_, db_, out_); }, 1, zeros,
         [&](int) { return sum_over(count, [&](int k) { return a_[k] * b_[k]; }); }});
    add({"reduction", [&] { enqueue<reduction>(few_blocks, line, count, da_, out_); }, 1, zeros,
         [&](int) { return sum_over(count, [&](int k) { return a_[k]; }); }});
    add({"scan", [&] { enqueue<scan>(lines(count), line, count, da_, out_); }, count, nans,
         [&](int i) { return sum_over(i % block_size + 1, [&](int k) { return a_[i - k]; }); }});
    for (const float value : a_)
      ++bin_counts_[static_cast<int>(value * bins)];
    add({"histogram", [&] { enqueue<histogram>(few_blocks, line, count, da_, counts_); }, bins, zeros,
         [&](int bin) { return bin_counts_[bin]; }, 0, 0, &counts_});
    add({"softmax", [&] { enqueue<softmax>(dim3(count / row_length), line, row_length, da_, out_); }, count,
         nans,
         [&](int i) {
           const float* row = &a_[i - i % row_length];
           return std::exp(a_[i]) / sum_over(row_length, [&](int k) { return std::exp(row[k]); });
         },
         1e-8});
  }

  void add_linear_algebra() {
    const int n = gemm_side;
    const auto product = [this, n](int i) {
      return sum_over(n, [&](int k) { return a_[i / n * n + k] * b_[k * n + i % n]; });
    };
    add({"sgemm_naive", [this, n] { enqueue<sgemm_naive>(patches(n), patch, n, da_, db_, out_); }, n * n,
         nans, product});
    add({"sgemm_tiled",
         [this, n] { enqueue<sgemm_tiled>(dim3(n / tile, n / tile), dim3(tile, tile), n, da_, db_, out_); },
         n * n, nans, product});
    add({"matvec", [&] { enqueue<matvec>(lines(side), line, side, da_, db_, out_); }, side, zeros,
         [&](int i) { return sum_over(side, [&](int k) { return a_[i * side + k] * b_[k]; }); }});
    add({"matvec_transposed", [&] { enqueue<matvec_transposed>(lines(side), line, side, da_, db_, out_); },
         side, zeros,
         [&](int i) { return sum_over(side, [&](int k) { return a_[k * side + i] * b_[k]; }); }});
  }

  void add_arithmetic() {
    add({"nbody", [&] { enqueue<nbody>(lines(body_count), line, body_count, dballs_, out_); }, 3 * body_count,
         nans,
         [&](int i) {
           return sum_over(body_count, [&](int k) {
             const vec3 force = attraction(balls_[i / 3].center, balls_[k]);
             return i % 3 == 0 ? force.x : i % 3 == 1 ? force.y : force.z;
           });
         },
         1e-2});
    add({"mandelbrot", [&] { enqueue<mandelbrot>(patches(side), patch, side, step_limit, out_); }, count,
         nans, [](int i) { return escape_time(i % side, i / side, side, step_limit); }, 0, 0.02});
    add({"black_scholes",
         [&] { enqueue<black_scholes>(lines(count), line, count, 0.02F, 0.3F, da_, db_, out_); }, count, nans,
         [&](int i) { return call_price(5 + 25 * a_[i], 0.25F + 10 * b_[i], 20, 0.02F, 0.3F); }});
    add({"ray_spheres",
         [&] { enqueue<ray_spheres>(lines(ball_count), line, ball_count, sphere_count, dballs_, out_); },
         ball_count, nans,
         [&](int i) {
           const vec3 direction = normalized(balls_[i].center + vec3{0.1F, 0.1F, 0.1F});
           float nearest = 100;
           for (int k = 0; k < sphere_count; ++k)
             nearest = distance_to(balls_[k], {0, 0, 0}, direction, nearest);
           return nearest;
         },
         1e-3, 0.01});
  }

  std::vector<ball> balls_ = as_balls(a_);
  int bin_counts_[bins] = {};
  device_array<ball> dballs_{balls_};
  device_array<int> counts_{static_cast<std::size_t>(bins)};
};

} // namespace

int main() { plain_suite().run(); }
