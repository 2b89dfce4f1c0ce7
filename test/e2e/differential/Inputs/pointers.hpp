// What the programs of generate_pointers.py share.
//
// A program is one function that runs twice: once with its objects on the host and its kernels as plain loops, and
// once with launches. Its data lies in *pools* of cells. Its *holders* are objects of random types, whose *leaves*
// each point to a *window*: as many cells as there may be threads. Thread `t` touches only cell `t` of a window, so
// threads never race, however the windows alias.
#pragma once

#include <kernelc/buffer.hpp>
#include <kernelc/intrinsics.hpp>
#include <kernelc/launch.hpp>
#include <kernelc/resident.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

namespace gpu = kernelc;

using cell = unsigned;
inline constexpr unsigned window = 4;
inline constexpr unsigned pool_cells = 3 * window;

/// One run of a program.
struct trial {
  bool launches = false;
  cell next_value = 1;
  std::vector<long> outcome{};
};

// Where an object lies. `host()` is the argument for a loop, and `device()` the one for a launch.

template <class T>
struct in_host {
  in_host(trial&, T made) : value(std::move(made)) {}
  T& host() { return value; }
  T& device() { return value; }
  T* address() { return &value; }
  const T& result() { return value; }

  T value;
};

template <class T>
struct in_buffer {
  in_buffer(trial& run, T made) : value(made) {
    if (run.launches)
      stored = gpu::buffer<T>(std::span(&value, 1));
  }
  T* host() { return &value; }
  T* device() { return stored.data(); }
  T* address() { return stored.empty() ? &value : stored.data(); }
  T result() { return stored.empty() ? value : stored.to_vector()[0]; }

  T value;
  gpu::buffer<T> stored;
};

template <class T>
struct in_resident {
  in_resident(trial& run, T made) : value(std::move(made)) {
    if (run.launches)
      stored.emplace(value);
  }
  T& host() { return value; }
  gpu::resident<T>& device() { return *stored; }
  T* address() { return stored ? &**stored : &value; }
  T result() { return stored ? stored->get() : value; }

  T value;
  std::optional<gpu::resident<T>> stored;
};

// The two types of pool.

struct fixed_pool {
  explicit fixed_pool(trial& run) {
    for (cell& fresh : cells)
      fresh = run.next_value++ * 2654435761U;
  }
  fixed_pool() = default;

  std::array<cell, pool_cells> cells{};
};

struct growing_pool {
  explicit growing_pool(trial& run) {
    const fixed_pool fresh(run);
    cells.assign(fresh.cells.begin(), fresh.cells.end());
  }

  std::vector<cell> cells;
  std::vector<cell> log; ///< Kernels append to it.
};

[[kernel]] inline void find_cells(growing_pool& pool, cell*& first) { first = pool.cells.data(); }

template <class Placed>
cell* cells_of(Placed& pool) {
  return pool.address()->cells.data();
}

inline cell* cells_of(in_resident<growing_pool>& pool) {
  if (!pool.stored)
    return pool.value.cells.data();
  cell* first = nullptr;
  gpu::launch(find_cells, {.grid = 1, .block = 1}, *pool.stored, first);
  return first;
}

inline void record(trial& run, const fixed_pool& pool) {
  run.outcome.insert(run.outcome.end(), pool.cells.begin(), pool.cells.end());
}

inline void record(trial& run, const growing_pool& pool) {
  run.outcome.insert(run.outcome.end(), pool.cells.begin(), pool.cells.end());
  run.outcome.insert(run.outcome.end(), pool.log.begin(), pool.log.end());
}

/// Pools on the host that raw pointers lead to, and that must travel for that. No kernel touches this argument.
using brought_pools = std::vector<std::span<cell>>;

// Leaves. Each is made from a window's address, and `get` returns that.

template <class Cell>
struct pointer_leaf {
  static pointer_leaf to(Cell* first) { return {first}; }
  Cell* get() const { return first; }
  Cell* first;
};

template <class Cell>
struct span_leaf {
  static span_leaf to(Cell* first) { return {{first, window}}; }
  Cell* get() const { return cells.data(); }
  std::span<Cell> cells;
};

