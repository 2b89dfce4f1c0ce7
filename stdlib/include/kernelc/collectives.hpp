// Reductions and scans across a warp or a block, of any trivially copyable type. `op` must be associative and
// need not be commutative: values combine in the order of the threads, grouped the same way on every run.
#pragma once

#include <kernelc/attributes.hpp>
#include <kernelc/intrinsics.hpp>

#include <bit>
#include <type_traits>

namespace kernelc {
namespace detail {

/// The default operation. `std::plus` would cost every user the compile time of <functional>.
struct add {
  template <class T>
  T operator()(const T& x, const T& y) const {
    return static_cast<T>(x + y);
  }
};

/// The highest of `lanes`, or this thread's own lane if there are none.
inline unsigned highest_lane(unsigned lanes) {
  return lanes == 0 ? lane_id() : static_cast<unsigned>(std::bit_width(lanes)) - 1;
}

inline unsigned previous_lane(unsigned active) { return highest_lane(active & ((1U << lane_id()) - 1)); }

/// An inclusive scan, for a warp whose first lanes are the ones that run.
template <class T, class Op>
T scan_first_lanes(T value, Op& op) {
  const unsigned lane = lane_id();
  for (unsigned distance = 1; distance < warp_size; distance *= 2) {
    const T before = shuffle_up(value, distance);
    if (lane >= distance)
      value = op(before, value);
  }
  return value;
}

template <class T, class Op>
T scan_lanes(T value, Op& op, unsigned active) {
  if ((active & (active + 1)) == 0)
    return scan_first_lanes(value, op);
  // There are gaps. Each lane points at the last one that its value does not cover, or at itself.
  const unsigned lane = lane_id();
  unsigned source = previous_lane(active);
  for (unsigned covered = 1; covered < warp_size; covered *= 2) {
    const T before = shuffle(value, source);
    const unsigned further = shuffle(source, source);
    if (source != lane)
      value = op(before, value);
    source = further == source ? lane : further;
  }
  return value;
}

template <class T>
struct block_scan_result {
  T in_warp;     ///< Up to and including this lane.
  T before_warp; ///< Meaningless in the first warp.
  T total;
};

template <class T, class Op>
block_scan_result<T> scan_block(T value, Op& op) {
  struct slot {
    alignas(T) unsigned char bytes[sizeof(T)];
  };
  KERNELC_SHARED slot totals[warp_size];
  const dim3 extent = block_dim();
  const unsigned last = extent.x * extent.y * extent.z - 1;
  const unsigned rank = thread_rank();
  const unsigned warp = rank / warp_size;
  const unsigned last_warp = last / warp_size;

  value = scan_first_lanes(value, op);
  if (rank % warp_size == warp_size - 1 || rank == last)
    totals[warp] = std::bit_cast<slot>(value);
  sync_threads();
  if (warp == 0) {
    // The spare lanes take a real value too, so that `op` never sees garbage.
    const T running = scan_first_lanes(std::bit_cast<T>(totals[rank <= last_warp ? rank : 0]), op);
    sync_warp();
    totals[rank] = std::bit_cast<slot>(running);
  }
  sync_threads();
  const block_scan_result<T> result = {value, std::bit_cast<T>(totals[warp == 0 ? 0 : warp - 1]),
                                       std::bit_cast<T>(totals[last_warp])};
  // The next call writes the same memory.
  sync_threads();
  return result;
}

} // namespace detail

// Every lane of the warp that has not exited must make the same call; those that have exited count for
// nothing.

/// Returns the total to every lane.
template <class T, class Op = detail::add>
T warp_reduce(T value, Op op = {}) {
  const unsigned active = ballot(true);
  return shuffle(detail::scan_lanes(value, op, active), detail::highest_lane(active));
}

template <class T, class Op = detail::add>
T warp_inclusive_scan(T value, Op op = {}) {
  return detail::scan_lanes(value, op, ballot(true));
}

/// `init`, combined with the values of the lanes before this one.
template <class T, class Op = detail::add>
T warp_exclusive_scan(T value, std::type_identity_t<T> init = {}, Op op = {}) {
  const unsigned active = ballot(true);
  const unsigned previous = detail::previous_lane(active);
  const T before = shuffle(detail::scan_lanes(value, op, active), previous);
  return previous == lane_id() ? init : static_cast<T>(op(init, before));
}

// Every thread of the block must make the same call. Threads are in the order x, then y, then z.

/// Returns the total to every thread.
template <class T, class Op = detail::add>
T block_reduce(T value, Op op = {}) {
  return detail::scan_block(value, op).total;
}

template <class T, class Op = detail::add>
T block_inclusive_scan(T value, Op op = {}) {
  const auto scan = detail::scan_block(value, op);
  return detail::thread_rank() < warp_size ? scan.in_warp
                                           : static_cast<T>(op(scan.before_warp, scan.in_warp));
}

/// `init`, combined with the values of the threads before this one.
template <class T, class Op = detail::add>
T block_exclusive_scan(T value, std::type_identity_t<T> init = {}, Op op = {}) {
  const auto scan = detail::scan_block(value, op);
  const T before = shuffle_up(scan.in_warp, 1);
  if (detail::thread_rank() >= warp_size)
    init = op(init, scan.before_warp);
  return lane_id() == 0 ? init : static_cast<T>(op(init, before));
}

} // namespace kernelc
