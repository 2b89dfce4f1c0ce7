// What algorithms.cpp does, with CUB and Thrust. All scratch memory is cached. The radix sorts use the form
// that alternates between two arrays, which is CUB's fastest and sorts in place as the standard's does.
#include "algorithms.hpp"

#include <cub/cub.cuh>
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

using bench::record;

struct cached_memory {
  using value_type = char;
  cub::CachingDeviceAllocator pool{2U, 8U}; // Sizes are powers of two from 256 bytes on, and all are kept.

  char* allocate(std::ptrdiff_t bytes) {
    void* data = nullptr;
    check(pool.DeviceAllocate(&data, bytes));
    return static_cast<char*>(data);
  }
  void deallocate(char* data, std::size_t) { check(pool.DeviceFree(data)); }
};

template <class T>
struct cached_array {
  cached_memory& memory;
  T* data;

  cached_array(cached_memory& from, std::size_t count)
      : memory(from), data(reinterpret_cast<T*>(from.allocate(count * sizeof(T)))) {}
  cached_array(const cached_array&) = delete;
  ~cached_array() { memory.deallocate(reinterpret_cast<char*>(data), 0); }
};

struct group_of {
  __device__ std::uint32_t operator()(const record& sale) const { return sale.group; }
};

struct weight_of {
  __device__ double operator()(const record& sale) const { return sale.weight; }
};

struct library {
  cached_memory memory;
  device_array<std::int64_t> result{2};

  /// Calls one of CUB's functions for its need of memory, and then for its work.
  template <class Work>
  void run(Work work) {
    std::size_t bytes = 0;
    check(work(nullptr, bytes));
    const cached_array<char> scratch(memory, bytes);
    check(work(scratch.data, bytes));
    synchronize();
  }
  template <class Work>
  std::size_t run_for_result(Work work) {
    std::int64_t value = 0;
    run([&](void* scratch, std::size_t& bytes) {
      const cudaError_t status = work(scratch, bytes);
      if (scratch != nullptr)
        enqueue_copy(&value, result.data(), sizeof value);
      return status;
    });
    return value;
  }

  template <class Key>
  void sort(Key* keys, int count) {
    const cached_array<Key> spare(memory, count);
    cub::DoubleBuffer<Key> both(keys, spare.data);
    run([&](void* scratch, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortKeys(scratch, bytes, both, count);
    });
  }
  template <class Less>
  void sort(record* records, int count, Less less) {
    run([&](void* scratch, std::size_t& bytes) {
      return cub::DeviceMergeSort::SortKeys(scratch, bytes, records, count, less);
    });
  }
  void sort_by_key(std::uint32_t* keys, std::uint32_t* values, int count) {
    const cached_array<std::uint32_t> spare_keys(memory, count);
    const cached_array<std::uint32_t> spare_values(memory, count);
    cub::DoubleBuffer<std::uint32_t> both_keys(keys, spare_keys.data);
    cub::DoubleBuffer<std::uint32_t> both_values(values, spare_values.data);
    run([&](void* scratch, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(scratch, bytes, both_keys, both_values, count);
    });
  }
  void scan(const int* in, int* out, int count) {
    run([&](void* scratch, std::size_t& bytes) {
      return cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, count);
    });
  }
  template <class Condition>
  std::size_t copy_if(const int* in, int* out, int count, Condition condition) {
    return run_for_result([&](void* scratch, std::size_t& bytes) {
      return cub::DeviceSelect::If(scratch, bytes, in, out, result.data(), count, condition);
    });
  }
  std::size_t unique_copy(const int* in, int* out, int count) {
    return run_for_result([&](void* scratch, std::size_t& bytes) {
      return cub::DeviceSelect::Unique(scratch, bytes, in, out, result.data(), count);
    });
  }
  std::size_t reduce_by_key(const int* keys, const int* values, int* out_keys, int* totals, int count) {
    return run_for_result([&](void* scratch, std::size_t& bytes) {
      return cub::DeviceReduce::ReduceByKey(scratch, bytes, keys, out_keys, values, totals, result.data(),
                                            cuda::std::plus<>(), count);
    });
  }
  std::size_t max_element(const int* in, int count) {
    return run_for_result([&](void* scratch, std::size_t& bytes) {
      return cub::DeviceReduce::ArgMax(scratch, bytes, in, reinterpret_cast<int*>(result.data() + 1),
                                       result.data(), count);
    });
  }

  std::size_t job(const std::vector<record>& sales, std::vector<std::uint32_t>& groups,
                  std::vector<double>& totals) {
    const auto policy = thrust::cuda::par(memory);
    const cached_array<record> all(memory, sales.size());
    const cached_array<record> kept(memory, sales.size());
    enqueue_copy(all.data, sales.data(), sales.size() * sizeof(record));
    const std::size_t count =
        thrust::copy_if(policy, all.data, all.data + sales.size(), kept.data, bench::is_heavy()) - kept.data;
    const cached_array<std::uint32_t> keys(memory, count);
    const cached_array<double> weights(memory, count);
    thrust::transform(policy, kept.data, kept.data + count, keys.data, group_of());
    thrust::transform(policy, kept.data, kept.data + count, weights.data, weight_of());
    thrust::stable_sort_by_key(policy, keys.data, keys.data + count, weights.data);
    const cached_array<std::uint32_t> out_keys(memory, groups.size());
    const cached_array<double> out_totals(memory, totals.size());
    const std::size_t found = thrust::reduce_by_key(policy, keys.data, keys.data + count, weights.data,
                                                    out_keys.data, out_totals.data)
                                  .first -
                              out_keys.data;
    enqueue_copy(groups.data(), out_keys.data, found * sizeof(std::uint32_t));
    enqueue_copy(totals.data(), out_totals.data, found * sizeof(double));
    synchronize();
    return found;
  }
};

int main(int argc, char** argv) { bench::time_algorithms<library>(argc, argv); }
