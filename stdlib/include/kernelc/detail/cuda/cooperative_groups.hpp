// The common part of cooperative groups: the grid, the block, groups within a warp, and their reductions and
// scans.
#pragma once

#include <kernelc/detail/cuda/integers.hpp>
#include <kernelc/detail/cuda/threads.hpp>
#include <kernelc/intrinsics.hpp>

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace cooperative_groups {

/// Any group. Those below convert to it, and hide its functions by cheaper ones.
class thread_group {
public:
  [[nodiscard]] unsigned long long num_threads() const {
    if (extent_ == extent::lanes)
      return __popc(lanes_);
    return extent_ == extent::block ? threads_in_block() : blocks_in_grid() * threads_in_block();
  }
  [[nodiscard]] unsigned long long size() const { return num_threads(); }

  [[nodiscard]] unsigned long long thread_rank() const {
    if (extent_ == extent::lanes)
      return __popc(lanes_ & kernelc::lanes_below());
    return (extent_ == extent::block ? 0 : rank_of_block() * threads_in_block()) +
           kernelc::detail::thread_rank();
  }

  /// Always inlined, so that a kernel waits for its whole grid only if a `grid_group` gets here.
  [[gnu::always_inline]] void sync() const {
    if (extent_ == extent::lanes)
      kernelc::sync_warp(lanes_);
    else if (extent_ == extent::block)
      kernelc::sync_threads();
    else
      kernelc::sync_grid();
  }

protected:
  enum class extent : std::uint8_t { lanes, block, grid };

  explicit thread_group(extent kind, unsigned lanes = 0) : extent_(kind), lanes_(lanes) {}

  static unsigned threads_in_block() { return blockDim.x * blockDim.y * blockDim.z; }
  static unsigned long long blocks_in_grid() { return 1ULL * gridDim.x * gridDim.y * gridDim.z; }
  static unsigned long long rank_of_block() {
    return blockIdx.x + gridDim.x * (blockIdx.y + 1ULL * gridDim.y * blockIdx.z);
  }

  extent extent_;
  unsigned lanes_; ///< The members, if they are part of a warp.

  friend thread_group tiled_partition(const thread_group& parent, unsigned size);
};

class grid_group : public thread_group {
public:
  grid_group() : thread_group(extent::grid) {}

  static bool is_valid() { return true; }
  static void sync() { kernelc::sync_grid(); }
  static unsigned long long num_blocks() { return blocks_in_grid(); }
  static unsigned long long block_rank() { return rank_of_block(); }
  static unsigned long long num_threads() { return blocks_in_grid() * threads_in_block(); }
  static unsigned long long size() { return num_threads(); }
  static unsigned long long thread_rank() {
    return rank_of_block() * threads_in_block() + kernelc::detail::thread_rank();
  }
  static dim3 dim_blocks() { return gridDim; }
  static dim3 group_dim() { return gridDim; }
  static dim3 block_index() { return blockIdx; }
  static dim3 dim_threads() {
    return {gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z};
  }
  static dim3 thread_index() {
    return {blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
            blockIdx.z * blockDim.z + threadIdx.z};
  }
};

class thread_block : public thread_group {
public:
  thread_block() : thread_group(extent::block) {}

  [[gnu::always_inline]] static void sync() { kernelc::sync_threads(); }
  static unsigned num_threads() { return threads_in_block(); }
  static unsigned size() { return threads_in_block(); }
  static unsigned thread_rank() { return kernelc::detail::thread_rank(); }
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 dim_threads() { return blockDim; }
  static dim3 group_dim() { return blockDim; }
};

/// Any lanes of one warp. Ranks and masks count only the members.
class coalesced_group : public thread_group {
public:
  explicit coalesced_group(unsigned lanes, unsigned rank_in_parent = 0, unsigned groups_in_parent = 1)
      : thread_group(extent::lanes, lanes), rank_in_parent_(rank_in_parent),
        groups_in_parent_(groups_in_parent) {}

  void sync() const { kernelc::sync_warp(lanes_); }
  [[nodiscard]] unsigned num_threads() const { return __popc(lanes_); }
  [[nodiscard]] unsigned size() const { return num_threads(); }
  [[nodiscard]] unsigned thread_rank() const { return __popc(lanes_ & kernelc::lanes_below()); }
  [[nodiscard]] unsigned meta_group_rank() const { return rank_in_parent_; }
  [[nodiscard]] unsigned meta_group_size() const { return groups_in_parent_; }

  template <class T>
  T shfl(T value, unsigned rank) const {
    return kernelc::shuffle(value, lane_of(rank), lanes_);
  }
  template <class T>
  T shfl_up(T value, unsigned distance) const {
    return shfl(value, thread_rank() - (distance <= thread_rank() ? distance : 0));
  }
  template <class T>
  T shfl_down(T value, unsigned distance) const {
    return shfl(value, thread_rank() + (distance < size() - thread_rank() ? distance : 0));
  }

  [[nodiscard]] int any(int predicate) const { return kernelc::warp_any(predicate != 0, lanes_); }
  [[nodiscard]] int all(int predicate) const { return kernelc::warp_all(predicate != 0, lanes_); }
  [[nodiscard]] unsigned ballot(int predicate) const {
    return ranks_of(kernelc::ballot(predicate != 0, lanes_));
  }
  template <class T>
  unsigned match_any(T value) const {
    return ranks_of(kernelc::match_any(value, lanes_));
  }
  template <class T>
  unsigned match_all(T value, int& all_equal) const {
    all_equal = kernelc::match_all(value, lanes_);
    return all_equal != 0 ? ranks_of(lanes_) : 0;
  }

private:
  /// `__fns` is slow, and the usual cases need none.
  [[nodiscard]] unsigned lane_of(unsigned rank) const {
    if (rank == 0)
      return std::countr_zero(lanes_);
    return lanes_ == kernelc::all_lanes ? rank : __fns(lanes_, 0, static_cast<int>(rank) + 1);
  }

  [[nodiscard]] unsigned ranks_of(unsigned lanes) const {
    unsigned ranks = 0;
    for (unsigned rest = lanes & lanes_; rest != 0; rest &= rest - 1)
      ranks |= 1U << __popc(lanes_ & (rest - 1) & ~rest);
    return ranks;
  }

  template <class Label>
  friend coalesced_group labeled_partition(const coalesced_group& parent, Label label);
  friend coalesced_group binary_partition(const coalesced_group& parent, bool predicate);
  friend coalesced_group tiled_partition(const coalesced_group& parent, unsigned size);

  unsigned rank_in_parent_;
  unsigned groups_in_parent_;
};

template <unsigned Size, class Parent = void>
class thread_block_tile;

/// `Size` neighbouring lanes.
template <unsigned Size>
class thread_block_tile<Size, void> : public coalesced_group {
  static_assert(std::has_single_bit(Size) && Size <= 32,
                "kernelc: a thread_block_tile has 1, 2, 4, 8, 16 or 32 threads");

public:
  thread_block_tile(unsigned rank_in_parent, unsigned groups_in_parent)
      : coalesced_group(kernelc::all_lanes >> (32 - Size) << first_lane(), rank_in_parent, groups_in_parent) {
  }

  static constexpr unsigned num_threads() { return Size; }
  static constexpr unsigned size() { return Size; }
  static unsigned thread_rank() { return kernelc::detail::thread_rank() % Size; }

  template <class T>
  T shfl(T value, unsigned rank) const {
    return kernelc::shuffle(value, rank, lanes_, Size);
  }
  template <class T>
  T shfl_up(T value, unsigned distance) const {
    return kernelc::shuffle_up(value, distance, lanes_, Size);
  }
  template <class T>
  T shfl_down(T value, unsigned distance) const {
    return kernelc::shuffle_down(value, distance, lanes_, Size);
  }
  template <class T>
  T shfl_xor(T value, unsigned bits) const {
    return kernelc::shuffle_xor(value, bits, lanes_, Size);
  }

  [[nodiscard]] unsigned ballot(int predicate) const {
    return (kernelc::ballot(predicate != 0, lanes_) & lanes_) >> first_lane();
  }

private:
  static unsigned first_lane() { return kernelc::lane_id() / Size * Size; }
};

template <unsigned Size, class Parent>
class thread_block_tile : public thread_block_tile<Size> {
public:
  using thread_block_tile<Size>::thread_block_tile;
};

inline grid_group this_grid() { return {}; }
inline thread_block this_thread_block() { return {}; }
inline thread_block_tile<1> this_thread() { return {0, 1}; }
[[gnu::always_inline]] inline coalesced_group coalesced_threads() {
  return coalesced_group(kernelc::active_mask());
}

template <unsigned Size, class Parent>
thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
  static_assert(!std::is_same_v<Parent, coalesced_group> && !std::is_same_v<Parent, thread_group>,
                "kernelc: tiled_partition<Size> divides a thread_block or a thread_block_tile");
  return {static_cast<unsigned>(parent.thread_rank() / Size),
          static_cast<unsigned>((parent.size() + Size - 1) / Size)};
}

