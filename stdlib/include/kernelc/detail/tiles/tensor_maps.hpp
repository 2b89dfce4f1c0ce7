// The descriptions of matrices that the copy engine of sm_90a reads. A block builds its own, so any
// matrix_view will do, also one that the kernel made. The engine reads them only from global memory, so the
// block borrows a slot of a pool there.
#pragma once

#include <kernelc/detail/tiles/shared_tile.hpp>

namespace kernelc::detail::tiles {

struct alignas(128) tensor_map {
  unsigned words[warp_size];
};

/// Room for a block's maps in global memory. A null `maps` means that none was free.
struct map_slot {
  std::uint64_t maps;
  std::uint64_t lock;
};

/// One thread calls this. It never waits, so a slot that a failed block has kept costs speed and nothing
/// else.
template <std::size_t Maps>
[[gnu::always_inline]] inline map_slot borrow_map_slot() {
  constexpr unsigned processors = 256;
  constexpr unsigned slots_each = 4;
  constexpr std::size_t slot_bytes = Maps * sizeof(tensor_map);
  const auto [pool, locks, processor] = ptx<std::tuple<std::uint64_t, std::uint64_t, unsigned>>(
      "{ .global .align 128 .b8 kernelc_maps[%3]; .global .u32 kernelc_map_locks[%4];"
      "mov.u64 %0, kernelc_maps; mov.u64 %1, kernelc_map_locks; mov.u32 %2, %%smid; }",
      immediate(processors * slots_each * slot_bytes), immediate(processors * slots_each));
  KERNELC_DETAIL_NO_UNROLL
  for (unsigned i = 0; i < slots_each; ++i) {
    const std::size_t slot = processor % processors * slots_each + i;
    const std::uint64_t lock = locks + slot * sizeof(unsigned);
    if (ptx<unsigned>("atom.acquire.gpu.global.exch.b32 %0, [%1], 1;", lock) == 0)
      return {pool + slot * slot_bytes, lock};
  }
  return {};
}

/// All copies through its maps must have ended. They only read the slot, so there is nothing to publish.
[[gnu::always_inline]] inline void return_map_slot(map_slot slot) {
  ptx("st.relaxed.gpu.global.u32 [%0], 0;", slot.lock);
}

template <class T>
[[gnu::always_inline]] inline bool suits_tensor_map(const matrix_view<T>& view, int column) {
  constexpr std::size_t max_stride_bytes = std::size_t{1} << 40;
  return !view.empty() && is_aligned<chunk_bytes>(view, column) &&
         view.stride() < max_stride_bytes / sizeof(T) && is_global(view.data());
}

/// One thread fills a map of zeros in shared memory. A copy through it brings one panel of a tile.
template <int Rows, int Columns, class T>
[[gnu::always_inline]] inline void describe_matrix(tensor_map& map, const matrix_view<T>& view) {
  using layout = shared_layout<std::remove_const_t<T>, Rows, Columns>;
  constexpr int unsigned_type = sizeof(T) == 1 ? 0 : sizeof(T) == 2 ? 1 : sizeof(T) == 4 ? 2 : 4;
  constexpr int permutation = layout::panel_width == 32 ? 1 : layout::panel_width == 64 ? 2 : 3;
  ptx("tensormap.replace.tile.global_address.shared::cta.b1024.b64 [%0], %1;"
      "tensormap.replace.tile.rank.shared::cta.b1024.b32 [%0], 1;"
      "tensormap.replace.tile.global_dim.shared::cta.b1024.b32 [%0], 0, %2;"
      "tensormap.replace.tile.global_dim.shared::cta.b1024.b32 [%0], 1, %3;"
      "tensormap.replace.tile.global_stride.shared::cta.b1024.b64 [%0], 0, %4;"
      "tensormap.replace.tile.box_dim.shared::cta.b1024.b32 [%0], 0, %5;"
      "tensormap.replace.tile.box_dim.shared::cta.b1024.b32 [%0], 1, %6;"
      "tensormap.replace.tile.element_stride.shared::cta.b1024.b32 [%0], 0, 1;"
      "tensormap.replace.tile.element_stride.shared::cta.b1024.b32 [%0], 1, 1;"
      "tensormap.replace.tile.elemtype.shared::cta.b1024.b32 [%0], %7;"
      "tensormap.replace.tile.swizzle_mode.shared::cta.b1024.b32 [%0], %8;",
      shared_address(&map), view.data(), view.columns(), view.rows(), view.stride() * sizeof(T),
      immediate(layout::panel_columns), immediate(Rows), immediate(unsigned_type), immediate(permutation));
}

/// A whole warp copies maps to a slot, and makes the engine forget what that held before. A barrier passes
/// this on to the block.
template <std::size_t Count>
[[gnu::always_inline]] inline void publish_maps(std::uint64_t slot, const tensor_map (&maps)[Count]) {
  for (std::size_t i = 0; i < Count; ++i)
    ptx("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], "
        "128;",
        slot + i * sizeof(tensor_map), shared_address(&maps[i]));
  for (std::size_t i = 0; i < Count; ++i)
    ptx("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;", slot + i * sizeof(tensor_map));
  ptx("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;");
}

/// One thread starts to copy a tile. The bytes are counted on the `mbarrier` at `barrier` as they arrive.
template <class T, int Rows, int Columns>
[[gnu::always_inline]] inline void start_bulk_load(std::byte* storage, std::uint64_t map, int row, int column,
                                                   unsigned barrier) {
  using layout = shared_layout<T, Rows, Columns>;
  KERNELC_DETAIL_UNROLL
  for (unsigned panel = 0; panel < Columns / layout::panel_columns; ++panel)
    ptx("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], "
        "[%4];",
        shared_address(storage) + panel * layout::panel_bytes, map,
        advance(column, panel * layout::panel_columns), row, barrier);
}

} // namespace kernelc::detail::tiles
