// Ways in which a kernel can move a pointer out of the compiler's sight. What it leads to must still be sent and
// brought back, and must not be taken for memory that nothing else reaches.
// RUN: %kernelc -O2 %s -o %t
// RUN: %run %t
#include "check.hpp"

#include <kernelc/collectives.hpp>
#include <kernelc/kernelc.hpp>
#include <kernelc/resident.hpp>

#include <atomic>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <variant>
#include <vector>

// NOLINTBEGIN(performance-no-int-to-ptr): that is what is tested.
namespace gpu = kernelc;

constexpr gpu::config one_thread{.grid = 1, .block = 1};
constexpr gpu::config one_warp{.grid = 1, .block = 32};

struct job {
  std::span<int> values;
  int factor;
};

template <class Piece>
[[kernel]] void copy_in_pieces(const job& given) {
  [[shared]] job copy;
  const std::size_t offset = gpu::thread_idx().x * sizeof(Piece);
  if (offset < sizeof given) {
    Piece piece;
    std::memcpy(&piece, reinterpret_cast<const char*>(&given) + offset, sizeof piece);
    std::memcpy(reinterpret_cast<char*>(&copy) + offset, &piece, sizeof piece);
  }
  gpu::sync_threads();
  copy.values[gpu::thread_idx().x] *= copy.factor;
}

/// The second argument brings the object, but is never used.
[[kernel]] void copy_through_a_view(std::span<const std::byte> bytes, const job&) {
  [[shared]] job copy;
  if (gpu::thread_idx().x < bytes.size())
    reinterpret_cast<std::byte*>(&copy)[gpu::thread_idx().x] = bytes[gpu::thread_idx().x];
  gpu::sync_threads();
  copy.values[gpu::thread_idx().x] *= copy.factor;
}

[[kernel]] void shuffle_halves(const job& given) {
  auto halves = std::bit_cast<std::array<float, 2>>(given.values.data());
  for (float& half : halves)
    half = gpu::shuffle(half, 0);
  std::bit_cast<int*>(halves)[gpu::thread_idx().x] *= given.factor;
}

[[kernel]] void keep_in_a_double(const job& given) {
  [[shared]] double address;
  if (gpu::thread_idx().x == 0)
    address = static_cast<double>(reinterpret_cast<std::uintptr_t>(given.values.data()));
  gpu::sync_threads();
  reinterpret_cast<int*>(static_cast<std::uintptr_t>(address))[gpu::thread_idx().x] *= given.factor;
}

[[kernel]] void keep_as_text(const job& given) {
  char text[24] = {};
  char* end =
      std::to_chars(text, text + sizeof text, reinterpret_cast<std::uintptr_t>(given.values.data())).ptr;
  std::uintptr_t address = 0;
  std::from_chars(text, end, address);
  reinterpret_cast<int*>(address)[gpu::thread_idx().x] *= given.factor;
}

[[kernel]] void keep_a_distance(const job& given) {
  std::uintptr_t distances[4] = {};
  const auto base = reinterpret_cast<std::uintptr_t>(distances);
  distances[given.factor % 4] = reinterpret_cast<std::uintptr_t>(given.values.data()) - base;
  reinterpret_cast<int*>(base + distances[3])[gpu::thread_idx().x] *= given.factor;
}

[[gnu::noinline]] int* element(const job& given, unsigned position) { return &given.values[position]; }
[[gnu::noinline]] void scale(job by_value, int* value) { *value *= by_value.factor; }
[[kernel]] void pass_through_calls(const job& given) { scale(given, element(given, gpu::thread_idx().x)); }

[[kernel]] void keep_in_a_table(const job& given) {
  int other[32] = {};
  int* table[4] = {other, other, other, other};
  table[given.factor % 4] = given.values.data();
  table[gpu::block_dim().x % 29][gpu::thread_idx().x] *= given.factor;
}

void check_that_a_job_is_done(void (*launch)(const job&)) {
  std::vector<int> values(32, 2);
  launch({values, 3});
  CHECK_EQ(values, std::vector<int>(32, 6));
}

template <auto Kernel>
void check_that_a_job_is_done() {
  check_that_a_job_is_done([](const job& given) { gpu::launch(Kernel, one_warp, given); });
}

struct plain_base {
  virtual ~plain_base() = default;
};
struct derived_job : plain_base {
  job held;
};

[[kernel]] void copy_from_derived(const plain_base& base) {
  [[shared]] job copies[2];
  copies[gpu::block_idx().x] = static_cast<const derived_job&>(base).held;
  gpu::sync_threads();
  if (gpu::thread_idx().x == 0)
    copies[0].values[0] = 7;
}