struct end_leaf {
  static end_leaf to(cell* first) { return {first, first + window}; }
  cell* get() const { return end - window; }
  cell* begin;
  cell* end;
};

struct [[gnu::packed]] packed_leaf {
  static packed_leaf to(cell* first) { return {1, first}; }
  cell* get() const { return first; }
  char tag;
  cell* first;
};

// No table shows that the next two hold pointers, so they point only to device memory.

struct integer_leaf {
  static integer_leaf to(cell* first) { return {std::bit_cast<std::uintptr_t>(first)}; }
  cell* get() const { return std::bit_cast<cell*>(address); }
  std::uintptr_t address;
};

struct bytes_leaf {
  static bytes_leaf to(cell* first) { return {std::bit_cast<std::array<std::byte, sizeof first>>(first)}; }
  cell* get() const { return std::bit_cast<cell*>(bytes); }
  std::array<std::byte, sizeof(cell*)> bytes;
};

// What holders are built from, besides the standard library.

template <class T>
struct padded {
  short before;
  T value;
};

template <class First, class Second>
struct both {
  First first;
  Second second;
};

struct base {
  virtual ~base() = default;
};

template <class T>
struct derived : base {
  explicit derived(T made) : value(std::move(made)) {}
  T value;
};

template <class T>
std::unique_ptr<base> behind_base(T value) {
  return std::unique_ptr<base>(new derived<T>(std::move(value)));
}

template <class T>
std::vector<T> vector_of(T first, T second) {
  std::vector<T> made;
  made.push_back(std::move(first));
  made.push_back(std::move(second));
  return made;
}

/// A thread of a kernel, or a turn of the loop that stands for one.
template <bool InKernel>
struct thread {
  unsigned t;
  unsigned count;
  unsigned zero;           ///< The compiler cannot know it.
  std::uintptr_t* scratch; ///< A word for each thread.

  unsigned partner() const { return count == 1 ? 0 : t ^ 1; }
  void wait_for_all() const {
    if constexpr (InKernel)
      gpu::sync_threads();
  }
};

// Ways to move a value. Each returns what it was given. All threads give the same, so they can exchange it.

template <class V>
using bytes_of = std::array<std::byte, sizeof(V)>;

/// Copies an object a `Piece` at a time, and what is left over by bytes.
template <class Piece, class V>
void copy_in_pieces(V& to, const V& from, unsigned zero) {
  struct [[gnu::packed, gnu::may_alias, gnu::aligned(std::min(alignof(V), alignof(Piece)))]] piece {
    Piece value;
  };
  constexpr std::size_t whole = sizeof(V) / sizeof(Piece);
#pragma nounroll
  for (std::size_t i = 0; i < whole + zero; ++i)
    reinterpret_cast<volatile piece*>(&to)[i].value = reinterpret_cast<const piece*>(&from)[i].value;
  for (std::size_t i = whole * sizeof(Piece); i < sizeof(V); ++i)
    reinterpret_cast<std::byte*>(&to)[i] = reinterpret_cast<const std::byte*>(&from)[i];
}

template <class Piece, class V, bool K>
V through_pieces(const V& value, thread<K> self) {
  V copy{};
  copy_in_pieces<Piece>(copy, value, self.zero);
  return copy;
}

template <class V, bool K>
V through_memcpy(const V& value, thread<K> self) {
  V copy{};
  __builtin_memcpy(&copy, &value, sizeof value - self.zero);
  return copy;
}

template <class V, bool K>
V through_local(const V& value, thread<K> self) {
  V places[2]{};
  places[self.t % 2] = value;
  return places[(self.t + self.zero) % 2];
}

template <class V, bool K>
V through_shared(const V& value, thread<K> self) {
  if constexpr (K) {
    [[shared]] bytes_of<V> places[window];
    __builtin_memcpy(&places[self.partner()], &value, sizeof value);
    gpu::sync_threads();
    const auto received = std::bit_cast<V>(places[self.t]);
    gpu::sync_threads();
    return received;
  }
  return value;
}

template <class V, bool K>
V through_shuffle(const V& value, thread<K> self) {
  if constexpr (K)
    return gpu::shuffle(value, self.partner());
  return value;
}

