// Times the kernels of demanding_kernels.hpp and checks their results. Both kernelc and nvcc compile this
// file.
#include "demanding_kernels.hpp"
#include "suite.hpp"

namespace {

const int gemm_side = quick ? gemm_tile : 4096;
const int charge_count = quick ? threads : 1 << 16;
const int item_count = count / 64; ///< For kernels that read many values for each.
const int pixel_count = count / 4;
const int cube_side = quick ? 16 : 384;
const int cell_count = quick ? 16 : 4096;
const int step_count = quick ? 7 : 63;

dim3 blocks_for(int items) { return dim3((items + threads - 1) / threads); }

/// Most rows are short and a few are long. Their columns lie near the diagonal.
struct sparse_pattern {
  explicit sparse_pattern(const std::vector<float>& random) {
    for (int row = 0; row < item_count; ++row) {
      const int length = 2 + static_cast<int>(60 * random[row] * random[row] * random[row]);
      for (int k = 0; k < length; ++k)
        columns.push_back((row + static_cast<int>(4096 * random[columns.size()])) % item_count);
      starts.push_back(static_cast<int>(columns.size()));
    }
  }

  std::vector<int> starts = {0};
  std::vector<int> columns;
};

class demanding_suite : public suite {
public:
  demanding_suite() {
    add_hand_tuned();
    add_register_heavy();
    add_double_precision();
    add_irregular();
  }

private:
  static quad* quads(device_array<float>& values) { return reinterpret_cast<quad*>(values.data()); }

  void add_hand_tuned() {
    add({"triad_quads",
         [&] {
           enqueue<triad_quads>(blocks_for(count / 16), block_, count / 4, 3.0F, quads(da_), quads(db_),
                                quads(out_));
         },
         count, nans, [&](int i) { return a_[i] + 3.0 * b_[i]; }});
    const int n = gemm_side;
    add({"sgemm_registers",
         [this, n] {
           enqueue<sgemm_registers>(dim3(n / gemm_tile, n / gemm_tile), block_, n, da_.data(), db_.data(),
                                    out_.data());
         },
         n * n, nans,
         [this, n](int i) {
           return sum_over(n, [&](int k) { return a_[i / n * n + k] * b_[k * n + i % n]; });
         }});
    add({"potential_tiled",
         [&] {
           enqueue<potential_tiled>(blocks_for(charge_count), block_, charge_count, quads(da_), out_.data());
         },
         charge_count, nans,
         [&](int i) {
           const auto charge = [&](int k) {
             return quad{a_[4 * k], a_[4 * k + 1], a_[4 * k + 2], a_[4 * k + 3]};
           };
           return sum_over(charge_count, [&](int k) { return potential(charge(i), charge(k)); });
         }});
    add({"smooth_rings",
         [&] { enqueue<smooth_rings>(blocks_for(pixel_count), block_, step_count, da_.data(), out_.data()); },
         pixel_count, nans,
         [&](int i) {
           double weight = std::ldexp(1, -step_count); // Binomial.
           return sum_over(step_count + 1, [&](int k) {
             weight *= k == 0 ? 1 : (step_count + 1.0 - k) / k;
             return weight * a_[i - i % threads + (i + k) % threads];
           });
         }});
  }

  void add_register_heavy() {
    add({"cholesky", [&] { enqueue<cholesky>(blocks_for(item_count), block_, item_count, da_, out_); },
         item_count, nans, [&](int i) { return sum_of_solution(&a_[i], item_count); }});
    add({"median_filter",
         [&] { enqueue<median_filter>(blocks_for(pixel_count), block_, pixel_count, side, da_, out_); },
         pixel_count, nans, [&](int i) { return median_of_25(&a_[i], side); }, 0});
    const int n = count / 16;
    add({"polar", [this, n] { enqueue<polar>(blocks_for(n), block_, n, da_, out_); }, 12 * n, nans,
         [this, n](int i) {
           float r[12];
           split_polar(&a_[i % n], n, r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7], r[8], r[9], r[10],
                       r[11]);
           return r[i / n];
         }});
  }

  void add_double_precision() {
    add({"reaction_rates",
         [&] { enqueue<reaction_rates>(blocks_for(pixel_count), block_, pixel_count, da_, out_); },
         pixel_count, nans, [&](int i) { return reaction_rate(1.0 + a_[i]); }, 1e-6});
    add({"pendulums",
         [&] { enqueue<pendulums>(blocks_for(item_count), block_, item_count, step_count, da_, out_); },
         item_count, nans, [&](int i) { return swing(a_[i], step_count); }, 1e-6});
  }

  void add_irregular() {
    add({"sparse_matvec",
         [&] {
           enqueue<sparse_matvec>(blocks_for(item_count), block_, item_count, starts_, columns_, da_, db_,
                                  out_);
         },
         item_count, nans,
         [&](int row) {
           const int first = pattern_.starts[row];
           return sum_over(pattern_.starts[row + 1] - first,
                           [&](int k) { return a_[first + k] * b_[pattern_.columns[first + k]]; });
         }});
    add({"find_parents",
         [&] {
           enqueue<find_parents>(blocks_for(item_count), block_, item_count, 0.05F, starts_, columns_, db_,
                                 out_);
         },
         item_count, nans,
         [&](int vertex) {
           for (int k = pattern_.starts[vertex]; k < pattern_.starts[vertex + 1]; ++k)
             if (b_[pattern_.columns[k]] < 0.05F)
               return pattern_.columns[k];
           return -1;
         },
         0});
    add({"random_walks",
         [&] { enqueue<random_walks>(blocks_for(item_count), block_, item_count, 8, 8, out_); }, item_count,
         nans, [](int i) { return mean_escape_time(i, 8, 8); }, 0});
    add({"nearest_centre",
         [&] { enqueue<nearest_centre>(blocks_for(item_count), block_, item_count, 64, 16, da_, db_, out_); },
         item_count, nans, [&](int i) { return nearest_distance(&a_[16 * i], b_.data(), 64, 16); }});
    const int n = cube_side;
    add({"stencil_marching",
         [this, n] { enqueue<stencil_marching>(dim3(n / 16, n / 8), dim3(16, 8), n, da_, out_); }, n * n * n,
         nans,
         [this, n](int i) {
           for (const int along : {i % n, i / n % n, i / n / n})
             if (along == 0 || along == n - 1)
               return a_[i];
           return (a_[i - n * n] + a_[i + n * n] + a_[i - 1] + a_[i + 1] + a_[i - n] + a_[i + n]) / 6;
         }});
    for (int i = 0; i < item_count; ++i)
      deposited_[static_cast<int>(a_[i] * static_cast<float>(cell_count))] += b_[i];
    add({"deposit",
         [&] { enqueue<deposit>(blocks_for(item_count), block_, item_count, cell_count, da_, db_, out_); },
         cell_count, zeros, [&](int cell) { return deposited_[cell]; }});
  }

  dim3 block_{threads};
  sparse_pattern pattern_{a_};
  device_array<int> starts_{pattern_.starts};
  device_array<int> columns_{pattern_.columns};
  std::vector<double> deposited_ = std::vector<double>(cell_count);
};

} // namespace

int main() { demanding_suite().run(); }