[[kernel]] void copy_from_variant(const std::variant<double, job>& given) {
  [[shared]] job copies[2];
  copies[gpu::block_idx().x] = *std::get_if<job>(&given);
  gpu::sync_threads();
  copies[0].values[0] = 8;
}

struct player {
  std::string_view name;
  int score;
};

[[kernel]] void find_winner(const std::vector<player>& all, char& initial) {
  const player best = gpu::block_reduce(all[gpu::thread_idx().x],
                                        [](player a, player b) { return a.score >= b.score ? a : b; });
  if (gpu::thread_idx().x == 0)
    initial = best.name[0];
}

struct annotated {
  [[clang::annotate("reflect")]] float position;
  [[clang::annotate("reflect")]] std::vector<float> speeds;
};

[[kernel]] void swap_then_write(std::vector<int>& first, std::vector<int>& second, std::vector<int>& third) {
  first.swap(third);
  second[0] = 9;
}

[[kernel]] void cast_const_away(const std::vector<std::vector<int>>& rows, int row) {
  const_cast<int&>(rows[row][0]) = 4;
}

void pointers_in_other_objects() {
  std::vector<std::vector<int>> rows = {{1}, {2}};
  gpu::launch(cast_const_away, one_thread, rows, 1);
  CHECK_EQ(rows[1][0], 4);

  std::vector<int> values(1);
  derived_job derived;
  derived.held = {values, 0};
  gpu::launch(copy_from_derived, one_thread, derived);
  CHECK_EQ(values[0], 7);
  gpu::launch(copy_from_variant, one_thread, std::variant<double, job>(derived.held));
  CHECK_EQ(values[0], 8);

  const std::string loser = "loser";
  const std::string winner = "winner";
  std::vector<player> all(64, {loser, 0});
  all[40] = {winner, 1};
  char initial = 0;
  gpu::launch(find_winner, {.grid = 1, .block = 64}, all, initial);
  CHECK_EQ(initial, 'w');

  std::vector<annotated> bodies(3, {1, {2}});
  gpu::parallel_for(3, [&](std::size_t i) { bodies[i].position += bodies[i].speeds[0]++; });
  CHECK(bodies[2].position == 3 && bodies[2].speeds[0] == 3);

  std::vector<int> twice = {1};
  std::vector<int> other = {2};
  gpu::launch(swap_then_write, one_thread, twice, twice, other);
  CHECK(twice[0] == 9 && other[0] == 1);
}

struct node {
  node* next;
  int value;
};

[[kernel]] void link_nodes(std::span<std::byte> arena) {
  const std::size_t i = gpu::global_id();
  new (&arena[i * sizeof(node)]) node{reinterpret_cast<node*>(arena.data()) + (i + 1) % 32, 1};
}

[[kernel]] void sum_along_links(std::span<std::byte> arena, int count) {
  node* nodes = reinterpret_cast<node*>(arena.data());
  for (int i = 0; i + 1 < count; ++i)
    nodes[i].next->value += nodes[i].value;
}

[[kernel]] void reach_by_integer(std::span<int> direct, std::uintptr_t address, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    direct[0] += 1;
    direct[1] += *reinterpret_cast<const int*>(address);
  }
}

[[kernel]] void write_by_integer(std::span<const int> direct, std::span<const std::uintptr_t> addresses,
                                 int rounds) {
  for (int round = 0; round < rounds; ++round)
    *reinterpret_cast<int*>(addresses[0]) = direct[0] + 1;
}

[[kernel]] void reach_back_from_end(int* first, const int* last, int count) {
  for (int i = 1; i < count; ++i)
    first[i] = last[i - 1 - count] + last[i - count];
}

[[kernel]] void publish_shared(std::span<int*> mailbox, std::span<int> out) {
  [[shared]] int values[32];
  const unsigned thread = gpu::thread_idx().x;
  if (thread == 0)
    std::atomic_ref(mailbox[0]).store(values);
  values[thread] = static_cast<int>(thread);
  gpu::sync_threads();
  out[thread] = mailbox[0][31 - thread];
}

