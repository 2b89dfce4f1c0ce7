// Which elements of a `tile` a thread holds. It is the layout in which the tensor cores keep their sums, on
// every device.
//
// The rows are dealt out to the warps in bands of 16. A band is a row of blocks of 16 by 8, and of each block
// lane 4g + t holds four elements, in this order:
//
//     (g, 2t)   (g, 2t + 1)   (g + 8, 2t)   (g + 8, 2t + 1)
//
// So four neighbouring lanes, a quad, hold a whole row. In a tile of one column, all four hold its element.
#pragma once

#include <kernelc/detail/tiles/checks.hpp>

namespace kernelc::detail::tiles {

inline constexpr int band_rows = 16;

template <int Rows, int Columns, int Threads>
struct register_layout {
  static_assert(Rows > 0 && Rows % band_rows == 0, "kernelc: a tile can have 16, 32, 48, ... rows");
  static_assert(Columns == 1 || (Columns > 0 && Columns % 8 == 0 && Columns <= 256),
                "kernelc: a tile can have 1 column, or 8, 16, 24, ... or 256");
  static_assert(Threads > 0 && Threads <= 1024 && Threads % warp_size == 0 && 2 * Rows % Threads == 0,
                "kernelc: a tile's threads must be 32, 64, 96, ... or 1024, and a divisor of twice its rows");
  static_assert(
      Rows * Columns <= 256 * Threads,
      "kernelc: a thread can hold at most 256 elements of a tile; use fewer rows or columns, or more "
      "threads");

  static constexpr int columns = Columns;
  static constexpr int warps = Threads / warp_size;
  static constexpr int bands = 2 * Rows / Threads; ///< Of each warp.
  static constexpr int in_band = Columns == 1 ? 2 : Columns / 2;

  template <class T>
  using storage = std::array<std::array<T, in_band>, bands>;

  /// The first row of one of this warp's bands.
  [[gnu::always_inline]] static unsigned first_row(int band) {
    return (band * warps + this_warp()) * band_rows;
  }

  /// 0 for an element in the upper eight rows of its band, and 1 for one in the lower.
  [[gnu::always_inline]] static constexpr int half_of(int index) {
    return Columns == 1 ? index : index / 2 % 2;
  }

  [[gnu::always_inline]] static unsigned row(int band, int index) {
    return first_row(band) + this_lane() / 4 + 8 * half_of(index);
  }

  [[gnu::always_inline]] static unsigned column(int index) {
    return Columns == 1 ? 0 : this_lane() % 4 * 2 + (index / 4 * 8 + index % 2);
  }

  /// Calls `visit(band, index)` for every `Step`th element of this thread.
  template <int Step = 1, class Visit>
  [[gnu::always_inline]] static void for_each(Visit visit) {
    KERNELC_DETAIL_UNROLL
    for (int i = 0; i < bands * in_band; i += Step)
      visit(i / in_band, i % in_band);
  }
};

} // namespace kernelc::detail::tiles
