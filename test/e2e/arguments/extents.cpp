// A kernel reaches through a pointer only what has travelled, or the launch says why it cannot.
// NOT TRACKED: with tracked memory, a pointer into the heap brings its whole block.
// RUN: %kernelc %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/kernelc.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <numeric>
#include <span>
#include <vector>

namespace gpu = kernelc;

namespace {

const gpu::config one_thread{.grid = 1, .block = 1};

// While `packs` is set, `new` puts each block right after the last, as jemalloc, tcmalloc and mimalloc do.
alignas(16) std::array<std::byte, 1024> arena;
std::size_t arena_used = 0;
thread_local bool packs = false;

struct neighbours {
  neighbours() {
    packs = true;
    travels.resize(2);
    stays = std::make_unique<std::array<long, 2>>(std::array<long, 2>{7, 7});
    packs = false;
    CHECK(travels.data() + 2 == stays->data());
  }

  std::vector<long> travels;
  std::unique_ptr<std::array<long, 2>> stays;
};

struct with_pointer {
  std::vector<long> values;
  const long* pointer;
};

[[kernel]] void copy_first(std::vector<long>& to, const long* from) { to[0] = *from; }
[[kernel]] void copy_unless_same(std::vector<long>& to, const long* from) {
  if (from != to.data())
    to[0] = *from;
}
[[kernel]] void copy_member(with_pointer& both) { both.values[0] = both.pointer[gpu::global_id()]; }
[[kernel]] void copy_listed(std::vector<long>& to, const std::vector<const long*>& from) {
  to[0] = *from[gpu::global_id()];
}
[[kernel]] void copy_last(std::vector<long>& to, const long* end) { to[0] = end[-1]; }
[[kernel]] void add_range(std::vector<long>& to, const long* begin, const long* end) {
  to[0] = std::accumulate(begin, end, 1L);
}

void a_stray_pointer_is_not_an_end() {
  neighbours heap;
  const long* stray = heap.stays->data();
  const char* problem = "points to host memory just past an array";
  CHECK_THROWS(gpu::marshal_error, problem, gpu::launch(copy_first, one_thread, heap.travels, stray));
  CHECK_THROWS(gpu::marshal_error, problem, gpu::launch(copy_unless_same, one_thread, heap.travels, stray));
  CHECK_THROWS(gpu::marshal_error, "from[0] points to host memory just past",
               gpu::launch(copy_listed, one_thread, heap.travels, {stray}));
  with_pointer both{std::move(heap.travels), stray};
  CHECK_THROWS(gpu::marshal_error, "both.pointer points to host memory just past",
               gpu::launch(copy_member, one_thread, both));
}

void an_end_is_not_a_stray_pointer() {
  neighbours heap;
  std::vector<long>& values = heap.travels;
  values = {3, 4};
  const long* end = values.data() + 2;
  gpu::launch(add_range, one_thread, values, values.data(), end);
  CHECK_EQ(values[0], 8);
  gpu::launch(add_range, one_thread, values, end, end);
  CHECK_EQ(values[0], 1);
  gpu::launch(copy_last, one_thread, values, end);
  CHECK_EQ(values[0], 4);
}

struct record {
  int key;
  std::array<int, 4> cells;
};

[[kernel]] void index_pointer(const int&, const int* values, int& result) {
  result = values[gpu::global_id() + 9];
}
[[kernel]] void step_pointer(const int&, const int* values, int& result) { result = values[1]; }
[[kernel]] void copy_values(const int&, const int* values, std::span<int> copy) {
  std::copy_n(values, copy.size(), copy.data());
}
[[kernel]] void index_records(const record&, const record* all, int& result) {
  result = all[gpu::global_id() + 1].key;
}
[[kernel]] void index_within(const record& whole, const record* same, const int* cells, int& result) {
  const std::size_t i = gpu::global_id();
  result = whole.cells[i + 1] + same->cells[i + 2] + cells[i + 3];
}

void one_element_does_not_pass_for_its_array() {
  const std::vector<int> values(64, 5);
  const std::vector<record> records(2, {1, {10, 20, 30, 40}});
  int result = 0;
  gpu::launch(index_within, one_thread, records[0], records.data(), records[0].cells.data(), result);
  CHECK_EQ(result, 90);
  if (is_tracked()) { // The heap knows the array.
    gpu::launch(index_pointer, one_thread, values[0], values.data(), result);
    return CHECK_EQ(result, 5);
  }
  const char* problem = "is used as an array, but only the one object";
  CHECK_THROWS(gpu::marshal_error, problem,
               gpu::launch(index_pointer, one_thread, values[0], values.data(), result));
  CHECK_THROWS(gpu::marshal_error, problem,
               gpu::launch(step_pointer, one_thread, values[0], values.data(), result));
  CHECK_THROWS(gpu::marshal_error, problem,
               gpu::launch(index_records, one_thread, records[0], records.data(), result));
  std::array<int, 8> copy{};
  CHECK_THROWS(gpu::marshal_error, problem,
               gpu::launch(copy_values, one_thread, values[0], values.data(), copy));
}

[[kernel]] void sum_strided(const std::unique_ptr<int>&, const int* values, int stride, int& result) {
  for (std::ptrdiff_t i = 0; i < 4; ++i)
    result += values[i * stride];
}

void a_whole_allocation_may_be_indexed() {
  const auto scalar = std::make_unique<int>(3);
  int result = 0;
  gpu::launch(sum_strided, one_thread, scalar, scalar.get(), 0, result);
  CHECK_EQ(result, 12);
}

using rows = std::vector<std::vector<int>>;
[[kernel]] void write_row(const rows& all, std::vector<int>* row) { (*row)[0] = all[0][0] + 7; }
[[kernel]] void grow_row(const rows& all, std::vector<int>* row) { row->resize(all.size() + 1, 5); }

void a_raw_pointer_writes_what_its_target_owns() {
  rows table{{1}, {2}};
  gpu::launch(write_row, one_thread, table, &table[1]);
  gpu::launch(grow_row, one_thread, table, &table[1]);
  CHECK(table == rows{{1}, {8, 5, 5}});
}

struct charge {
  int amount;
};
const std::array<charge, 3> charges{{{1}, {0}, {3}}};
const charge* current_charges = nullptr;
const char16_t* greeting = nullptr;

void global_pointers_bring_constants() {
  current_charges = charges.data();
  greeting = u"hello";
  int result = 0;
  gpu::parallel_for(1, [&](std::size_t i) { result = current_charges[i + 2].amount; });
  CHECK_EQ(result, 3);
  gpu::parallel_for(1, [&](std::size_t i) { result = greeting[i + 4]; });
  CHECK_EQ(result, u'o');
}

struct ragged {
  std::size_t rows;
  std::size_t* lengths;
  int** cells;