// In these two, `size` is a power of two, up to 32.

inline coalesced_group tiled_partition(const coalesced_group& parent, unsigned size) {
  if (!std::has_single_bit(size) || size > 32)
    __builtin_trap();
  if (parent.size() <= size)
    return parent;
  const unsigned tile = parent.thread_rank() / size;
  const unsigned from_first = parent.lanes_ & kernelc::all_lanes << parent.lane_of(tile * size);
  const unsigned end = __fns(from_first, 0, static_cast<int>(size) + 1);
  return coalesced_group(end < 32 ? from_first & ((1U << end) - 1) : from_first, tile,
                         (parent.size() + size - 1) / size);
}

inline thread_group tiled_partition(const thread_group& parent, unsigned size) {
  if (parent.extent_ == thread_group::extent::lanes)
    return tiled_partition(coalesced_group(parent.lanes_), size);
  if (!std::has_single_bit(size) || size > 32)
    __builtin_trap();
  // The block may end within the last tile.
  const unsigned first = kernelc::detail::thread_rank() / size * size;
  const unsigned count = ::min(size, thread_group::threads_in_block() - first);
  return coalesced_group(kernelc::all_lanes >> (32 - count) << first % 32);
}

/// The group whose `predicate` is false comes first.
inline coalesced_group binary_partition(const coalesced_group& parent, bool predicate) {
  const unsigned with_true = kernelc::ballot(predicate, parent.lanes_);
  const unsigned alike = predicate ? with_true : parent.lanes_ & ~with_true;
  return alike == parent.lanes_ ? coalesced_group(alike) : coalesced_group(alike, predicate ? 1 : 0, 2);
}

