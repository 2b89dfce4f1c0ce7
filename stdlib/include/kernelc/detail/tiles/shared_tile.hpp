// Tiles in shared memory, in the one layout that the copy engine writes and both kinds of tensor core read.
//
// The columns are cut into panels that are 128, 64 or 32 bytes wide, and each panel holds its rows one after
// another. Within a row, the chunks of 16 bytes are permuted by the row's number, so that the same chunk of
// eight consecutive rows lies in eight different groups of banks.
#pragma once

#include <kernelc/detail/tiles/matrix.hpp>

#include <algorithm>
#include <numeric>

namespace kernelc {
namespace detail::tiles {

inline constexpr unsigned chunk_bytes = 16;

template <class T, int Rows, int Columns>
struct shared_layout {
  static_assert(check_element<T>());
  static_assert(
      Columns > 0 && Columns * sizeof(T) % 32 == 0,
      "kernelc: a row of a tile in shared memory must fill a multiple of 32 bytes: 8 columns of float, "
      "16 of half or bfloat16, or 32 of std::int8_t");

  static constexpr unsigned row_bytes = Columns * sizeof(T);
  static constexpr unsigned panel_width = row_bytes % 128 == 0 ? 128 : row_bytes % 64 == 0 ? 64 : 32;
  static constexpr unsigned panel_columns = panel_width / sizeof(T);
  static constexpr unsigned panel_bytes = Rows * panel_width;
  static constexpr unsigned bytes = Rows * row_bytes;
  /// The permutation repeats after this many bytes, and the hardware derives it from the address.
  static constexpr unsigned alignment = 8 * panel_width;

  /// Where an element would be without the permutation.
  [[gnu::always_inline]] static constexpr unsigned plain_offset(unsigned row, unsigned column) {
    return column / panel_columns * panel_bytes + row * panel_width + column % panel_columns * sizeof(T);
  }

  [[gnu::always_inline]] static constexpr unsigned offset(unsigned row, unsigned column) {
    const unsigned permutation = row % 8 * panel_width / 128 * chunk_bytes;
    return column / panel_columns * panel_bytes + row * panel_width +
           (static_cast<unsigned>(column % panel_columns * sizeof(T)) ^ permutation);
  }
};

/// What `shared_tile::transposed` returns.
template <class Tile>
struct transposed_tile {
  const Tile* stored;