void pointers_into_device_memory() {
  gpu::buffer<std::byte> arena(32 * sizeof(node));
  gpu::launch(link_nodes, one_warp, arena);
  gpu::launch(sum_along_links, one_thread, arena, 32);
  CHECK_EQ(reinterpret_cast<node*>(arena.to_vector().data())[31].value, 32);

  auto counts = gpu::buffer<int>::zeros(2);
  const auto address = reinterpret_cast<std::uintptr_t>(counts.data());
  gpu::launch(reach_by_integer, one_thread, counts, address, 4);
  CHECK_EQ(counts.to_vector(), std::vector{4, 10});
  gpu::launch(write_by_integer, one_thread, counts, std::vector{address}, 5);
  CHECK_EQ(counts.to_vector()[0], 9);

  std::vector<gpu::buffer<int>> neighbours;
  neighbours.reserve(4);
  for (int i = 0; i < 4; ++i)
    neighbours.emplace_back(std::vector<int>(1024, 1));
  for (gpu::buffer<int>& each : neighbours) {
    gpu::launch(reach_back_from_end, one_thread, each.begin(), each.end(), 1024);
    CHECK_EQ(each.to_vector()[1023], 1024);
  }

  gpu::buffer<int*> mailbox(1);
  std::vector<int> out(32);
  gpu::launch(publish_shared, one_warp, mailbox, out);
  CHECK_EQ(out[0], 31);
}

struct counter {
  int count;
};

/// A later kernel must not take the count from the host's copy of the resident.
void addresses_kept_as_numbers() {
  gpu::resident<counter> kept(counter{0});
  gpu::buffer<double> handle(1);
  int seen = 0;
  gpu::parallel_for(
      1, [&](std::size_t) { handle[0] = static_cast<double>(reinterpret_cast<std::uintptr_t>(&*kept)); });
  gpu::parallel_for(
      1, [&](std::size_t) { reinterpret_cast<counter*>(static_cast<std::uintptr_t>(handle[0]))->count = 5; });
  gpu::parallel_for(1, [&](std::size_t) { seen = kept->count; });
  CHECK_EQ(seen, 5);
}

struct mailbox {
  int* letter;
};

[[kernel]] void publish_under_another_name(mailbox& written, const mailbox& read, std::span<int> out) {
  [[shared]] int values[32];
  const unsigned thread = gpu::thread_idx().x;
  if (thread == 0)
    written.letter = values;
  values[thread] = static_cast<int>(thread);
  gpu::sync_threads();
  out[thread] = read.letter[31 - thread];
  gpu::sync_threads();
  if (thread == 0)
    written.letter = nullptr;
}

[[kernel]] void append_by_handle(std::span<const std::uintptr_t> handle) {
  [[shared]] std::uintptr_t staged[32];
  staged[gpu::thread_idx().x] = handle[0];
  gpu::sync_threads();
  if (gpu::thread_idx().x == 0)
    reinterpret_cast<std::vector<int>*>(staged[5])->push_back(2);
}

void pointers_changed_unseen() {
  mailbox box{};
  std::vector<int> out(32);
  gpu::launch(publish_under_another_name, one_warp, box, box, out);
  CHECK_EQ(out[0], 31);

  gpu::resident<std::vector<int>> log(std::vector{1});
  const auto append_and_fail = [&](std::size_t) {
    if (log->size() == 1) {
      log->push_back(7);
      throw 1;
    }
  };
  CHECK_THROWS(gpu::kernel_error, "int", gpu::parallel_for(1, append_and_fail));
  CHECK_EQ(log.get(), std::vector{1, 7});

  gpu::buffer<std::uintptr_t> handle(1);
  gpu::parallel_for(1, [&](std::size_t) { handle[0] = reinterpret_cast<std::uintptr_t>(&*log); });
  gpu::launch(append_by_handle, one_warp, handle);
  CHECK_EQ(log.get(), std::vector{1, 7, 2});
}

int main() {
  pointers_changed_unseen();
  addresses_kept_as_numbers();
  check_that_a_job_is_done<copy_in_pieces<char>>();
  check_that_a_job_is_done<copy_in_pieces<unsigned>>();
  check_that_a_job_is_done<copy_in_pieces<float>>();
  check_that_a_job_is_done<copy_in_pieces<double>>();
  check_that_a_job_is_done<shuffle_halves>();
  check_that_a_job_is_done<keep_in_a_double>();
  check_that_a_job_is_done<keep_as_text>();
  check_that_a_job_is_done<keep_a_distance>();
  check_that_a_job_is_done<pass_through_calls>();
  check_that_a_job_is_done<keep_in_a_table>();
  check_that_a_job_is_done([](const job& given) {
    gpu::launch(copy_through_a_view, one_warp, std::as_bytes(std::span(&given, 1)), given);
  });
  pointers_in_other_objects();
  pointers_into_device_memory();
}
// NOLINTEND(performance-no-int-to-ptr)
