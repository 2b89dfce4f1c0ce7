// The series of tiles that `for_each_tile` takes from one matrix.
#pragma once

#include <kernelc/detail/tiles/tensor_maps.hpp>

namespace kernelc {
namespace detail::tiles {

template <class Matrix, int Rows, int Columns, bool IsAcross>
struct walk {
  using value_type = element_of<Matrix>;
  using tile_type = shared_tile<value_type, Rows, Columns>;
  static constexpr bool is_in_memory = view_of<Matrix, value_type>;
  static constexpr int step_length = IsAcross ? Columns : Rows;

  Matrix source;
  int fixed; ///< The coordinate that all its tiles start at.

  [[gnu::always_inline]] int length() const {
    return static_cast<int>(IsAcross ? source.columns() : source.rows());
  }
  [[gnu::always_inline]] int steps() const { return (length() + step_length - 1) / step_length; }
  [[gnu::always_inline]] int row(int step) const { return IsAcross ? fixed : step * Rows; }
  [[gnu::always_inline]] int column(int step) const { return IsAcross ? step * Columns : fixed; }

  [[gnu::always_inline]] void start_load(std::byte* storage, int step) const {
    tiles::start_load<value_type, Rows, Columns>(storage, source, row(step), column(step));
  }

  [[gnu::always_inline]] bool suits_bulk_loads() const { return suits_tensor_map(source, column(0)); }
  [[gnu::always_inline]] void describe(tensor_map& map) const { describe_matrix<Rows, Columns>(map, source); }
  [[gnu::always_inline]] void start_bulk_load(std::byte* storage, int step, std::uint64_t map,
                                              unsigned barrier) const {
    tiles::start_bulk_load<value_type, Rows, Columns>(storage, map, row(step), column(step), barrier);
  }
};

/// The walks of one loop. A *stage* of shared memory holds one tile of each.
template <class... Walks>
struct walks {
  static constexpr std::size_t alignment = 1024;
  static constexpr std::array<unsigned, sizeof...(Walks) + 1> offsets = [] {
    std::array<unsigned, sizeof...(Walks) + 1> starts = {};
    std::size_t next = 0;
    ((++next, starts[next] = starts[next - 1] +
                             (sizeof(typename Walks::tile_type) + alignment - 1) / alignment * alignment),
     ...);
    return starts;
  }();
  static constexpr std::size_t count = sizeof...(Walks);
  static constexpr unsigned stage_bytes = offsets.back();
  static constexpr unsigned loaded_bytes = (sizeof(typename Walks::tile_type) + ...);
  static constexpr bool are_in_memory = (Walks::is_in_memory && ...);

  std::tuple<const Walks&...> each;

  /// Calls `visit(walk, its position, the offset of its tile in a stage)` for each.
  template <class Visit>
  [[gnu::always_inline]] void for_each(Visit visit) const {
    [&]<std::size_t... Position>(std::index_sequence<Position...>) __attribute__((always_inline)) {
      (visit(std::get<Position>(each), Position, std::integral_constant<unsigned, offsets[Position]>::value),
       ...);
    }(std::index_sequence_for<Walks...>());
  }

  [[gnu::always_inline]] int steps() const {
    for_each([&](const auto& one, std::size_t, unsigned) __attribute__((always_inline)) {
      for_each([&](const auto& other, std::size_t, unsigned) __attribute__((always_inline)) {
        if (one.step_length == other.step_length ? one.length() != other.length()
                                                 : one.steps() != other.steps())
          reject_block("the matrices of for_each_tile differ in their length along the walk");
      });
    });
    return std::get<0>(each).steps();
  }

  /// Gives the tiles of a stage to the loop's body, and the first walk's position if it takes that.
  template <class Body>
  [[gnu::always_inline]] void call(Body& body, const std::byte* stage, int step) const {
    [&]<std::size_t... Position>(std::index_sequence<Position...>) __attribute__((always_inline)) {
      const auto with = [&](auto... position) __attribute__((always_inline)) {
        body(*reinterpret_cast<const typename Walks::tile_type*>(
                 stage + std::integral_constant<unsigned, offsets[Position]>::value)...,
             position...);
      };
      if constexpr (std::is_invocable_v<Body&, const typename Walks::tile_type&...>)
        with();
      else
        with(step * std::get<0>(each).step_length);
    }(std::index_sequence_for<Walks...>());
  }
};

} // namespace detail::tiles

/// For `for_each_tile`: the tiles of `source` that start at `row`, from left to right.
template <int Rows, int Columns, detail::tiles::matrix Matrix>
[[gnu::always_inline]] inline detail::tiles::walk<Matrix, Rows, Columns, true> across(Matrix source,
                                                                                      int row) {
  return {source, row};
}

/// For `for_each_tile`: the tiles of `source` that start at `column`, from top to bottom.
template <int Rows, int Columns, detail::tiles::matrix Matrix>
[[gnu::always_inline]] inline detail::tiles::walk<Matrix, Rows, Columns, false> down(Matrix source,
                                                                                     int column) {
  return {source, column};
}

} // namespace kernelc