  static constexpr int rows() { return Tile::columns(); }
  static constexpr int columns() { return Tile::rows(); }
  [[gnu::always_inline]] auto operator()(int row, int column) const { return (*stored)(column, row); }
};

/// Reaches the storage of both kinds of tile.
struct access {
  template <class Tile>
  [[gnu::always_inline]] static auto& storage(Tile& tile) {
    return tile.storage_;
  }
};

/// Calls `put(place, fetch(row, column))` for this thread's share of the tile's chunks, and fetches `Batch`
/// of them before it puts the first. A thread goes down the same columns, so what depends only on those is
/// computed once.
template <class T, int Rows, int Columns, unsigned Batch, class Fetch, class Put>
[[gnu::always_inline]] inline void for_each_chunk(std::byte* storage, Fetch fetch, Put put) {
  using layout = shared_layout<T, Rows, Columns>;
  constexpr unsigned in_chunk = chunk_bytes / sizeof(T);
  constexpr unsigned abreast = std::gcd(Columns / in_chunk, warp_size);
  const unsigned rows_at_once = block_dim().x / abreast;
  const bool is_even = Rows % (Batch * rows_at_once) == 0; // A constant in a kernel that has a `tile`.
  KERNELC_DETAIL_NO_UNROLL
  for (unsigned left = 0; left < Columns; left += abreast * in_chunk) {
    const unsigned column = left + this_thread() % abreast * in_chunk;
    KERNELC_DETAIL_NO_UNROLL
    for (unsigned top = 0; top < Rows; top += Batch * rows_at_once) {
      std::array<decltype(fetch(0U, 0U)), Batch> fetched;
      KERNELC_DETAIL_UNROLL
      for (unsigned i = 0; i < Batch; ++i)
        if (const unsigned row = top + i * rows_at_once + this_thread() / abreast; is_even || row < Rows)
          fetched[i] = fetch(row, column);
      KERNELC_DETAIL_UNROLL
      for (unsigned i = 0; i < Batch; ++i)
        if (const unsigned row = top + i * rows_at_once + this_thread() / abreast; is_even || row < Rows)
          put(storage + layout::offset(row, column), fetched[i]);
    }
  }
}

/// For a matrix in global memory whose chunks are aligned.
template <class T, int Rows, int Columns, class View>
[[gnu::always_inline]] inline void start_copies(std::byte* storage, const View& source, int row, int column) {
  if (contains_tile<Rows, Columns>(source, row, column)) {
    const T* const corner = &source(row, column);
    return for_each_chunk<T, Rows, Columns, 4>(
        storage,
        [&](unsigned down, unsigned across)
            __attribute__((always_inline)) { return corner + (down * source.stride() + across); },
        [](std::byte* place, const T* chunk) __attribute__((always_inline)) {
          ptx("cp.async.cg.shared.global [%0], [%1], 16;", shared_address(place), chunk);
        });
  }
  using part = std::span<const T>;
  for_each_chunk<T, Rows, Columns, 1>(
      storage,
      [&](unsigned down, unsigned across) __attribute__((always_inline)) {
        constexpr int in_chunk = chunk_bytes / sizeof(T);
        const int r = advance(row, down);
        const int c = advance(column, across);
        return contains(source, r, c) ? part(&source(r, c), std::min(source.columns() - c, in_chunk))
                                      : part(source.data(), 0);
      },
      [](std::byte* place, part inside) __attribute__((always_inline)) {
        ptx("cp.async.cg.shared.global [%0], [%1], 16, %2;", shared_address(place), inside.data(),
            static_cast<unsigned>(inside.size_bytes()));
      });
}

/// Fills a tile with `element(down, across)`, by way of the threads' registers.
template <class T, int Rows, int Columns, unsigned Batch, class Element>
[[gnu::always_inline]] inline void gather(std::byte* storage, Element element) {
  using chunk = std::array<T, chunk_bytes / sizeof(T)>;
  for_each_chunk<T, Rows, Columns, Batch>(
      storage,
      [&](unsigned down, unsigned across) __attribute__((always_inline)) {
        chunk values;
        KERNELC_DETAIL_UNROLL
        for (unsigned i = 0; i < values.size(); ++i)
          values[i] = element(down, across + i);
        return values;
      },
      [](std::byte* place, const chunk& values)
          __attribute__((always_inline)) { store_together(place, values); });
}

/// Starts to fill a tile from (`row`, `column`) of a matrix, with zeros for what lies outside it.
template <class T, int Rows, int Columns, class Matrix>
[[gnu::always_inline]] inline void start_load(std::byte* storage, const Matrix& source, int row, int column) {
  if constexpr (view_of<Matrix, T>) {
    if (has_warp_products() && !source.empty() && is_aligned<chunk_bytes>(source, column) &&
        is_global(source.data()))
      return start_copies<T, Rows, Columns>(storage, source, row, column);
  }
  // With no test around each element, a chunk's elements share what depends only on their row. A thread has
  // 16 of them under way at once.
  if (contains_tile<Rows, Columns>(source, row, column))
    gather<T, Rows, Columns, sizeof(T)>(
        storage, [&](unsigned down, unsigned across) __attribute__((always_inline)) {
          return static_cast<T>(source(row + static_cast<int>(down), column + static_cast<int>(across)));
        });
  else
    gather<T, Rows, Columns, 1>(storage, [&](unsigned down, unsigned across) __attribute__((always_inline)) {
      return element_or(source, advance(row, down), advance(column, across), T{});
    });
}

/// Makes one group of the loads that this thread has started since the last call.
[[gnu::always_inline]] inline void close_load_group() {
  if (has_warp_products())
    ptx("cp.async.commit_group;");
}

/// Waits for this thread's groups of loads, but for the latest `Pending`.
template <int Pending>
[[gnu::always_inline]] inline void wait_for_load_groups() {
  if (has_warp_products())
    ptx("cp.async.wait_group %0;", immediate(Pending));
}

} // namespace detail::tiles

/// A tile in shared memory, to be declared `[[shared]]`. It is what products read.
template <class T, int Rows, int Columns>
class shared_tile {
  static_assert(Rows > 0 && Rows % 8 == 0 && Rows <= 256,
                "kernelc: a tile in shared memory can have 8, 16, 24, ... or 256 rows");
  using layout = detail::tiles::shared_layout<T, Rows, Columns>;

public:
  using value_type = T;

  shared_tile() = default;
  shared_tile(const shared_tile&) = delete;
  shared_tile& operator=(const shared_tile&) = delete;

  static constexpr int rows() { return Rows; }
  static constexpr int columns() { return Columns; }

  [[gnu::always_inline]] T operator()(int row, int column) const {
    return detail::tiles::load_together<T, 1>(storage_ + layout::offset(row, column))[0];
  }

  /// The same elements with rows and columns exchanged. Nothing is copied.
  [[nodiscard, gnu::always_inline]] detail::tiles::transposed_tile<shared_tile> transposed() const {
    return {this};
  }

  /// Takes the elements of `source` from (`row`, `column`) on, and zeros outside it. It has a barrier before
  /// and after.
  template <detail::tiles::matrix Matrix>
  [[gnu::always_inline]] void load(const Matrix& source, int row, int column) {
    detail::tiles::require_whole_warps();
    sync_threads();
    detail::tiles::start_load<T, Rows, Columns>(storage_, source, row, column);
    detail::tiles::close_load_group();
    detail::tiles::wait_for_load_groups<0>();
    detail::tiles::publish_shared_memory();
  }

private:
  friend detail::tiles::access;

  alignas(layout::alignment) std::byte storage_[layout::bytes];
};

} // namespace kernelc
