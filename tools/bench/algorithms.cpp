// The parallel algorithms, on buffers and from host vectors. algorithms.cu does the same with CUB and Thrust.
#include "algorithms.hpp"

#include <kernelc/algorithm.hpp>

namespace gpu = kernelc;
using bench::record;

struct library {
  void sort(auto* keys, std::size_t count, auto... less) { std::sort(gpu::par, keys, keys + count, less...); }
  void sort_by_key(std::uint32_t* keys, std::uint32_t* values, std::size_t count) {
    gpu::sort_by_key(std::span(keys, count), std::span(values, count));
  }
  void scan(const int* in, int* out, std::size_t count) {
    std::inclusive_scan(gpu::par, in, in + count, out);
  }
  std::size_t copy_if(const int* in, int* out, std::size_t count, auto condition) {
    return std::copy_if(gpu::par, in, in + count, out, condition) - out;
  }
  std::size_t unique_copy(const int* in, int* out, std::size_t count) {
    return std::unique_copy(gpu::par, in, in + count, out) - out;
  }
  std::size_t reduce_by_key(const int* keys, const int* values, int* out_keys, int* totals,
                            std::size_t count) {
    return gpu::reduce_by_key(std::span(keys, count), std::span(values, count), std::span(out_keys, count),
                              std::span(totals, count));
  }
  std::size_t max_element(const int* in, std::size_t count) {
    return std::max_element(gpu::par, in, in + count) - in;
  }

  std::size_t job(const std::vector<record>& sales, std::vector<std::uint32_t>& groups,
                  std::vector<double>& totals) {
    gpu::buffer<record> kept(sales.size());
    record* end = std::copy_if(gpu::par, sales.begin(), sales.end(), kept.begin(), bench::is_heavy());
    gpu::buffer<std::uint32_t> keys(end - kept.begin());
    gpu::buffer<double> weights(keys.size());
    std::transform(gpu::par, kept.begin(), end, keys.begin(), [](const record& sale) { return sale.group; });
    std::transform(gpu::par, kept.begin(), end, weights.begin(),
                   [](const record& sale) { return double{sale.weight}; });
    gpu::sort_by_key(keys, weights);
    return gpu::reduce_by_key(keys, weights, groups, totals);
  }
};

int main(int argc, char** argv) { bench::time_algorithms<library>(argc, argv); }