/// The groups stand in the order of their first lanes.
template <class Label>
coalesced_group labeled_partition(const coalesced_group& parent, Label label) {
  if constexpr (std::is_same_v<Label, bool>) {
    return binary_partition(parent, label);
  } else {
    const unsigned alike = kernelc::match_any(label, parent.lanes_);
    const unsigned firsts = kernelc::ballot((alike & kernelc::lanes_below()) == 0, parent.lanes_);
    return coalesced_group(alike, __popc(firsts & (alike - 1) & ~alike), __popc(firsts));
  }
}

template <class Group, class Function, class... Arguments>
void invoke_one(const Group& group, Function&& function, Arguments&&... arguments) {
  if (group.thread_rank() == 0)
    std::forward<Function>(function)(std::forward<Arguments>(arguments)...);
}

template <std::derived_from<coalesced_group> Group, class Function, class... Arguments>
auto invoke_one_broadcast(const Group& group, Function&& function, Arguments&&... arguments) {
  std::remove_cvref_t<std::invoke_result_t<Function, Arguments...>> result{};
  if (group.thread_rank() == 0)
    result = std::forward<Function>(function)(std::forward<Arguments>(arguments)...);
  return group.shfl(result, 0);
}

template <class Group>
[[gnu::always_inline]] inline void sync(const Group& group) {
  group.sync();
}
template <class Group>
auto thread_rank(const Group& group) {
  return group.thread_rank();
}
template <class Group>
auto group_size(const Group& group) {
  return group.size();
}

template <class T>
struct plus {
  T operator()(T a, T b) const { return a + b; }
};
/// Unlike `std::less`, it gives the smaller value.
template <class T>
struct less {
  T operator()(T a, T b) const { return b < a ? b : a; }
};
template <class T>
struct greater {
  T operator()(T a, T b) const { return a < b ? b : a; }
};
template <class T>
struct bit_and {
  T operator()(T a, T b) const { return a & b; }
};
template <class T>
struct bit_or {
  T operator()(T a, T b) const { return a | b; }
};
template <class T>
struct bit_xor {
  T operator()(T a, T b) const { return a ^ b; }
};

template <std::derived_from<coalesced_group> Group, class T, class Operation = plus<T>>
T inclusive_scan(const Group& group, T value, Operation operation = {}) {
  for (unsigned distance = 1; distance < group.size(); distance *= 2)
    if (const T before = group.shfl_up(value, distance); distance <= group.thread_rank())
      value = operation(value, before);
  return value;
}

/// The first thread gets `T{}`.
template <std::derived_from<coalesced_group> Group, class T, class Operation = plus<T>>
T exclusive_scan(const Group& group, T value, Operation operation = {}) {
  const T before = group.shfl_up(cooperative_groups::inclusive_scan(group, value, operation), 1);
  return group.thread_rank() == 0 ? T{} : before;
}

template <std::derived_from<coalesced_group> Group, class T, class Operation>
auto reduce(const Group& group, T operand, Operation operation) {
  auto value = static_cast<std::remove_cvref_t<decltype(operation(operand, operand))>>(operand);
  if constexpr (std::is_same_v<Group, coalesced_group>) {
    // A whole warp combines in a tile's order, so that floats round as under nvcc.
    if (group.size() == 32)
      return cooperative_groups::reduce(thread_block_tile<32>(0, 1), value, operation);
    return group.shfl(cooperative_groups::inclusive_scan(group, value, operation), group.size() - 1);
  } else {
    for (unsigned bits = group.size() / 2; bits > 0; bits /= 2)
      value = operation(value, group.shfl_xor(value, bits));
    return value;
  }
}

} // namespace cooperative_groups