  void __to_gpu__(gpu::marshaller& m) const {
    m.borrows(lengths, rows);
    m.borrows(cells, rows);
    for (std::size_t row = 0; row < rows; ++row)
      m.borrows(cells[row], lengths[row]);
  }
};

void a_borrowed_array_may_be_empty() {
  std::vector<int> unused(1);
  std::vector<int> filled{2, 3};
  std::array<std::size_t, 2> lengths{0, 2};
  std::array cells{unused.data(), filled.data()};
  const ragged table{2, lengths.data(), cells.data()};
  const ragged no_rows{0, lengths.data(), cells.data()};
  gpu::parallel_for(2, [&](std::size_t row) {
    if (table.lengths[row] != no_rows.rows)
      ++table.cells[row][0];
  });
  CHECK(filled[0] == 3 && unused[0] == 0 && cells[0] == unused.data());
}

[[kernel]] void distance(const int& read, int& written, std::ptrdiff_t& result) {
  written += read;
  result = &written - &read;
}
[[kernel]] void is_before(std::span<const int> read, std::span<int> written, bool& result) {
  written[0] += read[0];
  result = read.data() < written.data();
}
[[kernel]] void count_before(const std::vector<std::span<const int>>& read, int& written, int& result) {
  ++written;
  for (const std::span<const int> part : read)
    result += part.data() < &written ? 1 : 0;
}

void parts_of_an_array_keep_their_order() {
  std::vector<int> values(1 << 20);
  std::ptrdiff_t steps = 0;
  gpu::launch(distance, one_thread, values[0], values[5], steps);
  CHECK_EQ(steps, 5);
  gpu::launch(distance, one_thread, values[1000], values[5], steps);
  CHECK_EQ(steps, -995);

  const std::span<int> all = values;
  for (const std::size_t size : {4, 300'000}) { // The larger is not staged with the rest.
    bool result = false;
    gpu::launch(is_before, one_thread, all.first(size), all.last(4), result);
    CHECK(result);
    gpu::launch(is_before, one_thread, all.last(size), all.first(4), result);
    CHECK(!result);
  }

  int count = 0;
  gpu::launch(count_before, one_thread, {all.first(2), all.subspan(4, 2), all.last(2)}, values[10], count);
  CHECK_EQ(count, 2);
}

} // namespace

void* operator new(std::size_t size) {
  if (!packs)
    return std::malloc(std::max<std::size_t>(size, 1));
  return &arena.at(std::exchange(arena_used, arena_used + size));
}
void operator delete(void* block) noexcept {
  if (block < arena.data() || block >= arena.data() + arena.size())
    std::free(block);
}
void operator delete(void* block, std::size_t) noexcept { operator delete(block); }

int main() {
  a_stray_pointer_is_not_an_end();
  an_end_is_not_a_stray_pointer();
  one_element_does_not_pass_for_its_array();
  a_whole_allocation_may_be_indexed();
  a_raw_pointer_writes_what_its_target_owns();
  global_pointers_bring_constants();
  a_borrowed_array_may_be_empty();
  parts_of_an_array_keep_their_order();
}
