// What a trace ends with: the totals of each kernel, and the remedy for data that went up again and again.
#pragma once

#include "launch/trace.hpp"
#include "marshal/schema.hpp"

#include <cstddef>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <utility>

namespace kernelc::detail {

class trace_summary {
public:
  void add(const launch_trace& launch);
  /// To standard error, the slowest kernel first. Prints nothing if nothing was launched.
  void print();

private:
  using duration = launch_trace::clock::duration;

  /// The uploads of one kind of data that had gone up before.
  struct resent_data {
    std::size_t bytes = 0;
    bool is_habit = false; ///< Some of it has gone up often enough to advise on.
  };

  struct kernel_totals {
    std::size_t launches = 0;
    std::size_t bytes_up = 0;
    std::size_t bytes_down = 0;
    duration up{};
    duration kernel{};
    duration down{};
    duration loading{};
    bool has_enqueued = false; ///< Some launches did not wait, so `kernel` lacks their time.
    resent_data arrays;
    resent_data structures;
  };

  void count_uploads(const launch_trace& launch, kernel_totals& totals);
  void count_upload(address place, std::size_t bytes, resent_data& resent);
  static void print(const std::string& name, const kernel_totals& totals);

  std::mutex mutex_;
  std::map<std::string, kernel_totals, std::less<>> kernels_;
  /// How often the data at each place and of each size has gone up, for any kernel.
  std::map<std::pair<address, std::size_t>, std::size_t> uploads_;
};

} // namespace kernelc::detail
