// The two factors of a product, as its three implementations see them. A factor has an *outer* axis, which is
// the rows of the left one and the columns of the right one, and the *depth* that the product sums over.
#pragma once

#include <kernelc/detail/tiles/register_layout.hpp>
#include <kernelc/detail/tiles/shared_tile.hpp>
#include <kernelc/half.hpp>

#include <bit>

namespace kernelc::detail::tiles {

/// What the tensor cores take the elements for.
enum class arithmetic { f32, tf32, f16, bf16, s8 };

/// One tensor-core instruction sums over this many bytes of depth.
inline constexpr int step_bytes = 32;

/// A warp's share of 16 outer positions by one step of depth. Word `i` has outer positions from `8 * (i % 2)`
/// on, in half `i / 2` of the step. Lane 4g + t holds bytes 4t to 4t + 3 of position g there.
using fragment = std::array<unsigned, 4>;

/// A factor in shared memory. It `IsAlongDepth` if each stored row is one outer position.
template <class T, int Rows, int Columns, bool IsAlongDepth>
struct shared_factor {
  using value_type = T;
  using layout = shared_layout<T, Rows, Columns>;
  static constexpr bool is_shared = true;
  static constexpr bool is_along_depth = IsAlongDepth;
  static constexpr int outer = IsAlongDepth ? Rows : Columns;
  static constexpr int depth = IsAlongDepth ? Columns : Rows;

  const std::byte* storage;

  [[gnu::always_inline]] static unsigned offset(unsigned position, unsigned k) {
    return IsAlongDepth ? layout::offset(position, k) : layout::offset(k, position);
  }

  /// `Count` elements that are neighbours in a stored row.
  template <int Count>
  [[gnu::always_inline]] std::array<T, Count> load(unsigned position, unsigned k) const {
    return load_together<T, Count>(storage + offset(position, k));
  }
};

/// A left factor in registers.
template <class T, int Rows, int Columns, int Threads>
struct register_factor {
  using value_type = T;
  using layout = register_layout<Rows, Columns, Threads>;
  static constexpr bool is_shared = false;
  static constexpr int outer = Rows;
  static constexpr int depth = Columns;

  const typename layout::template storage<T>* values;

  /// For elements of 16 bits, two blocks of a tile are a fragment as they stand.
  [[gnu::always_inline]] fragment fragment_at(int band, int step) const {
    fragment words;
    KERNELC_DETAIL_UNROLL
    for (int i = 0; i < 4; ++i)
      words[i] = std::bit_cast<unsigned>(
          std::array{(*values)[band][8 * step + 2 * i], (*values)[band][8 * step + 2 * i + 1]});
    return words;
  }
};

template <class Factor>
inline constexpr int steps_of = Factor::depth * sizeof(typename Factor::value_type) / step_bytes;

} // namespace kernelc::detail::tiles
