// Votes, matches, reductions, shuffle widths, the active mask and counting barriers.
// RUN: %kernelc -O1 --gpu-arch=sm_75,sm_80 %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <algorithm>
#include <bit>
#include <cassert>
#include <climits>
#include <vector>

namespace gpu = kernelc;

constexpr unsigned threads = 70; // The last warp has six lanes.

/// The lanes that run: the block has them, and `running` names them. The others return.
unsigned lanes_of(unsigned running) { return gpu::thread_idx().x < 64 ? running : running & 0x3f; }

int value_in(unsigned lane) { return static_cast<int>(lane * 2654435761U); }

/// The lanes that `group` names, and those that it does not, work as two separate groups.
[[kernel]] void in_groups(unsigned running, unsigned group, int& finished) {
  const unsigned lane = gpu::lane_id();
  if ((running >> lane & 1) == 0)
    return;
  const unsigned mask = (group >> lane & 1) != 0 ? group : ~group;
  const unsigned members = mask & lanes_of(running);

  unsigned sum = 0, all = ~0U, any = 0, parity = 0, least = UINT_MAX, most = 0, alike = 0;
  int least_signed = INT_MAX, most_signed = INT_MIN;
  for (unsigned other = 0; other < 32; ++other) {
    if ((members >> other & 1) == 0)
      continue;
    const unsigned bits = value_in(other);
    sum += bits, all &= bits | 5, any |= bits & 0xf0f, parity ^= bits;
    least = std::min(least, bits), most = std::max(most, bits);
    least_signed = std::min(least_signed, value_in(other)),
    most_signed = std::max(most_signed, value_in(other));
    alike |= other % 3 == lane % 3 ? 1U << other : 0;
  }
  const unsigned bits = value_in(lane);
  assert(gpu::warp_reduce_add(bits, mask) == sum);
  assert(gpu::warp_reduce_and(bits | 5, mask) == all);
  assert(gpu::warp_reduce_or(bits & 0xf0f, mask) == any);
  assert(gpu::warp_reduce_xor(bits, mask) == parity);
  assert(gpu::warp_reduce_min(bits, mask) == least);
  assert(gpu::warp_reduce_max(bits, mask) == most);
  assert(gpu::warp_reduce_min(value_in(lane), mask) == least_signed);
  assert(gpu::warp_reduce_max(value_in(lane), mask) == most_signed);

  assert(gpu::ballot(true, mask) == members);
  assert(gpu::warp_any(lane == 4, mask) == ((members & 16) != 0));
  assert(gpu::warp_all(lane != 4, mask) == ((members & 16) == 0));
  assert(gpu::match_any(static_cast<char>(lane % 3), mask) == alike);
  assert(gpu::match_any(double(lane % 3), mask) == alike);
  assert(gpu::match_all(7LL, mask));
  assert(gpu::match_all(lane, mask) == std::has_single_bit(members));
  gpu::atomic_add(finished, 1);
}

[[kernel]] void in_segments(unsigned width, int& finished) {
  const unsigned lane = gpu::lane_id();
  const unsigned first = lane / width * width;
  for (unsigned n = 0; n < 32; ++n) {
    assert(gpu::shuffle(lane, n, gpu::all_lanes, width) == first + n % width);
    assert(gpu::shuffle_up(lane, n, gpu::all_lanes, width) == (lane - first >= n ? lane - n : lane));
    assert(gpu::shuffle_down(lane, n, gpu::all_lanes, width) == (lane + n < first + width ? lane + n : lane));
    assert(gpu::shuffle_xor(lane, n, gpu::all_lanes, width) ==
           ((lane ^ n) < first + width ? lane ^ n : lane));
  }
  gpu::atomic_add(finished, 1);
}

/// One lane draws the tickets of all that run with it and use the same counter.
[[gnu::noinline]] unsigned draw_ticket(unsigned& next) {
  const unsigned active = gpu::active_mask();
  const unsigned together = gpu::match_any(&next, active);
  assert(gpu::on_gpu() || together == active);
  const int leader = std::countr_zero(together);
  const unsigned first =
      gpu::lane_id() == unsigned(leader) ? gpu::atomic_add(next, std::popcount(together)) : 0;
  return gpu::shuffle(first, leader, together) + std::popcount(together & gpu::lanes_below());
}

[[kernel]] void draw_tickets(std::vector<unsigned>& tickets, unsigned& even, unsigned& odd,
                             unsigned& at_start) {
  const unsigned thread = gpu::thread_idx().x;
  gpu::atomic_and(at_start, gpu::active_mask() | ~lanes_of(gpu::all_lanes));
  if (thread % 2 == 0)
    tickets[thread] = 2 * draw_ticket(even);
  else if (thread < threads)
    tickets[thread] = 2 * draw_ticket(odd) + 1;
}

[[kernel]] void draw_in_turns(std::vector<unsigned>& counters) {
  for (unsigned turn = 0; turn < counters.size(); ++turn)
    if (gpu::thread_idx().x % 5 == turn)
      draw_ticket(counters[turn]);
}

[[kernel]] void count(unsigned running, int& finished) {
  const unsigned thread = gpu::thread_idx().x;
  if (thread >= running)
    return;
  for (unsigned limit = 0; limit <= running; ++limit) {
    const unsigned below = gpu::sync_threads_count(thread < limit);
    const bool all = gpu::sync_threads_and(thread < limit);
    const bool any = gpu::sync_threads_or(thread < limit);
    assert(below == limit && all == (limit == running) && any == (limit != 0));
  }
  gpu::atomic_add(finished, 1);
}

template <class... Parameters, class... Arguments>
int finishing(void (*kernel)(Parameters...), unsigned block, Arguments... arguments) {
  int finished = 0;
  gpu::launch(kernel, gpu::config{1, block}, arguments..., finished);
  return finished;
}

int main() {
  for (const unsigned group : {gpu::all_lanes, 0xffffU, 0x80402a11U, 1U}) {
    CHECK_EQ(finishing(in_groups, threads, gpu::all_lanes, group), threads);
    CHECK_EQ(finishing(in_groups, threads, 0xf0f0f0f3U, group), 18 + 18 + 4);
  }
  for (unsigned width = 1; width <= 32; width *= 2)
    CHECK_EQ(finishing(in_segments, 64, width), 64);
  for (const unsigned running : {threads, 64U, 33U})
    CHECK_EQ(finishing(count, threads, running), running);

  std::vector<unsigned> tickets(threads);
  unsigned even = 0, odd = 0, at_start = gpu::all_lanes;
  gpu::launch(draw_tickets, gpu::config{1, threads}, tickets, even, odd, at_start);
  CHECK_EQ(at_start, gpu::all_lanes);
  std::ranges::sort(tickets);
  for (unsigned i = 0; i < threads; ++i)
    CHECK_EQ(tickets[i], i);

  std::vector<unsigned> counters(5);
  gpu::launch(draw_in_turns, gpu::config{1, threads}, counters);
  CHECK(counters == std::vector<unsigned>(5, threads / 5));
}