template <class Piece, class V, bool K>
V through_union(const V& value, thread<K> self) {
  union overlay {
    V whole;
    Piece pieces[(sizeof(V) + sizeof(Piece) - 1) / sizeof(Piece)];
  };
  const overlay from{.whole = value};
  overlay to{.pieces = {}};
  for (std::size_t i = 0; i < std::size(to.pieces); ++i)
    to.pieces[i] = from.pieces[i + self.zero];
  return to.whole;
}

template <class V, bool K>
[[gnu::noinline]] V through_call(const V& value, thread<K>) {
  return value;
}

template <class V, bool K>
V through_heap(const V& value, thread<K>) {
  V* volatile block = new V(value);
  const V copy = *block;
  delete block;
  return copy;
}

// Ways to move a pointer alone.

template <class Cell, bool K>
Cell* through_integer(Cell* pointer, thread<K> self) {
  const std::uintptr_t key = 0x5a5a;
  return std::bit_cast<Cell*>((std::bit_cast<std::uintptr_t>(pointer) ^ key) * (1 + self.zero) ^ key);
}

template <class Cell, bool K>
Cell* through_halves(Cell* pointer, thread<K> self) {
  const auto address = std::bit_cast<std::uintptr_t>(pointer);
  const volatile auto low = static_cast<std::uint32_t>(address);
  const auto high = static_cast<std::uint32_t>(address >> 32) + self.zero;
  return std::bit_cast<Cell*>(std::uintptr_t{high} << 32 | low);
}

/// By value, not by bits: each half is exact in a double.
template <class Cell, bool K>
Cell* through_doubles(Cell* pointer, thread<K> self) {
  const auto address = std::bit_cast<std::uintptr_t>(pointer);
  const double low = static_cast<double>(address & 0xffffffff) + self.zero;
  const double high = static_cast<double>(address >> 32) + self.zero;
  return std::bit_cast<Cell*>(static_cast<std::uintptr_t>(high) << 32 | static_cast<std::uintptr_t>(low));
}

/// The result depends on the pointer only through branches.
template <class Cell, bool K>
Cell* through_branches(Cell* pointer, thread<K>) {
  volatile std::uintptr_t copy = 0;
  for (std::uintptr_t bit = 1; bit != 0; bit <<= 1)
    if ((std::bit_cast<std::uintptr_t>(pointer) & bit) != 0)
      copy = copy | bit;
  return std::bit_cast<Cell*>(std::uintptr_t{copy});
}

template <class Cell, bool K>
Cell* through_scratch(Cell* pointer, thread<K> self) {
  self.scratch[self.t] = std::bit_cast<std::uintptr_t>(pointer);
  return std::bit_cast<Cell*>(self.scratch[self.t + self.zero]);
}

/// As an offset pointer does: keeps only the distance from another address.
template <class Cell, bool K>
Cell* through_distance(Cell* pointer, const cell* other, thread<K>) {
  const auto origin = std::bit_cast<std::uintptr_t>(other);
  const volatile std::uintptr_t distance = std::bit_cast<std::uintptr_t>(pointer) - origin;
  return std::bit_cast<Cell*>(origin + distance);
}

struct program {
  int seed;
  void (*steps)(trial&);
};

inline bool agrees(const program& tried) {
  trial with_loops;
  trial with_launches{.launches = true};
  tried.steps(with_loops);
  try {
    tried.steps(with_launches);
  } catch (const gpu::error& thrown) {
    std::printf("program %d throws: %s\n", tried.seed, thrown.what());
    return false;
  }
  if (with_launches.outcome != with_loops.outcome)
    std::printf("program %d differs\n", tried.seed);
  return with_launches.outcome == with_loops.outcome;
}

/// `only_seed` may be null, for all.
inline int compare_all(std::span<const program> programs, const char* only_seed) {
  int count = 0;
  int differences = 0;
  for (const program& tried : programs) {
    if (only_seed != nullptr && tried.seed != std::strtol(only_seed, nullptr, 10))
      continue;
    ++count;
    differences += agrees(tried) ? 0 : 1;
  }
  std::printf("%d programs, %d differences\n", count, differences);
  return count != 0 && differences == 0 ? 0 : 1;
}
